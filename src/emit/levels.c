// What all blocked schedules share: a function for each level of the chain, and the test for interior cells.
#include "emit/emitter.h"

constexpr int MOST_LOOK_UPS = 16; // Each repeats the code of its index.

node_list row_look_ups(struct emitter *e, const struct pass *pass, const struct level *level) {
    node_list found = {};
    struct map needs_cells = {};
    if (pass->blocking->shape.schedule != SCHEDULE_WAVEFRONT) return found;
    EACH(item, level->body.order) {
        const struct node *node = *item;
        bool is_leaf = walk_stops_at(&level->body, node), needs = is_cellwise(node) && (is_leaf || node->vectorised);
        EACH_ARG(arg, node) needs |= !is_leaf && is_neighbourly(node, arg) && map_has(&needs_cells, *arg);
        if (needs) map_set_number(e->arena, &needs_cells, node, 0);
        if (!needs && !is_leaf && node->op == OP_ELEMENT && found.count < MOST_LOOK_UPS) PUSH(e->arena, found, node);
    }
    return found;
}

static void emit_look_ups(struct emitter *e, const struct pass *pass, const struct level *level, struct scope *user,
                          struct text *parameters) {
    node_list look_ups = row_look_ups(e, pass, level);
    EACH(node, look_ups) {
        struct text body = new_text(e);
        struct scope scope = {e, &body, pass->route, INT32_MAX, " + k"};
        struct walk walk = {.arena = e->arena, .is_leaf = level->body.is_leaf, .context = level->body.context};
        walk_add(&walk, *node);
        emit_nodes(&scope, &walk, nullptr);
        const char *type = scalar_type(e, (*node)->type), *name = FORMAT(e, "looked_up%d", (int)(node - look_ups.at));
        FILL(&e->out,
             "INLINE $T ${name}_${pass}_$level(PARAMETERS, int k, index_t z, index_t y) {\n"
             "    const int edge = ANY_EDGE;\n    $body\n    return $value;\n}\n\n",
             {"T", type}, {"name", name}, {"pass", number_text(e, pass->number)},
             {"level", number_text(e, level - pass->blocking->chain->levels.at)}, {"body", text_string(&body)},
             {"value", node_text(&scope, *node)});
        text_format(parameters, ", %s %s", type, name);
        map_set_pointer(e->arena, &user->names, *node, name);
    }
}

static void emit_level(struct emitter *e, const struct pass *pass, const struct level *level) {
    const struct chain *chain = pass->blocking->chain;
    struct text parameters = new_text(e), body = new_text(e);
    struct scope scope = {e, &body, pass->route, INT32_MAX, " + k", {}, chain->twins};
    if (level->may_be_redone) text_put(&parameters, ", const bool carefully, bool *fits");
    for (int twin = 1; twin <= chain->twins; twin++) text_format(&parameters, ", lane_index twin%d_x", twin);
    emit_look_ups(e, pass, level, &scope, &parameters);
    EACH(read, level->reads) {
        const char *name = FORMAT(e, "in%d", (int)(read - level->reads.at));
        text_format(&parameters, ", %s %s", lane_type(e, read->node->type), name);
        map_set_pointer(e->arena, &scope.names, read->node, read_text(e, read->node, name));
    }
    struct roots roots = {};
    EACH(result, level->results) {
        node_list *list = chain_only_shows(chain, *result) ? &roots.in_last_step : &roots.always;
        PUSH(e->arena, *list, chain->values.at[*result].node);
    }
    emit_nodes(&scope, &level->body, &roots);
    EACH(result, level->results) {
        const struct node *node = chain->values.at[*result].node;
        text_format(&parameters, ", %s *out%d", lane_type(e, node->type), *result);
        text_line(&body, "*out%d = %s;", *result, lanes_text(&scope, node));
    }
    FILL(&e->out,
         "INLINE void level${pass}_$level(PARAMETERS, const int edge, int k, index_t z, index_t y, lane_index "
         "x$parameters) {\n    $body\n}\n\n",
         {"pass", number_text(e, pass->number)}, {"level", number_text(e, level - chain->levels.at)},
         {"parameters", text_string(&parameters)}, {"body", text_string(&body)});
}

const char *wall_tests_text(struct emitter *e, node_list masks, const char *pattern) {
    struct text tests = new_text(e);
    EACH(item, masks) {
        const struct node *mask = *item;
        const char *test = mask->op == OP_AT ? "NONE_AT" : mask->usual ? "ALL_BELOW" : "NONE_BELOW";
        FILL(&tests, pattern, {"axis", number_text(e, mask->index)}, {"test", test},
             {"offset", number_text(e, mask->offset[mask->index])}, {"bound", setting_text(e, mask->args[0])});
    }
    return text_string(&tests);
}

void emit_levels(struct emitter *e, const struct pass *pass) {
    static const char test[] = "if (axis == $axis) is_interior &= all_cells(CONTEXT, axis, first + $offset, "
                               "last + $offset, $test, (index_t)$bound);\n";
    const struct chain *chain = pass->blocking->chain;
    EACH(level, chain->levels) emit_level(e, pass, level);
    FILL(&e->out, template_interior, {"pass", number_text(e, pass->number)},
         {"tests", wall_tests_text(e, chain->masks, test)}, {"before", reach_text(e, &chain->margin, LOW)},
         {"after", reach_text(e, &chain->margin, HIGH)});
}

const char *reach_text(struct emitter *e, const struct reach *reach, int side) {
    const int64_t *ends = side == LOW ? reach->low : reach->high;
    int sign = side == LOW ? -1 : 1;
    return FORMAT(e, "%d, %d, %d", sign * (int)ends[0], sign * (int)ends[1], sign * (int)ends[2]);
}

const char *field_array(struct emitter *e, const struct pass *pass, const struct node *stored) {
    return FORMAT(e, "SLOT(%s, %d)", scalar_type(e, stored->type), route_slot(e->plan, pass->route, stored));
}

const char *work_offset(struct emitter *e, const struct blocking *blocking) {
    return number_text(e,
                       blocking->scratch_bytes - (blocking->shape.patch[AXIS_X] + 1LL) * e->plan->target.vector_bytes);
}
