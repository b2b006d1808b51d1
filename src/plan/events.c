// Which records and `until`s a quiet step can do along the way, and which need a step of their own.
#include "plan/planner.h"

bool is_grid_result(const struct plan *plan, const struct node *node) {
    return node->op == OP_REDUCE ||
           (node->op == OP_ELEMENT && !is_cellwise(node) && !is_read_only(plan, node->args[0]));
}

static bool is_probe_leaf(const struct node *node, const void *plan) {
    return is_setting(node) || is_grid_result(plan, node);
}

static struct slice *slices_at(struct plan *plan, const struct node *element) {
    struct graph *graph = &plan->graph;
    struct slice *slices = NEW(&plan->arena, struct slice, AXES);
    const struct node *one = node_integer(graph, GSTEP_I64, 1);
    for (int axis = AXIS_X; axis >= 0 && slices; axis--) {
        const struct node *size = plan->module->extents.at[axis] ? node_size(graph, axis) : one;
        slices[axis] = (struct slice){node_binary(graph, OP_REMAINDER, element, size), one, one, false};
        element = node_binary(graph, OP_DIVIDE, element, size);
    }
    return slices;
}

// A record of what fields hold at one position is a region of one cell, which the cell's owner can write with no wait.
static struct event as_region(struct plan *plan, struct event event) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_probe_leaf, .context = plan};
    walk_add(&walk, event.value);
    const struct node *element = nullptr;
    struct map cellwise = {};
    EACH(item, walk.order) {
        const struct node *node = *item;
        bool is_probe = is_grid_result(plan, node);
        if (is_probe && (node->op == OP_REDUCE || !is_setting(node->args[1]) || (element && element != node->args[1])))
            return event;
        if (!is_setting(node) && op_is_maths(node->op)) return event; // It would round differently for a whole array.
        if (is_probe) element = node->args[1];
        map_set_pointer(&plan->arena, &cellwise, node,
                        is_probe ? node->args[0] : node_substitute(&plan->graph, node, &cellwise));
    }
    const struct slice *slices = element ? slices_at(plan, element) : nullptr;
    if (!slices || graph_failed(&plan->graph)) return event;
    return (struct event){map_pointer(&cellwise, event.value), event.every, event.record, slices};
}

static bool needs_grid(struct plan *plan, const struct event *event) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    walk_add(&walk, event->value);
    EACH(node, walk.order) {
        if (is_grid_result(plan, *node)) return true;
    }
    // Only the tiles that hold a thin region need to look whether it is due.
    return event->slices && !(is_field_value(event->value) && thin_axis(plan->module, event->slices) >= 0);
}

void sort_events(struct plan *plan, const struct segment *segment, event_list *quiet, event_list *rare,
                 event_list *all) {
    EACH(written, segment->events) {
        struct event event =
            written->record >= 0 && !written->slices && plan->cells ? as_region(plan, *written) : *written;
        bool is_rare = !(is_constant(event.every) && constant_integer(event.every) == 1) && needs_grid(plan, &event);
        PUSH(&plan->arena, *(is_rare ? rare : quiet), event);
        PUSH(&plan->arena, *all, event);
    }
}
