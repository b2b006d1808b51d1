// Ways to reach other cells: shifts, regions and positions, and the checks that no read leaves its array.
#include "lang/lowering.h"

static const struct node *arithmetic(struct lowering *l, const struct node *a, enum op op, const struct node *b) {
    return node_binary(l->graph, op, a, b);
}

static const struct node *is_within(struct lowering *l, const struct node *index, const struct node *size) {
    return arithmetic(l, arithmetic(l, integer_node(l, 0), OP_LESS_EQUAL, index), OP_AND,
                      arithmetic(l, index, OP_LESS, size));
}

const struct node *index_node(struct lowering *l, int axis) {
    return graph_add(l->graph, (struct node){.op = OP_INDEX, .type = GSTEP_I64, .index = axis});
}

static bool has_entries(struct lowering *l, const struct syntax *syntax, int rank, const char *what) {
    if (syntax->items.count != rank)
        lowering_fail(l, syntax, "%s here needs %d entr%s, not %d\nGive one for each axis.", what, rank,
                      rank == 1 ? "y" : "ies", syntax->items.count);
    return !lowering_failed(l);
}

bool is_region(const struct syntax *syntax) {
    if (syntax->kind != SYNTAX_SUBSCRIPT) return false;
    EACH(item, syntax->items) {
        if ((*item)->kind == SYNTAX_SLICE) return true;
    }
    return false;
}

struct region whole_grid(struct lowering *l) {
    struct region region = {.mask = node_integer(l->graph, GSTEP_BOOL, 1), .whole = {true, true, true}};
    const struct node *zero = integer_node(l, 0), *one = integer_node(l, 1);
    for (int axis = 0; axis < AXES; axis++) {
        bool exists = l->module->extents.at[axis];
        region.slices[axis] = (struct slice){zero, one, exists ? node_size(l->graph, axis) : one, exists};
    }
    return region;
}

static void restrict_to(struct lowering *l, struct region *region, int axis, const struct node *condition) {
    region->mask = arithmetic(l, region->mask, OP_AND, condition);
    region->whole[axis] = false;
}

static const struct node *count_from_end(struct lowering *l, const struct node *index, int axis) {
    const struct node *negative = arithmetic(l, index, OP_LESS, integer_node(l, 0));
    return node_select(l->graph, negative, arithmetic(l, index, OP_ADD, node_size(l->graph, axis)), index);
}

static const struct node *clamp(struct lowering *l, const struct node *value, int64_t lowest,
                                const struct node *highest) {
    return arithmetic(l, arithmetic(l, value, OP_MINIMUM, highest), OP_MAXIMUM, integer_node(l, lowest));
}

// A slice's start or stop. Most cells are taken to be past a constant from the front, before a constant from the
// end, and otherwise inside the slice.
static const struct node *lower_bound(struct lowering *l, const struct syntax *syntax, int axis, bool is_stop,
                                      struct region *region) {
    const struct node *size = node_size(l->graph, axis);
    if (!syntax) return is_stop ? size : integer_node(l, 0);
    const struct node *written = lower_integer(l, syntax, VARIES_BY_RUN, "a region's bound");
    const struct node *bound = clamp(l, count_from_end(l, written, axis), 0, size);
    const struct node *below =
        node_below(l->graph, axis, bound, is_constant(written) ? constant_integer(written) < 0 : is_stop);
    restrict_to(l, region, axis, is_stop ? below : node_unary(l->graph, OP_NOT, below));
    return bound;
}

static void lower_slice(struct lowering *l, const struct syntax *syntax, int axis, struct region *region) {
    struct slice *slice = &region->slices[axis];
    const struct node *zero = integer_node(l, 0), *one = integer_node(l, 1);
    slice->start = lower_bound(l, syntax->parts[0], axis, false, region);
    const struct node *stop = lower_bound(l, syntax->parts[1], axis, true, region);
    if (syntax->parts[2]) {
        const struct node *stride = lower_integer(l, syntax->parts[2], VARIES_BY_RUN, "a region's step");
        add_check(l, syntax->parts[2]->token.at, arithmetic(l, zero, OP_LESS, stride),
                  "a region's step must be positive\nWrite it from its lowest index up.");
        slice->stride = stride;
        const struct node *phase =
            node_modulo(l->graph, arithmetic(l, index_node(l, axis), OP_SUBTRACT, slice->start), stride);
        restrict_to(l, region, axis, arithmetic(l, phase, OP_EQUAL, zero));
    }
    const struct node *span = arithmetic(l, arithmetic(l, stop, OP_SUBTRACT, slice->start), OP_SUBTRACT, one);
    slice->count =
        arithmetic(l, arithmetic(l, node_floor_divide(l->graph, span, slice->stride), OP_ADD, one), OP_MAXIMUM, zero);
}

struct region lower_region(struct lowering *l, const struct syntax *syntax) {
    struct region region = whole_grid(l);
    bool is_position = syntax->kind == SYNTAX_CALL;
    if (!has_entries(l, syntax, l->module->rank, is_position ? "a position" : "a region")) return region;
    for (int position = 0; position < l->module->rank; position++) {
        const struct syntax *entry = syntax->items.at[position];
        int axis = grid_axis(l, position);
        if (entry->kind == SYNTAX_SLICE) {
            lower_slice(l, entry, axis, &region);
            continue;
        }
        const struct node *index =
            lower_integer(l, entry, VARIES_BY_RUN, is_position ? "a target's position" : "a region's index");
        if (!is_position) index = count_from_end(l, index, axis);
        add_check(l, entry->token.at, is_within(l, index, node_size(l->graph, axis)),
                  "this index is outside the grid's axis `%s`\nChange it, or use a larger grid.",
                  l->module->extents.at[axis]);
        region.slices[axis] = (struct slice){index, integer_node(l, 1), integer_node(l, 1), false};
        restrict_to(l, &region, axis, node_at(l->graph, axis, index));
    }
    return region;
}

static void limit_reach(struct lowering *l, const struct syntax *where, int64_t offset) {
    if (offset < -MOST_REACH || offset > MOST_REACH)
        lowering_fail(l, where, "this reads more than %d cells away\nRead distant cells by position, as in `u(x + n)`.",
                      MOST_REACH);
}

struct value lower_shift(struct lowering *l, const struct syntax *subscript, struct value array) {
    if (is_region(subscript))
        return lowering_fail(l, subscript,
                             "a region can only be a target, the whole argument of a reduction, or a record\n"
                             "The right side is evaluated at each cell written: for NumPy's %s.",
                             l->module->rank == 1 ? "`u[1:] = u[:-1]`, write `u[1:] = u[-1]`"
                                                  : "`u[0, :] = u[1, :]`, write `u[0, :] = u[1, 0]`");
    int offset[AXES] = {};
    if (!has_entries(l, subscript, l->module->rank, "a shift")) return array;
    for (int position = 0; position < l->module->rank; position++) {
        const struct syntax *entry = subscript->items.at[position];
        int axis = grid_axis(l, position);
        int64_t distance = constant_integer(lower_integer(l, entry, VARIES_NEVER, "a shift"));
        limit_reach(l, entry, distance);
        if (!lowering_failed(l)) limit_reach(l, entry, distance + array.node->offset[axis]);
        if (lowering_failed(l)) return array;
        offset[axis] = (int)distance;
    }
    return (struct value){.node = node_shift(l->graph, array.node, offset), .plain = array.plain};
}

static bool is_bare_index(const struct node *index) { return index->op == OP_INDEX && !index->offset[index->index]; }

// An index that can leave the array on a side with no rule must be one that can be checked before the run.
static void check_position(struct lowering *l, const struct syntax *entry, const struct variable *variable, int axis,
                           const struct node *index) {
    const struct node *size = node_size(l->graph, variable->extents[axis]);
    const struct side *sides = variable->sides[axis];
    if (!is_cellwise(index) || variable->kind == GSTEP_TABLE)
        if (sides[LOW].rule != RULE_CONSTANT || sides[HIGH].rule != RULE_CONSTANT)
            add_check(l, entry->token.at, arithmetic(l, integer_node(l, 0), OP_LESS, size),
                      "`%s` is empty, so it has no cell to read\nGive it data.", variable->name);
    if (sides[LOW].rule || is_bare_index(index)) return;
    if (is_setting(index))
        add_check(l, entry->token.at, is_within(l, index, size),
                  "this position is outside `%s`\nPositions go from 0 to the size less 1. Change it, or give `%s` "
                  "a boundary rule.",
                  variable->name, variable->name);
    else
        lowering_fail(l, entry,
                      "this position could be outside `%s`, which has no boundary rule\nDeclare it with one, such as "
                      "`edge` or `constant(0)`.",
                      variable->name);
}

struct value lower_position(struct lowering *l, const struct syntax *call, struct value array) {
    if (!array.node || !is_field_value(array.node))
        return lowering_fail(l, call,
                             "only a function, a field or a table can be called\nFor a product, write `*`. To read a "
                             "computed array by position, assign it to a field first.");
    struct variable variable = *variable_of(l->module, array.node); // A copy, as an index may add variables.
    if (!has_entries(l, call, variable.rank, "a position")) return array;
    const struct node *indices[AXES] = {}, *element = nullptr;
    for (int position = 0; position < variable.rank; position++) {
        int axis = axis_at(variable.rank, position);
        const struct node *size = node_size(l->graph, variable.extents[axis]);
        indices[axis] = lower_integer(l, call->items.at[position], VARIES_BY_CELL, "a position");
        check_position(l, call->items.at[position], &variable, axis, indices[axis]);
        const struct node *folded = graph_add(l->graph, (struct node){.op = OP_FOLD,
                                                                      .type = GSTEP_I64,
                                                                      .args = {indices[axis], size},
                                                                      .index = array.node->index,
                                                                      .rules = {(u8)variable.sides[axis][LOW].rule,
                                                                                (u8)variable.sides[axis][HIGH].rule}});
        element = element ? arithmetic(l, arithmetic(l, element, OP_MULTIPLY, size), OP_ADD, folded) : folded;
    }
    const struct node *value =
        graph_add(l->graph, (struct node){.op = OP_ELEMENT, .type = variable.type, .args = {array.node, element}});
    for (int axis = 0; axis < AXES; axis++) {
        if (!indices[axis]) continue;
        bool is_own_index = is_bare_index(indices[axis]) && indices[axis]->index == axis;
        int *far_read = &l->module->variables.at[array.node->index].far_reads[axis];
        if (variable.kind == GSTEP_FIELD && is_cellwise(element) && !is_own_index && !*far_read)
            *far_read = call->token.at;
        const struct side *sides = variable.sides[axis];
        if (sides[HIGH].rule == RULE_CONSTANT)
            value = node_select(l->graph,
                                arithmetic(l, indices[axis], OP_LESS, node_size(l->graph, variable.extents[axis])),
                                value, sides[HIGH].value);
        if (sides[LOW].rule == RULE_CONSTANT)
            value = node_select(l->graph, arithmetic(l, indices[axis], OP_LESS, integer_node(l, 0)), sides[LOW].value,
                                value);
    }
    return typed_value(value);
}

// That the region, moved by the reach along the grid's `axis`, lies within `size` cells.
static const struct node *stays_inside(struct lowering *l, const struct region *region, const struct reach *reach,
                                       int axis, const struct node *size) {
    const struct slice *slice = &region->slices[axis];
    const struct node *one = integer_node(l, 1), *cells = one;
    for (int other = 0; other < AXES; other++) cells = arithmetic(l, cells, OP_MULTIPLY, region->slices[other].count);
    const struct node *span = arithmetic(l, arithmetic(l, slice->count, OP_SUBTRACT, one), OP_MULTIPLY, slice->stride);
    const struct node *first = arithmetic(l, slice->start, OP_ADD, integer_node(l, reach->low[axis]));
    const struct node *last =
        arithmetic(l, arithmetic(l, slice->start, OP_ADD, span), OP_ADD, integer_node(l, reach->high[axis]));
    if (l->module->periodic[axis] && (reach->low[axis] || reach->high[axis]))
        first = integer_node(l, 0), last = arithmetic(l, node_size(l->graph, axis), OP_SUBTRACT, one);
    const struct node *inside = arithmetic(l, is_within(l, first, size), OP_AND, is_within(l, last, size));
    return arithmetic(l, arithmetic(l, cells, OP_LESS, one), OP_OR, inside);
}

static void check_read(struct lowering *l, const struct syntax *where, const struct node *node,
                       const struct reach *reach, const struct region *region) {
    if (node->op == OP_FOLD && !node->rules[LOW] && is_bare_index(node->args[0]))
        add_check(l, where->token.at, stays_inside(l, region, reach, node->args[0]->index, node->args[1]),
                  "this reads `%s` past its end\nMake it as long as the axis `%s`, or give it a boundary rule.",
                  variable_of(l->module, node)->name, l->module->extents.at[node->args[0]->index]);
    for (int axis = 0; axis < AXES; axis++) {
        limit_reach(l, where, reach->low[axis]), limit_reach(l, where, reach->high[axis]);
        if (l->module->periodic[axis] || (!reach->low[axis] && !reach->high[axis])) continue;
        const char *axis_name = l->module->extents.at[axis];
        if (node->op == OP_REDUCE && !(node->reduced >> axis & 1))
            add_check(l, where->token.at, stays_inside(l, region, reach, axis, node_size(l->graph, axis)),
                      "this reads a reduction outside the grid along `%s`\nShift its argument instead, or write a "
                      "smaller region.",
                      axis_name);
        if (is_field_value(node) && !variable_of(l->module, node)->sides[axis][LOW].rule)
            add_check(l, where->token.at, stays_inside(l, region, reach, axis, node_size(l->graph, axis)),
                      "this reads `%s` outside the grid along `%s`, where it has no boundary rule\n"
                      "Declare it with one, such as `periodic`, `edge` or `constant(0)`, or write only a region such "
                      "as `[1:-1]`.",
                      variable_of(l->module, node)->name, axis_name);
    }
}

static bool ends_read(const struct node *node, const void *) {
    return !is_cellwise(node) || is_field_value(node) || node->op == OP_REDUCE;
}

void check_reads(struct lowering *l, const struct syntax *where, const struct node *value,
                 const struct region *region) {
    constexpr int NODES_PER_EXPANSION = 8;
    if (lowering_failed(l)) return;
    struct arena arena = {};
    struct walk walk = {.arena = &arena, .is_leaf = ends_read};
    walk_add(&walk, value);
    struct reach *reaches = NEW(&arena, struct reach, walk.order.count);
    l->scratch->failed |= arena.failed;
    for (int i = walk.order.count - 1; i >= 0 && lowering_spend(l, where, i % NODES_PER_EXPANSION == 0); i--) {
        const struct node *node = walk.order.at[i];
        if (node == value) reaches[i].reached = true;
        if (!reaches[i].reached || !is_cellwise(node)) continue;
        check_read(l, where, node, &reaches[i], region);
        if (ends_read(node, nullptr)) continue;
        EACH_ARG(arg, node) {
            if (is_neighbourly(node, arg)) reach_include(&reaches[walk_place(&walk, *arg)], &reaches[i], node->offset);
        }
    }
    arena_free(&arena);
}
