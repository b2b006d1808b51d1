#include "ranks/reach.h"

#include "plan/chain.h"
#include "support/integers.h"

static const struct reach here = {.reached = true};

void margins_include(struct margins *margins, const struct margins *other, int64_t times) {
    for (int axis = 0; axis < AXES; axis++)
        for (int side = 0; side < SIDES; side++)
            margins->on[axis][side] = max_i64(margins->on[axis][side], times * other->on[axis][side]);
}

// Where the node's arguments are needed, given where it is.
static struct reach passed_on(const struct module *module, const struct node *node, struct reach cone) {
    if (!is_cellwise(node)) return here;
    for (int axis = 0; axis < AXES; axis++) {
        if (node->op == OP_REDUCE && node->reduced >> axis & 1) cone.low[axis] = cone.high[axis] = 0;
        if (!is_field_value(node) || node->index < 0 || !is_mirrored(variable_of(module, node), axis)) continue;
        cone.high[axis] = max_i64(-cone.low[axis], cone.high[axis]);
        cone.low[axis] = -cone.high[axis];
    }
    return cone;
}

// Such a value exists only inside a rank's box, even where it could be worked out from cells that are.
static bool is_stored(const struct module *module, const struct node *node) {
    if (node->op == OP_LOAD) return variable_of(module, node)->kind == GSTEP_FIELD;
    return node->op == OP_VERSION || node->op == OP_REDUCE;
}

struct margins segment_reach(struct arena *arena, const struct module *module, const struct segment *segment,
                             const event_list *events, int *reduced_axes) {
    struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
    segment_walk(&(struct segment){.assignments = segment->assignments, .events = *events}, &walk);
    struct reach *cones = NEW(arena, struct reach, walk.order.count), reads = here;
    if (arena->failed) return (struct margins){};
    EACH(assignment, segment->assignments) cones[walk_place(&walk, assignment->value)] = here;
    EACH(event, *events) cones[walk_place(&walk, event->value)] = here;
    for (int i = walk.order.count - 1; i >= 0; i--) {
        const struct node *node = walk.order.at[i];
        struct reach cone = passed_on(module, node, cones[i]);
        if (node->op == OP_REDUCE && is_cellwise(node)) *reduced_axes |= node->reduced;
        if (is_stored(module, node)) reach_include(&reads, &cone, (int[AXES]){});
        EACH_ARG(arg, node) {
            if (is_cellwise(*arg)) reach_include(&cones[walk_place(&walk, *arg)], &cone, node->offset);
        }
    }
    struct margins margins;
    for (int axis = 0; axis < AXES; axis++)
        margins.on[axis][LOW] = -reads.low[axis], margins.on[axis][HIGH] = reads.high[axis];
    return margins;
}
