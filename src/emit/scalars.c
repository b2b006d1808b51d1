// What a step does with single numbers: counters, latched values, scalars, `until`, and the rows of records.
#include "emit/emitter.h"

static bool is_known(const struct node *node, const void *context) {
    const struct scope *scope = context;
    bool has_word = map_number(&scope->route->words, node, scope->known_words) < scope->known_words;
    return has_word || node->variation != VARIES_BY_STEP || node->op == OP_LOAD || node->op == OP_STEP;
}

const char *counter_text(struct emitter *e, const struct loop *loop) {
    return FORMAT(e, "s[%d].as_i64", e->plan->segments[loop->first_segment - 1].counter_word);
}

const char *limit_text(struct emitter *e, const struct loop *loop) {
    return loop->count ? setting_text(e, loop->count) : "a[ARGUMENT_LAST_STEP].as_i64";
}

static const char *wait_text(struct emitter *e, const struct route *route, const struct event *event) {
    return FORMAT(e, "steps_until_due(%s, %s)", counter_text(e, route->segment->loop), setting_text(e, event->every));
}

const char *due_text(struct emitter *e, const struct segment_plan *routes) {
    struct text text = new_text(e);
    EACH(event, routes->rare)
        text_format(&text, "%s!%s", text.length ? " || " : "", wait_text(e, routes->quiet, event));
    return text_string(&text);
}

const char *quiet_steps_text(struct emitter *e, const struct route *route) {
    const struct loop *loop = route->segment->loop;
    struct text opening = new_text(e), closing = new_text(e);
    EACH(event, e->plan->segments[route->segment->number - 1].rare) {
        text_put(&opening, "fewer(");
        text_format(&closing, ", %s)", wait_text(e, route, event));
    }
    return FORMAT(e, "%s%s - %s%s", text_string(&opening), limit_text(e, loop), counter_text(e, loop),
                  text_string(&closing));
}

static const char *record_row_text(struct emitter *e, const struct event *event) {
    return FORMAT(e, "quotient(s[STATE_STEP].as_i64, %s) - a[%d].as_i64", setting_text(e, event->every),
                  e->plan->record_argument + event->record);
}

void emit_record_rows(struct emitter *e, const struct route *route, const char *index, struct text *out) {
    EACH(event, route->events) {
        if (event->slices)
            text_line(out, "s[%d%s].as_i64 = %s ? -1 : %s;", map_number(&route->words, event, 0), index,
                      wait_text(e, route, event), record_row_text(e, event));
    }
}

void emit_latches(struct emitter *e, const struct route *route, const node_list *latches, int known_words,
                  const char *index, struct text *out) {
    if (!latches->count) return;
    struct scope scope = {e, out, route, known_words, "", {}};
    struct walk walk = {.arena = e->arena, .is_leaf = is_known, .context = &scope};
    EACH(latch, *latches) walk_add(&walk, *latch);
    text_line(out, "{");
    emit_nodes(&scope, &walk, nullptr);
    EACH(latch, *latches)
        text_line(out, "s[%d%s].as_%s = %s;", map_number(&route->words, *latch, 0), index,
                  scalar_type(e, (*latch)->type), node_text(&scope, *latch));
    text_line(out, "}");
}

void emit_scalar_work(struct emitter *e, const struct route *route, int known_words, struct text *out) {
    struct scope scope = {e, out, route, known_words, "", {}};
    struct walk walk = {.arena = e->arena, .is_leaf = is_known, .context = &scope};
    EACH(assignment, route->segment->assignments) {
        if (!is_cellwise(assignment->value)) walk_add(&walk, assignment->value);
    }
    EACH(event, route->events) {
        if (!event->slices) walk_add(&walk, event->value);
    }
    if (!walk.order.count) return;
    text_line(out, "{");
    emit_nodes(&scope, &walk, nullptr);
    EACH(event, route->events) {
        if (event->slices) continue;
        text_format(out, "if (!%s", wait_text(e, route, event));
        if (event->record < 0)
            text_line(out, ") s[STATE_STOPPED].as_b8 = %s;", node_text(&scope, event->value));
        else
            text_line(out, " && BLOCK == 0 && THREAD == 0) ((GLOBAL %s *)BUFFER(%d))[%s] = %s;",
                      scalar_type(e, event->value->type), plan_record_buffer(e->plan, event->record),
                      record_row_text(e, event), node_text(&scope, event->value));
    }
    struct text writes = new_text(e);
    EACH(assignment, route->segment->assignments) {
        if (is_cellwise(assignment->value)) continue;
        const char *type = scalar_type(e, assignment->value->type);
        text_line(out, "const %s new%d = %s;", type, assignment->variable, node_text(&scope, assignment->value));
        text_line(&writes, "s[%d].as_%s = new%d;", e->plan->variable_places[assignment->variable], type,
                  assignment->variable);
    }
    text_line(out, "%s}", text_string(&writes));
}
