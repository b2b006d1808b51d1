// The control code: a coroutine that runs loops and scalar arithmetic, and returns whenever a pass is due.
#include "emit/emitter.h"

struct control {
    struct emitter *e;
    struct plan *plan;
    struct text out;
    int places;
};

static bool is_known(const struct node *node, const void *context) {
    const struct scope *scope = context;
    bool has_word = map_number(&scope->route->words, node, scope->known_words) < scope->known_words;
    return has_word || node->variation != VARIES_BY_STEP || node->op == OP_LOAD || node->op == OP_STEP;
}

static const struct segment_plan *routes_of(const struct control *c, int segment) {
    return &c->plan->segments[segment - 1];
}

static const char *counter_text(const struct control *c, const struct loop *loop) {
    return FORMAT(c->e, "s[%d].as_i64", routes_of(c, loop->first_segment)->counter_word);
}

static const char *limit_text(const struct control *c, const struct loop *loop) {
    return loop->count ? setting_text(c->e, loop->count) : "a[ARGUMENT_LAST_STEP].as_i64";
}

static const char *wait_text(const struct control *c, const struct route *route, const struct event *event) {
    return FORMAT(c->e, "steps_until_due(%s, %s)", counter_text(c, route->segment->loop),
                  setting_text(c->e, event->every));
}

static const char *record_row_text(const struct control *c, const struct event *event) {
    return FORMAT(c->e, "quotient(s[STATE_STEP].as_i64, %s) - a[%d].as_i64", setting_text(c->e, event->every),
                  c->plan->record_argument + event->record);
}

static bool is_region_record(const struct control *c, const struct event *event) {
    return event->record >= 0 && c->plan->module->records.at[event->record].is_region;
}

static void emit_latches(struct control *c, const struct pass *pass, const char *index) {
    if (!pass->latches.count) return;
    struct scope scope = {c->e, &c->out, pass->route, pass->first_word, "", {0}};
    struct walk walk = {.arena = c->e->arena, .is_leaf = is_known, .context = &scope};
    EACH(latch, pass->latches) walk_add(&walk, *latch);
    text_line(&c->out, "{");
    emit_nodes(&scope, &walk);
    EACH(latch, pass->latches)
        text_line(&c->out, "s[%d%s].as_%s = %s;", map_number(&pass->route->words, *latch, 0), index,
                  scalar_type(c->e, (*latch)->type), node_text(&scope, *latch));
    text_line(&c->out, "}");
}

// Does the route's scalar records, its `until`, and its assignments to scalars. False if there are none.
static bool emit_scalar_work(struct control *c, const struct route *route, int known_words) {
    struct emitter *e = c->e;
    struct scope scope = {e, &c->out, route, known_words, "", {0}};
    struct walk walk = {.arena = e->arena, .is_leaf = is_known, .context = &scope};
    EACH(assignment, route->segment->assignments) {
        if (!is_cellwise(assignment->value)) walk_add(&walk, assignment->value);
    }
    EACH(event, route->events) {
        if (!is_region_record(c, event)) walk_add(&walk, event->value);
    }
    if (!walk.order.count) return false;

    text_line(&c->out, "{");
    emit_nodes(&scope, &walk);
    EACH(event, route->events) {
        if (is_region_record(c, event)) continue;
        text_format(&c->out, "if (!%s", wait_text(c, route, event));
        if (event->record < 0)
            text_line(&c->out, ") s[STATE_STOPPED].as_b8 = %s;", node_text(&scope, event->value));
        else
            text_line(&c->out, " && BLOCK == 0) ((GLOBAL %s *)BUFFER(%d))[%s] = %s;",
                      scalar_type(e, event->value->type), plan_record_buffer(c->plan, event->record),
                      record_row_text(c, event), node_text(&scope, event->value));
    }
    struct text writes = new_text(e);
    EACH(assignment, route->segment->assignments) {
        if (is_cellwise(assignment->value)) continue;
        const char *type = scalar_type(e, assignment->value->type);
        text_line(&c->out, "const %s new%d = %s;", type, assignment->variable, node_text(&scope, assignment->value));
        text_line(&writes, "s[%d].as_%s = new%d;", c->plan->variable_places[assignment->variable], type,
                  assignment->variable);
    }
    text_line(&c->out, "%s}", text_string(&writes));
    return true;
}

static void emit_pass_start(struct control *c, const struct pass *pass) {
    int place = c->places++;
    text_line(&c->out, "start_pass(CONTEXT, %d, %d, %d);\nreturn;\ncase %d:;", pass->number, pass->argument, place,
              place);
}

// The scalars of all the pass's steps are worked out first, and an `until` among them shortens it.
static void emit_blocked_start(struct control *c, const struct pass *pass) {
    const struct route *route = pass->route;
    const struct loop *loop = route->segment->loop;
    const char *counter = counter_text(c, loop);
    text_line(&c->out, "{\ni64 steps = %s - %s;", limit_text(c, loop), counter);
    EACH(event, routes_of(c, route->segment->number)->rare)
        text_line(&c->out, "steps = fewer(steps, %s);", wait_text(c, route, event));
    bool is_fixed =
        pass->blocking->shape.schedule == SCHEDULE_STREAM || pass->blocking->shape.schedule == SCHEDULE_PIPELINE;
    text_line(&c->out, "const int depth = (int)%s(steps, a[%d + PASS_DEPTH].as_i64);\nint k = 0;",
              is_fixed ? "fewer" : "even_depth", pass->argument);

    struct text outer = c->out;
    c->out = new_text(c->e);
    emit_latches(c, pass, " + k");
    bool has_work = emit_scalar_work(c, route, pass->first_word) || pass->latches.count;
    if (has_work)
        text_line(&outer, "for (; k < depth && !s[STATE_STOPPED].as_b8; k++, %s++) {\n%s}", counter,
                  text_string(&c->out));
    else
        text_line(&outer, "%s += k = depth;", counter);
    c->out = outer;
    text_line(&c->out, "s[STATE_DEPTH].as_i32 = k;\n%s--; // The loop counts the last step.\n}", counter);
    emit_pass_start(c, pass);
}

static void emit_route(struct control *c, const struct route *route) {
    EACH(event, route->events) {
        if (is_region_record(c, event))
            text_line(&c->out, "s[%d].as_i64 = %s ? -1 : %s;", c->plan->record_word + event->record,
                      wait_text(c, route, event), record_row_text(c, event));
    }
    if (route->passes.count && route->passes.at[0]->blocking) {
        emit_blocked_start(c, route->passes.at[0]);
    } else {
        EACH(pass, route->passes) {
            emit_latches(c, *pass, "");
            emit_pass_start(c, *pass);
        }
        emit_scalar_work(c, route, route->end_word);
    }
    if (!route->moves.count) return;
    text_line(&c->out, "{");
    EACH(move, route->moves) text_line(&c->out, "const int moved%d = s[SLOT_WORD + %d].as_i32;", move->to, move->from);
    EACH(move, route->moves) text_line(&c->out, "s[SLOT_WORD + %d].as_i32 = moved%d;", move->to, move->to);
    text_line(&c->out, "}");
}

static void emit_segment(struct control *c, const struct segment_plan *routes) {
    if (!routes->due) {
        emit_route(c, routes->quiet);
        return;
    }
    int due = c->places++, after = c->places++;
    EACH(event, routes->rare)
        text_line(&c->out, "if (!%s) { place = %d; break; }", wait_text(c, routes->quiet, event), due);
    emit_route(c, routes->quiet);
    text_line(&c->out, "place = %d;\nbreak;\ncase %d:;", after, due);
    emit_route(c, routes->due);
    text_line(&c->out, "case %d:;", after);
}

static void emit_loop(struct control *c, const struct loop *loop) {
    int head = c->places++, exit = c->places++;
    const char *counter = counter_text(c, loop);
    if (loop->outer) text_line(&c->out, "%s = 0;", counter);
    text_line(&c->out, "case %d:\nif (s[STATE_STOPPED].as_b8 || %s >= %s) { place = %d; break; }", head, counter,
              limit_text(c, loop), exit);
    EACH(statement, loop->body) {
        if (statement->loop)
            emit_loop(c, statement->loop);
        else
            emit_segment(c, routes_of(c, statement->segment->number));
    }
    // A step may have no pass at all, and must still hand control back now and then.
    text_line(&c->out,
              "%s++;\nplace = %d;\nif (--patience == 0) { start_pass(CONTEXT, IDLE_PASS, ARGUMENT_IDLE_PASS, place); "
              "return; }\nbreak;\ncase %d:;",
              counter, head, exit);
    if (loop->outer) text_line(&c->out, "s[STATE_STOPPED].as_b8 = 0;");
    if (!loop->outer) text_line(&c->out, "s[STATE_PLACE].as_i32 = %d;\ns[STATE_PASS].as_i32 = NO_PASS;\nreturn;", exit);
}

static const char *finishing_text(struct emitter *e) {
    struct text text = new_text(e);
    EACH(item, e->plan->passes) {
        const struct pass *pass = *item;
        int reductions = 0;
        EACH(output, pass->outputs) {
            if (output->kind != OUTPUT_REDUCE) continue;
            const char *type = scalar_type(e, output->node->type);
            text_line(&text,
                      "if (!BRANCHES_AROUND_BARRIERS || pass == %d) {\n"
                      "    const %s total = combine_partials%s(CONTEXT, %d, pass == %d ? (int)a[%d + "
                      "PASS_TASKS].as_i64 : 0);\n"
                      "    if (THREAD == 0 && pass == %d) s[%d].as_%s = total;\n}",
                      pass->number, type, combiner(e, output->node), reductions++, pass->number, pass->argument,
                      pass->number, map_number(&pass->route->words, output->node, 0), type);
        }
    }
    return text_string(&text);
}

void emit_control(struct emitter *e) {
    static const char pattern[] = "CONTROL void advance(PARAMETERS) {\n"
                                  "    for (int place = s[STATE_PLACE].as_i32, patience = 4096;;) switch (place) {\n"
                                  "        $control\n"
                                  "        default: return;\n"
                                  "    }\n"
                                  "}\n\n"
                                  "INLINE void finish_pass(PARAMETERS, int pass) {\n"
                                  "    $finishing\n"
                                  "}\n\n"
                                  "INLINE void run_pass(PARAMETERS, int pass$task) {\n"
                                  "    switch (pass) {\n"
                                  "        $passes\n"
                                  "    }\n"
                                  "}\n\n";
    struct control c = {e, e->plan, new_text(e), 0};
    emit_loop(&c, e->plan->block);
    struct text passes = new_text(e);
    EACH(pass, e->plan->passes) {
        if ((*pass)->kind != PASS_PROBE)
            text_line(&passes, "case %d: pass%d(CONTEXT%s); break;", (*pass)->number, (*pass)->number,
                      e->on_cpu ? ", task" : "");
    }
    const char *finishing = finishing_text(e);
    FILL(&e->out, pattern, {"control", text_string(&c.out)}, {"finishing", finishing},
         {"task", e->on_cpu ? ", i64 task" : ""}, {"passes", text_string(&passes)});
}
