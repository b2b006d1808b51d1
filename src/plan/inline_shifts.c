// Moves shifts down to the stored arrays: (a + b)[1] becomes a[1] + b[1].
#include "plan/planner.h"

// The node with its shift, if it has one, moved to its arguments. Null if it is a leaf.
static const struct node *opened(struct inliner *inliner, const struct node *node, struct node *room) {
    const struct node *inner = node->op == OP_SHIFT ? node->args[0] : node;
    if (!is_cellwise(inner) || inliner->is_stored(inner, inliner->context)) return nullptr;
    *room = *inner;
    EACH_ARG(arg, inner) {
        if (is_neighbourly(inner, arg) && node != inner)
            room->args[arg - inner->args] = node_shift(inliner->graph, *arg, node->offset);
    }
    return room;
}

static const struct node *with_constant_walls(const struct inliner *inliner, const struct node *read) {
    const struct node *array = read->op == OP_SHIFT ? read->args[0] : read, *value = read;
    for (int axis = 0; axis < AXES && is_field_value(array); axis++) {
        for (int side = 0; side < SIDES; side++) {
            bool can_cross = inliner->leaves_grid || read->offset[axis] * (side == LOW ? -1 : 1) > 0;
            const struct side *wall = &variable_of(inliner->module, array)->sides[axis][side];
            if (can_cross && wall->rule == RULE_CONSTANT)
                value = behind_constant_wall(inliner->graph, wall, axis, side, read->offset[axis], value);
        }
    }
    return value;
}

const struct node *inline_shifts(struct inliner *inliner, const struct node *root) {
    struct arena *arena = inliner->graph->arena;
    PUSH(arena, inliner->pending, root);
    while (inliner->pending.count && !graph_failed(inliner->graph)) {
        const struct node *node = inliner->pending.at[inliner->pending.count - 1], *missing = nullptr;
        struct node room;
        const struct node *open = map_has(&inliner->done, node) ? nullptr : opened(inliner, node, &room);
        if (open)
            EACH_ARG(arg, open) {
                if (!is_neighbourly(open, arg)) continue;
                const struct node *result = map_pointer(&inliner->done, *arg);
                if (result) room.args[arg - open->args] = result;
                if (!result && !missing) missing = *arg;
            }
        if (missing) {
            PUSH(arena, inliner->pending, missing);
            continue;
        }
        inliner->pending.count--;
        if (map_has(&inliner->done, node)) continue;
        // A version that is computed in place is just its value, but it must still count as varying by cell.
        if (open && room.op == OP_VERSION) room.index = -1, room.segment = 0;
        map_set_pointer(arena, &inliner->done, node,
                        open ? graph_add(inliner->graph, room) : with_constant_walls(inliner, node));
    }
    return graph_failed(inliner->graph) ? root : map_pointer(&inliner->done, root);
}
