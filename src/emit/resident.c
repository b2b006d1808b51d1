// The resident schedule: the program's loops around its chains, in one function.
#include "emit/registers.h"

static const char *own_variable(const struct registers *r, const struct chain_field *field) {
    return FORMAT(r->e, "HELD%d(cx)", r->chain->values.at[field->input].node->index);
}

// Fields in registers share one round of addresses. `cells` is the set, and how to find each in the grid.
struct fetches {
    const char *cells;
    struct text held, parked;
};

static void add_fetch(struct emitter *e, const struct slot *slot, const char *buffer, struct fetches *fetches) {
    const char *type = scalar_type(e, slot->type);
    if (slot->parked_at < 0)
        text_format(&fetches->held, " FETCH(%s, held%d, %s)", type, slot->variable, buffer);
    else
        text_line(&fetches->parked, "FETCH_PARKED(%s, HELD%d, %s, %s)", type, slot->variable, buffer, fetches->cells);
}

static const char *fetches_text(struct emitter *e, const struct fetches *fetches) {
    return FORMAT(e, "EACH_GRAIN(%s,%s)\n%s", fetches->cells, text_string(&fetches->held),
                  text_string(&fetches->parked));
}

static void emit_renewal(struct emitter *e, const struct pass *pass, struct text *out) {
    struct text posts = new_text(e);
    struct fetches fetches = {"halo, WRAPPED, GRAIN, PITCH", posts, posts},
                   at_seam = {"halo, WRAPPED, 1, PITCH", posts, posts};
    EACH(input, pass->inputs) {
        if (!input->elsewhere) continue;
        const struct slot *slot = &e->plan->slots.at[route_slot(e->plan, pass->route, input->node)];
        const char *buffer = FORMAT(e, "%d + meetings %% 2", slot->mailbox);
        text_format(&posts, " POST(%s, HELD%d, %s)", scalar_type(e, slot->type), slot->variable, buffer);
        add_fetch(e, slot, buffer, &fetches);
        add_fetch(e, slot, buffer, &at_seam);
    }
    if (posts.length)
        FILL(out,
             "EACH_GRAIN(rim, INSIDE, GRAIN, PITCH,$posts)\nmeet_grid(arrivals, meetings + 1);\n"
             "if (crosses_seam) {\n    $at_seam\n} else {\n    $fetches\n}\nmeetings++;\n",
             {"posts", text_string(&posts)}, {"at_seam", fetches_text(e, &at_seam)},
             {"fetches", fetches_text(e, &fetches)});
}

// All of a level's reductions are posted before any is awaited, so that they share the wait.
static void emit_reductions(const struct registers *r, const struct level *level, struct text *out) {
    static const char gather[] =
        "s[$word].as_$T = $identity;\n"
        "EACH_CELL if (IS_IN(owned)) s[$word].as_$T = combine$name(s[$word].as_$T, ($T)$cell);\n"
        "s[$word].as_$T = combine_block$name(CONTEXT, s[$word].as_$T);\n"
        "if (BLOCKS > 1) post_part(CONTEXT, round, $number, s[$word]);\n";
    static const char collect[] =
        "s[$word].as_$T = $identity;\n"
        "UNROLL_BY(1) for (int i = THREAD; i < BLOCKS; i += THREADS)\n"
        "    s[$word].as_$T = combine$name(s[$word].as_$T, await_part(CONTEXT, round, $number, i).as_$T);\n"
        "WARP_BARRIER();\n"
        "s[$word].as_$T = combine_block$name(CONTEXT, s[$word].as_$T);\n";
    struct emitter *e = r->e;
    struct text collects = new_text(e);
    int reductions = 0;
    if (count_reductions(level)) text_line(out, "round++;");
    EACH(sink, level->sinks) {
        if (!sink->reduction) continue;
        const struct hole holes[] = {{"word", number_text(e, map_number(&r->pass->route->words, sink->reduction, 0))},
                                     {"T", scalar_type(e, sink->reduction->type)},
                                     {"name", combiner(e, sink->reduction)},
                                     {"identity", identity_text(e, sink->reduction)},
                                     {"number", number_text(e, reductions++)},
                                     {"cell", own_cell(r, sink->value, "", 0)},
                                     {nullptr, nullptr}};
        text_fill(out, gather, holes);
        text_fill(&collects, collect, holes);
    }
    if (reductions) FILL(out, "if (BLOCKS > 1) {\n    $collects\n}\n", {"collects", text_string(&collects)});
}

static void emit_step(const struct registers *r, struct text *out) {
    const struct route *route = r->pass->route;
    emit_record_rows(r->e, route, "", out);
    EACH(level, r->chain->levels) {
        emit_latches(r->e, route, &level->latches, level->first_word, "", out);
        emit_level_call(r, level, out);
        emit_reductions(r, level, out);
    }
    emit_hand_over(r, out);
    emit_scalar_work(r->e, route, route->end_word, out);
}

static const char *steps_text(const struct registers *r, bool is_repeated) {
    struct emitter *e = r->e;
    const struct route *route = r->pass->route;
    struct text step = new_text(e), steps = new_text(e), whole = new_text(e);
    emit_step(r, &step);
    if (!is_repeated) return FORMAT(e, "const int edge = ANY_EDGE;\n%s", text_string(&step));
    bool can_stop = route->events.count && route->events.at[route->events.count - 1].record < 0;
    const struct hole holes[] = {
        {"unroll", number_text(e, r->blocking->unroll)},
        {"step", text_string(&step)},
        {"counter", counter_text(e, route->segment->loop)},
        {"stop", can_stop ? "if (WARP_ALL(s[STATE_STOPPED].as_b8)) break;" : ""},
        {"quiet", quiet_steps_text(e, route)},
        {"pass", number_text(e, r->pass->number)},
        {"argument", number_text(e, r->pass->argument)},
        {nullptr, nullptr},
    };
    text_fill(&steps, "UNROLL_BY($unroll) for (int k = 0; k < depth; k++) {\n    $step\n    $counter++;\n    $stop\n}",
              holes);
    text_fill(&whole,
              "const int depth = WARP_UNIFORM((int)fewer($quiet, a[$argument + PASS_DEPTH].as_i64));\n"
              "const bool inner_rows = inner_rows$pass, inner_columns = inner_columns$pass;\n",
              holes);
    text_put(&whole, variants_text(r, text_string(&steps)));
    text_fill(&whole, "$counter--; // The loop counts the last step.\n", holes);
    return text_string(&whole);
}

static const char *route_text(struct emitter *e, const struct route *route, bool is_repeated) {
    struct text text = new_text(e), leaving = new_text(e);
    if (!route->passes.count) {
        emit_scalar_work(e, route, 0, &text);
        return text_string(&text);
    }
    const struct registers r = registers_of(e, route->passes.at[0], -1);
    text_line(&text, "enum { %s };", trade_constants(&r));
    emit_renewal(e, r.pass, &text);
    text_put(&text, declarations(&r));
    EACH(field, r.chain->fields) {
        const char *cell = own_cell(&r, field->input, "", 0);
        if (r.chain->values.at[field->input].parked_as >= 0) continue;
        text_line(&text, "EACH_CELL %s = %s;", cell, own_variable(&r, field));
        text_line(&leaving, "EACH_CELL %s = %s;", own_variable(&r, field), cell);
    }
    text_put(&text, steps_text(&r, is_repeated));
    text_put(&text, text_string(&leaving));
    return text_string(&text);
}

static void emit_segment(struct emitter *e, const struct segment *segment, struct text *out) {
    const struct segment_plan *routes = &e->plan->segments[segment->number - 1];
    if (routes->due)
        FILL(out, "if (!place && WARP_ALL($is_due)) {\n    $due\n} else ", {"is_due", due_text(e, routes)},
             {"due", route_text(e, routes->due, false)});
    FILL(out, "if (!place) {\n    $quiet\n}\n",
         {"quiet", route_text(e, routes->quiet, segment->loop->body.count == 1)});
}

static void emit_loop(struct emitter *e, const struct loop *loop, struct text *out) {
    struct text body = new_text(e);
    EACH(statement, loop->body) {
        if (statement->loop)
            emit_loop(e, statement->loop, &body);
        else
            emit_segment(e, statement->segment, &body);
    }
    const char *counter = counter_text(e, loop);
    FILL(out, template_resident_loop, {"first", number_text(e, loop->first_segment)},
         {"last", number_text(e, loop->last_segment)}, {"counter", counter}, {"limit", limit_text(e, loop)},
         {"start", loop->outer ? FORMAT(e, "if (!place) %s = 0;", counter) : ""}, {"body", text_string(&body)},
         {"end", loop->outer ? "s[STATE_STOPPED].as_b8 = 0;" : ""});
}

void emit_resident(struct emitter *e) {
    const struct plan *plan = e->plan;
    struct text held = new_text(e), setup = new_text(e), stores = new_text(e), loops = new_text(e);
    struct fetches loads = {"all, NEAREST, CALLERS_GRAIN, SIZE(X)", stores, stores};
    EACH(slot, plan->slots) {
        if (!slot->is_resident) continue;
        const struct hole holes[] = {{"T", scalar_type(e, slot->type)},
                                     {"n", number_text(e, slot->variable)},
                                     {"slot", number_text(e, slot - plan->slots.at)},
                                     {"words", number_text(e, slot->parked_at)},
                                     {nullptr, nullptr}};
        bool is_parked = slot->parked_at >= 0;
        text_fill(&held,
                  is_parked ? "#define HELD$n(cx) PARKED($T, $words, cx)\n" : "#define HELD$n(cx) held$n[cz][cy][cx]\n",
                  holes);
        if (!is_parked) text_fill(&setup, "$T held$n[PATCH_Z][PATCH_Y][PATCH_X];\n", holes);
        add_fetch(e, slot, number_text(e, slot - plan->slots.at), &loads);
        if (module_writes(plan->module, plan->block, slot->variable))
            text_fill(&stores, " POST($T, HELD$n, $slot)", holes);
    }
    EACH(pass, plan->passes) {
        const struct registers r = registers_of(e, *pass, -1);
        text_put(&setup, interior_text(&r, number_text(e, (*pass)->number)));
    }
    emit_loop(e, plan->block, &loops);
    const int *patch = plan->main->shape.patch;
    int argument = plan->passes.at[0]->argument;
    FILL(&e->out, template_resident, {"team", team_constants(e, plan->main)},
         {"parking", number_text(e, plan->main->parking_offset)}, {"kept", number_text(e, plan->kept_words)},
         {"bits", patch[AXIS_Z] * patch[AXIS_Y] * patch[AXIS_X] > 32 ? "u64" : "u32"}, {"held", text_string(&held)},
         {"argument", number_text(e, argument)}, {"patch", patch_text(e, argument)}, {"setup", text_string(&setup)},
         {"loads", fetches_text(e, &loads)}, {"loops", text_string(&loops)}, {"stores", text_string(&stores)});
}
