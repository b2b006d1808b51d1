// Boundary rules as selects: near a wall, a read picks the constant, or the shift that lands on the mirror cell.
#include "plan/chain.h"

#include "support/integers.h"

#include <stdlib.h>

constexpr int LONGEST_REACH = 512;

static const int here[AXES];

static bool mirrors(const struct side *side) { return has_wall(side) && side->rule != RULE_CONSTANT; }

bool is_mirrored(const struct variable *field, int axis) {
    return mirrors(&field->sides[axis][LOW]) || mirrors(&field->sides[axis][HIGH]);
}

// The index that is `distance` after the grid's first cell, or after its end.
static const struct node *from_wall(struct graph *graph, int axis, int side, int64_t distance) {
    const struct node *offset = node_integer(graph, GSTEP_I64, distance);
    return side == LOW ? offset : node_binary(graph, OP_ADD, node_size(graph, axis), offset);
}

const struct node *behind_constant_wall(struct graph *graph, const struct side *wall, int axis, int side, int offset,
                                        const struct node *read) {
    const struct node *below = node_below(graph, axis, from_wall(graph, axis, side, -offset), side == HIGH);
    return side == LOW ? node_select(graph, below, wall->value, read) : node_select(graph, below, read, wall->value);
}

struct read {
    const struct chain_request *request;
    const struct variable *field;
    const struct node *cells;    // The field inside the grid.
    const struct reach *readers; // Where the reader is evaluated, from a cell of the grid.
    bool is_guarded;
};

static const struct node *read_at(const struct read *read, int axis, const int offset[AXES]);

// `otherwise`, but for the readers whose read falls beyond this side.
static const struct node *read_past(const struct read *read, int axis, int side, const int offset[AXES],
                                    const struct node *otherwise) {
    struct graph *graph = read->request->graph;
    const struct side *wall = &read->field->sides[axis][side];
    int64_t distance = offset[axis], low = min_i64(read->readers->low[axis], 0),
            high = max_i64(read->readers->high[axis], 0);
    // Every size that one reflection is enough for gives the same code.
    int64_t size = min_i64(read->request->sizes[axis],
                           max_i64(llabs(low + distance), llabs(high + distance)) + high - low + llabs(distance) + 2);
    int64_t first = side == LOW ? low : max_i64(size - distance, low),
            end = side == LOW ? min_i64(-distance, size + high) : size + high;
    if (!has_wall(wall) || first >= end) return otherwise;

    if (wall->rule == RULE_CONSTANT) return behind_constant_wall(graph, wall, axis, side, offset[axis], otherwise);
    for (int64_t cell = first; cell < end && !graph_failed(graph); cell++) {
        int mirrored[AXES] = {offset[0], offset[1], offset[2]};
        mirrored[axis] = (int)(fold_index(cell + distance, size, wall->rule, wall->rule) - cell);
        const struct node *place = from_wall(graph, axis, side, side == LOW ? cell : cell - size);
        otherwise = node_select(graph, node_at(graph, axis, place), read_at(read, axis - 1, mirrored), otherwise);
    }
    return otherwise;
}

// The last axis is outermost, so its constant wins in a corner, as with numpy.pad.
static const struct node *read_at(const struct read *read, int axis, const int offset[AXES]) {
    if (axis < 0 && read->is_guarded) return guarded_shift(read->request, read->cells, offset);
    if (axis < 0) return node_shift(read->request->graph, read->cells, offset);
    const struct node *inside = read_at(read, axis - 1, offset);
    return read_past(read, axis, HIGH, offset, read_past(read, axis, LOW, offset, inside));
}

struct placement {
    struct reach cone;    // Where the node is needed, from a cell of the step's result.
    struct reach outside; // Likewise from a cell of the nearest version, which is inside the grid.
};

static void place_node(const struct chain_request *request, struct chain *chain, const struct node *node,
                       struct placement *placement) {
    if (has_rules(node)) {
        const struct variable *field = variable_of(request->module, node);
        for (int axis = 0; axis < AXES; axis++) {
            if (!is_mirrored(field, axis)) continue;
            placement->cone.high[axis] = max_i64(-placement->cone.low[axis], placement->cone.high[axis]);
            placement->cone.low[axis] = -placement->cone.high[axis];
        }
        placement->outside = (struct reach){.reached = true};
    }
    reach_include(&chain->reach, &placement->cone, here);
    reach_include(&chain->margin, &placement->outside, here);
    if (node->op == OP_LOAD && segment_assignment(request->segment, node->index))
        reach_include(&chain->growth, &placement->cone, here);
}

static const struct node *converted(struct graph *graph, gstep_type type, const struct node *node) {
    return graph_add(graph, (struct node){.op = OP_CONVERT, .type = type, .args = {node}});
}

// The fold overwrites its cells, so it gets a copy of its own. Like a shift it is only read, and is never a result.
static const struct node *folded_in_place(struct graph *graph, struct node fold) {
    const struct node *cells = converted(graph, fold.type, fold.args[0]);
    fold.args[0] = graph_add(
        graph,
        (struct node){.op = OP_VERSION, .type = fold.type, .index = -1, .value.as_i32 = fold.index, .args = {cells}});
    return converted(graph, fold.type, graph_add(graph, fold));
}

static const struct node *rewrite(const struct chain_request *request, const struct node *node,
                                  const struct reach *readers, struct guards guards, const struct map *rewritten) {
    struct node changed = *node;
    EACH_ARG(arg, node) {
        if (!is_neighbourly(node, arg)) continue;
        const struct node *cells = map_pointer(rewritten, *arg);
        if (has_rules(*arg))
            cells =
                read_at(&(struct read){request, variable_of(request->module, *arg), cells, readers, is_guarded(guards)},
                        AXIS_X, node->offset);
        else if (is_guarded(guards))
            cells = guarded_shift(request, cells, node->offset);
        else
            cells = node_shift(request->graph, cells, node->offset);
        if (node->op == OP_SHIFT ||
            (node->op == OP_VERSION && has_rules(node) && has_rules(cells) && !request->is_in_memory))
            return cells;
        changed.args[arg - node->args] = cells;
    }
    return is_fold(node) ? folded_in_place(request->graph, changed) : graph_add(request->graph, changed);
}

const char *remove_rules(const struct chain_request *request, const node_list *roots, struct chain *chain,
                         struct map *rewritten) {
    struct arena *arena = request->graph->arena;
    struct walk walk = {.arena = arena, .is_leaf = is_same_in_every_cell};
    EACH(root, *roots) walk_add(&walk, *root);
    struct placement *placements = NEW(arena, struct placement, walk.order.count);
    const struct guards *guards = find_guards(arena, request->module, &walk, roots);
    if (!placements || !guards) return "memory ran out";

    chain->reach.reached = chain->growth.reached = chain->margin.reached = true;
    EACH(root, *roots) placements[walk_place(&walk, *root)].cone.reached = true;
    for (int i = walk.order.count - 1; i >= 0; i--) {
        const struct node *node = walk.order.at[i];
        if (!placements[i].cone.reached) continue;
        for (int axis = 0; axis < AXES && has_rules(node); axis++) {
            bool is_shifted = placements[i].outside.low[axis] || placements[i].outside.high[axis];
            if (is_shifted && wraps_alone(request->module, variable_of(request->module, node)->sides[axis], axis))
                return "only some of its links are periodic";
        }
        place_node(request, chain, node, &placements[i]);
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg)) continue;
            struct placement *below = &placements[walk_place(&walk, *arg)];
            reach_include(&below->cone, &placements[i].cone, node->offset);
            reach_include(&below->outside, &placements[i].outside, node->offset);
        }
    }
    for (int axis = 0; axis < AXES; axis++) {
        if (chain->reach.high[axis] - chain->reach.low[axis] > LONGEST_REACH) return "a step reads cells too far away";
        discount_guarded_reads(request, &walk, roots, axis, chain);
    }

    for (int i = 0; i < walk.order.count && !graph_failed(request->graph); i++)
        if (placements[i].cone.reached)
            map_set_pointer(arena, rewritten, walk.order.at[i],
                            rewrite(request, walk.order.at[i], &placements[i].outside, guards[i], rewritten));
    return graph_failed(request->graph) ? "a step is too large" : nullptr;
}
