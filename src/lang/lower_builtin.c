// The built-in functions: casts, maths, reductions and random numbers.
#include "lang/lowering.h"

#include "support/integers.h"

#include <math.h>
#include <string.h>

struct builtin {
    const char *name;
    struct value (*lower)(struct lowering *l, const struct syntax *call, enum op op);
    enum op op;
    int fewest, most; // Arguments.
};

static struct value argument(struct lowering *l, const struct syntax *call, int position) {
    return lower_number(l, call->items.at[position]);
}

static struct value lower_cast(struct lowering *l, const struct syntax *call, enum op) {
    gstep_type type;
    find_type(call->token.name, &type);
    return typed_value(node_cast(l->graph, type == GSTEP_REAL ? l->module->real : type, argument(l, call, 0).node));
}

static struct value lower_maths(struct lowering *l, const struct syntax *call, enum op op) {
    struct value a = argument(l, call, 0);
    if (op == OP_ATAN2) {
        struct value b = argument(l, call, 1);
        a = as_arithmetic(l, a), b = as_arithmetic(l, b);
        unify(l, call, &a, &b);
        a = as_float(l, a);
        return (struct value){.node = node_binary(l->graph, op, a.node, as_float(l, b).node), .plain = a.plain};
    }
    bool keeps_integers = op == OP_FLOOR || op == OP_CEIL || op == OP_ROUND;
    if (keeps_integers && !is_float(a.node->type)) return a;
    a = as_float(l, a);
    return (struct value){.node = node_unary(l->graph, op, a.node), .plain = a.plain};
}

static struct value lower_abs_or_sign(struct lowering *l, const struct syntax *call, enum op op) {
    struct value a = argument(l, call, 0);
    if (op != OP_ABS) a = as_arithmetic(l, a);
    return (struct value){.node = op == OP_ABS ? node_abs(l->graph, a.node) : node_sign(l->graph, a.node),
                          .plain = a.plain};
}

static struct value lower_isfinite(struct lowering *l, const struct syntax *call, enum op op) {
    struct value a = argument(l, call, 0);
    const struct node *size = node_abs(l->graph, as_float(l, a).node);
    return (struct value){.node = node_binary(l->graph, op, size, node_float(l->graph, size->type, INFINITY)),
                          .plain = a.plain};
}

static struct value lower_where(struct lowering *l, const struct syntax *call, enum op) {
    const struct node *condition = lower_condition(l, call->items.at[0]);
    struct value chosen = argument(l, call, 1);
    return apply_select(l, call, condition, chosen, argument(l, call, 2));
}

// With a third argument this is `clip`.
static struct value lower_extreme(struct lowering *l, const struct syntax *call, enum op op) {
    struct value first = argument(l, call, 0), result = apply_extreme(l, call, op, first, argument(l, call, 1));
    return call->items.count == 2 ? result : apply_extreme(l, call, OP_MINIMUM, result, argument(l, call, 2));
}

static struct value lower_xor(struct lowering *l, const struct syntax *call, enum op) {
    struct value first = argument(l, call, 0);
    return apply_binary(l, call, TOKEN_CARET, first, argument(l, call, 1));
}

static struct value lower_range(struct lowering *l, const struct syntax *call, enum op) {
    int64_t bounds[3] = {0, 0, 1};
    for (int i = 0; i < call->items.count; i++)
        bounds[call->items.count == 1 ? 1 : i] =
            constant_integer(lower_integer(l, call->items.at[i], VARIES_NEVER, "a range's argument"));
    if (!bounds[2]) return lowering_fail(l, call, "a range's step cannot be 0\nLeave it out to count by 1.");
    double length = ceil(((double)bounds[1] - (double)bounds[0]) / (double)bounds[2]);
    int count = (int)fmin(fmax(length, 0), MOST_EXPANSIONS + 1);
    struct value *items = lowering_spend(l, call, count) ? NEW(l->scratch, struct value, count) : nullptr;
    for (int i = 0; items && i < count; i++)
        items[i] = plain_value(integer_node(l, (int64_t)((uint64_t)bounds[0] + (uint64_t)i * (uint64_t)bounds[2])));
    return (struct value){.items = items, .count = items ? count : 0};
}

/* Reductions. OP_DIVIDE stands for `mean`. */

static struct value fold_list(struct lowering *l, const struct syntax *call, enum op op, struct value list) {
    bool is_logical = op == OP_AND || op == OP_OR, is_extreme = op == OP_MINIMUM || op == OP_MAXIMUM;
    if (!list.count && is_extreme)
        return lowering_fail(l, call, "an empty list has no `%s`\nGive it an item.", call->token.name->text);
    struct value result = plain_value(node_integer(l->graph, is_logical ? GSTEP_BOOL : GSTEP_I64, op == OP_AND));
    for (int i = 0; i < list.count && lowering_spend(l, call, 1); i++) {
        struct value item = require_number(l, call, list.items[i]);
        if (is_logical)
            result = apply_binary(l, call, op == OP_AND ? TOKEN_AND : TOKEN_OR, result, item);
        else if (is_extreme)
            result = i ? apply_extreme(l, call, op, result, item) : item;
        else
            result = i ? apply_binary(l, call, TOKEN_PLUS, result, item) : as_arithmetic(l, item);
    }
    return op == OP_DIVIDE ? apply_binary(l, call, TOKEN_SLASH, result, plain_value(integer_node(l, list.count)))
                           : result;
}

// The axes named after the array, as bits. An axis that the grid lacks always counts.
static unsigned char reduced_axes(struct lowering *l, const struct syntax *call, const struct region *region) {
    if (call->items.count == 1) return ALL_AXES;
    int axes = 0;
    for (int i = 1; i < call->items.count; i++) {
        const struct node *index = argument(l, call, i).node;
        if (index->op != OP_INDEX || index->offset[index->index] || axes >> index->index & 1)
            lowering_fail(l, call->items.at[i],
                          "after the array, a reduction takes only axes of the grid, each once\n"
                          "Write `sum(u, x)` to reduce along x. To compare two values, use `minimum` or `maximum`.");
        else
            axes |= 1 << index->index;
    }
    for (int axis = 0; axis < AXES; axis++) {
        if (!l->module->extents.at[axis]) axes |= 1 << axis;
        if (!(axes >> axis & 1) && !region->whole[axis])
            lowering_fail(l, call->items.at[0],
                          "the region must cover all of `%s`, which is not reduced\nWrite `:` for that axis.",
                          l->module->extents.at[axis]);
    }
    return (unsigned char)axes;
}

static struct value reduce_array(struct lowering *l, const struct syntax *call, enum op op, const struct node *array,
                                 const struct region *region) {
    const char *name = call->token.name->text;
    if (!l->segment)
        return lowering_fail(
            l, call,
            "an array can be reduced only inside `init:` and `step:`\nMove this line there, or make it a `def`.");
    if (!is_cellwise(array))
        return lowering_fail(
            l, call,
            "`%s` needs an array or a list, and this is one number\nUse the number itself, or put numbers in a list.",
            name);
    if ((op == OP_AND || op == OP_OR) && array->type != GSTEP_BOOL)
        return lowering_fail(l, call, "`%s` needs bools\nCompare the values, as in `%s(u != 0)`.", name, name);
    check_reads(l, call, array, region);

    unsigned char axes = reduced_axes(l, call, region);
    const struct node *count = integer_node(l, 1);
    for (int axis = 0; axis < AXES; axis++)
        if (axes >> axis & 1) count = node_binary(l->graph, OP_MULTIPLY, count, region->slices[axis].count);
    enum op fold = op == OP_DIVIDE ? OP_ADD : op;
    if (op == OP_MINIMUM || op == OP_MAXIMUM) {
        add_check(l, call->token.at, node_binary(l->graph, OP_LESS, integer_node(l, 0), count),
                  "`%s` has no cells to choose from\nUse a larger region or grid.", name);
        if (array->type == GSTEP_BOOL) fold = op == OP_MINIMUM ? OP_AND : OP_OR;
    }
    if (fold == OP_ADD && array->type == GSTEP_BOOL) array = node_cast(l->graph, GSTEP_I32, array);
    array = node_select(l->graph, region->mask, array, node_identity(l->graph, fold, array->type));
    if (axes != ALL_AXES && !is_field_value(array)) array = version_of(l, -1, array);

    gstep_type plain = is_float(array->type) ? GSTEP_F64 : array->type == GSTEP_BOOL ? GSTEP_BOOL : GSTEP_I64;
    const struct node *result = graph_add(l->graph, (struct node){.op = OP_REDUCE,
                                                                  .type = fold == OP_ADD ? plain : array->type,
                                                                  .args = {array},
                                                                  .index = (int)fold,
                                                                  .reduced = axes,
                                                                  .segment = l->segment->number});
    struct value value = plain_value(node_cast(l->graph, plain, result));
    return op == OP_DIVIDE ? apply_binary(l, call, TOKEN_SLASH, value, plain_value(count)) : value;
}

static struct value lower_reduction(struct lowering *l, const struct syntax *call, enum op op) {
    const struct syntax *operand = call->items.at[0];
    if (is_region(operand)) {
        const struct node *array = lower_number(l, operand->parts[0]).node;
        struct region region = lower_region(l, operand);
        return reduce_array(l, call, op, array, &region);
    }
    struct value value = lower_expression(l, operand);
    if (!value.node && call->items.count == 1) return fold_list(l, call, op, value);
    struct region region = whole_grid(l);
    return reduce_array(l, call, op, require_number(l, operand, value).node, &region);
}

/* Random numbers. OP_COS stands for `normal`. */

// The cell's place in the whole grid; outside it, that of the nearest cell.
static const struct node *cell_number(struct lowering *l) {
    const struct node *number = nullptr;
    for (int position = 0; position < l->module->rank; position++) {
        int axis = grid_axis(l, position);
        const struct node *size = node_size(l->graph, axis), *index = index_node(l, axis);
        index = node_binary(l->graph, OP_MINIMUM, index, node_binary(l->graph, OP_SUBTRACT, size, integer_node(l, 1)));
        index = node_binary(l->graph, OP_MAXIMUM, index, integer_node(l, 0));
        number =
            number ? node_binary(l->graph, OP_ADD, node_binary(l->graph, OP_MULTIPLY, number, size), index) : index;
    }
    return number;
}

static struct value drawn(struct lowering *l, const struct node *numbers) {
    return typed_value(l->wrapping_draws ? version_of(l, l->wrapping_draws, numbers) : numbers);
}

static struct value lower_draw(struct lowering *l, const struct syntax *call, enum op op) {
    if (!l->segment)
        return lowering_fail(l, call,
                             "random numbers are drawn only inside `init:` and `step:`\nMove this line there.");
    struct graph *graph = l->graph;
    gstep_type real = l->module->real;
    const struct node *number = read_variable(l, l->draw_counter).node;
    l->current.at[l->draw_counter] = node_binary(graph, OP_ADD, number, integer_node(l, 1));

    struct node draw = {
        .op = OP_DRAW,
        .type = real,
        .args = {graph_add(graph, (struct node){.op = OP_SEED, .type = GSTEP_I64}),
                 l->in_init ? integer_node(l, -1) : graph_add(graph, (struct node){.op = OP_STEP, .type = GSTEP_I64}),
                 number, cell_number(l)}};
    const struct node *uniform = graph_add(graph, draw);
    if (op == OP_DRAW) return drawn(l, uniform);

    // Box and Muller's transform, on the two halves of one Philox block.
    draw.index = 1;
    const struct node *angle =
        node_binary(graph, OP_MULTIPLY, node_float(graph, real, 2 * M_PI), graph_add(graph, draw));
    const struct node *logarithm =
        node_unary(graph, OP_LOG, node_binary(graph, OP_SUBTRACT, node_float(graph, real, 1), uniform));
    const struct node *radius =
        node_unary(graph, OP_SQRT, node_binary(graph, OP_MULTIPLY, node_float(graph, real, -2), logarithm));
    return drawn(l, node_binary(graph, OP_MULTIPLY, radius, node_unary(graph, OP_COS, angle)));
}

static bool find_builtin(const char *name, struct builtin *found) {
    static const struct builtin builtins[] = {
        {"abs", lower_abs_or_sign, OP_ABS, 1, 1},
        {"sign", lower_abs_or_sign, OP_SELECT, 1, 1},
        {"isfinite", lower_isfinite, OP_LESS, 1, 1},
        {"where", lower_where, OP_SELECT, 3, 3},
        {"minimum", lower_extreme, OP_MINIMUM, 2, 2},
        {"maximum", lower_extreme, OP_MAXIMUM, 2, 2},
        {"clip", lower_extreme, OP_MAXIMUM, 3, 3},
        {"xor", lower_xor, OP_XOR, 2, 2},
        {"range", lower_range, OP_CONSTANT, 1, 3},
        {"sum", lower_reduction, OP_ADD, 1, 1 + AXES},
        {"mean", lower_reduction, OP_DIVIDE, 1, 1 + AXES},
        {"min", lower_reduction, OP_MINIMUM, 1, 1 + AXES},
        {"max", lower_reduction, OP_MAXIMUM, 1, 1 + AXES},
        {"any", lower_reduction, OP_OR, 1, 1 + AXES},
        {"all", lower_reduction, OP_AND, 1, 1 + AXES},
        {"uniform", lower_draw, OP_DRAW, 0, 0},
        {"normal", lower_draw, OP_COS, 0, 0},
    };
    for (int i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(name, builtins[i].name) == 0) return *found = builtins[i], true;
    for (enum op op = OP_FLOOR; op < OP_COUNT; op++) {
        int count = op == OP_ATAN2 ? 2 : 1;
        if (op != OP_POW && strcmp(name, op_function_name(op)) == 0)
            return *found = (struct builtin){name, lower_maths, op, count, count}, true;
    }
    gstep_type type;
    *found = (struct builtin){name, lower_cast, OP_CONVERT, 1, 1};
    return find_type(&(struct name){.text = name}, &type);
}

bool is_builtin(const char *name) { return find_builtin(name, &(struct builtin){}); }

struct value lower_builtin(struct lowering *l, const struct syntax *call) {
    struct builtin builtin;
    find_builtin(call->token.name->text, &builtin);
    if (call->items.count < builtin.fewest || call->items.count > builtin.most)
        return lowering_fail(l, call,
                             "`%s` takes %s%d argument%s, not %d\nSee the list of functions in the language reference.",
                             builtin.name, builtin.fewest < builtin.most ? "1 to " : "", builtin.most,
                             builtin.most == 1 ? "" : "s", call->items.count);
    struct value result = builtin.lower(l, call, builtin.op);
    result.factors[0] = nullptr;
    return result;
}
