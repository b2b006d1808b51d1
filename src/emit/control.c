// The control code: a coroutine that runs loops and scalar arithmetic, and returns whenever a pass is due.
#include "emit/emitter.h"

struct control {
    struct emitter *e;
    struct plan *plan;
    struct text out;
    int places;
};

static void emit_pass_start(struct control *c, const struct pass *pass) {
    if (pass->ghosts) emit_pass_start(c, pass->ghosts);
    int place = c->places++;
    text_line(&c->out, "start_pass(CONTEXT, %d, %d, %d);\nreturn;\ncase %d:;", pass->number, pass->argument, place,
              place);
}

// The scalars of all the pass's steps are worked out first, and an `until` among them shortens it.
static void emit_blocked_start(struct control *c, const struct pass *pass) {
    const struct route *route = pass->route;
    const char *counter = counter_text(c->e, route->segment->loop);
    bool is_fixed =
        pass->blocking->shape.schedule == SCHEDULE_STREAM || pass->blocking->shape.schedule == SCHEDULE_PIPELINE;
    text_line(&c->out, "{\nconst int depth = (int)%s(%s, a[%d + PASS_DEPTH].as_i64);\nint k = 0;",
              is_fixed ? "fewer" : "even_depth", quiet_steps_text(c->e, route), pass->argument);
    struct text work = new_text(c->e);
    emit_record_rows(c->e, route, " + k", &work);
    emit_latches(c->e, route, &pass->latches, pass->first_word, " + k", &work);
    emit_scalar_work(c->e, route, pass->first_word, &work);
    if (work.length)
        text_line(&c->out, "for (; k < depth && !s[STATE_STOPPED].as_b8; k++, %s++) {\n%s}", counter,
                  text_string(&work));
    else
        text_line(&c->out, "%s += k = depth;", counter);
    text_line(&c->out, "s[STATE_DEPTH].as_i32 = k;\n%s--; // The loop counts the last step.\n}", counter);
    emit_pass_start(c, pass);
}

static void emit_route(struct control *c, const struct route *route) {
    if (route->takes_many_steps) {
        emit_blocked_start(c, route->passes.at[0]);
    } else {
        emit_record_rows(c->e, route, "", &c->out);
        EACH(pass, route->passes) {
            emit_latches(c->e, route, &(*pass)->latches, (*pass)->first_word, "", &c->out);
            if ((*pass)->blocking) text_line(&c->out, "s[STATE_DEPTH].as_i32 = 1;");
            emit_pass_start(c, *pass);
        }
        emit_scalar_work(c->e, route, route->end_word, &c->out);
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
    text_line(&c->out, "if (%s) { place = %d; break; }", due_text(c->e, routes), due);
    emit_route(c, routes->quiet);
    text_line(&c->out, "place = %d;\nbreak;\ncase %d:;", after, due);
    emit_route(c, routes->due);
    text_line(&c->out, "case %d:;", after);
}

static void emit_loop(struct control *c, const struct loop *loop) {
    int head = c->places++, exit = c->places++;
    const char *counter = counter_text(c->e, loop);
    if (loop->outer) text_line(&c->out, "%s = 0;", counter);
    text_line(&c->out, "case %d:\nif (s[STATE_STOPPED].as_b8 || %s >= %s) { place = %d; break; }", head, counter,
              limit_text(c->e, loop), exit);
    EACH(statement, loop->body) {
        if (statement->loop)
            emit_loop(c, statement->loop);
        else
            emit_segment(c, &c->plan->segments[statement->segment->number - 1]);
    }
    // A step may have no pass at all, and must still hand control back now and then.
    text_line(&c->out,
              "%s++;\nplace = %d;\nif (--patience == 0) { start_pass(CONTEXT, IDLE_PASS, ARGUMENT_IDLE_PASS, place); "
              "return; }\nbreak;\ncase %d:;",
              counter, head, exit);
    if (loop->outer) text_line(&c->out, "s[STATE_STOPPED].as_b8 = 0;");
}

static void emit_run(struct control *c) {
    const struct plan *plan = c->plan;
    text_line(&c->out, "case %d:;", c->places++);
    if (plan->copy_in) emit_pass_start(c, plan->copy_in);
    if (plan->opening) emit_route(c, plan->opening);
    emit_loop(c, plan->block);
    if (plan->copy_out) emit_pass_start(c, plan->copy_out);
    int end = c->places++;
    text_line(&c->out, "case %d:\ns[STATE_PLACE].as_i32 = %d;\ns[STATE_PASS].as_i32 = NO_PASS;\nreturn;", end, end);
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
    emit_run(&c);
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
