#include "lang/guarded.h"

static const struct node *like(struct graph *graph, const struct node *model, int64_t value) {
    return node_integer(graph, model->type, value);
}

static const struct node *is_negative(struct graph *graph, const struct node *a) {
    return node_binary(graph, OP_LESS, a, like(graph, a, 0));
}

static const struct node *equals(struct graph *graph, const struct node *a, int64_t value) {
    return node_binary(graph, OP_EQUAL, a, like(graph, a, value));
}

static const struct node *convert(struct graph *graph, gstep_type type, const struct node *a) {
    return a->type == type ? a : graph_add(graph, (struct node){.op = OP_CONVERT, .type = type, .args = {a}});
}

// Going through i32 keeps conversions of bytes to those that vector units have.
static const struct node *convert_in_range(struct graph *graph, gstep_type type, const struct node *a) {
    return convert(graph, type, type == GSTEP_U8 || a->type == GSTEP_U8 ? convert(graph, GSTEP_I32, a) : a);
}

static const struct node *saturate(struct graph *graph, gstep_type type, const struct node *a) {
    // Both bounds are zero or powers of two, so they are exact in either float type.
    const struct node *lowest = node_float(graph, a->type, (double)integer_lowest(type));
    const struct node *past_highest = node_float(graph, a->type, (double)((uint64_t)integer_highest(type) + 1));
    const struct node *too_low = node_binary(graph, OP_LESS, a, lowest);
    const struct node *too_high = node_binary(graph, OP_LESS_EQUAL, past_highest, a);
    const struct node *fits = node_binary(graph, OP_AND, node_binary(graph, OP_LESS_EQUAL, lowest, a),
                                          node_binary(graph, OP_LESS, a, past_highest));
    const struct node *result = convert_in_range(graph, type, node_select(graph, fits, a, like(graph, a, 0)));
    if (integer_lowest(type)) result = node_select(graph, too_low, like(graph, result, integer_lowest(type)), result);
    return node_select(graph, too_high, like(graph, result, integer_highest(type)), result);
}

const struct node *node_cast(struct graph *graph, gstep_type type, const struct node *a) {
    if (a->type == type) return a;
    if (type == GSTEP_BOOL) return node_unary(graph, OP_NOT, equals(graph, a, 0));
    if (a->type == GSTEP_BOOL) return node_select(graph, a, node_integer(graph, type, 1), node_integer(graph, type, 0));
    return is_float(a->type) && !is_float(type) ? saturate(graph, type, a) : convert_in_range(graph, type, a);
}

// The exponent, if `a` is a constant power of two; else -1.
static int exact_log2(const struct node *a) {
    int64_t value = is_constant(a) && !is_float(a->type) ? constant_integer(a) : 0;
    return value > 0 && !(value & (value - 1)) ? __builtin_ctzll((uint64_t)value) : -1;
}

// 0 traps, and so does -1 under the lowest integer. Both become 1, which leaves no remainder.
static const struct node *safe_divisor(struct graph *graph, const struct node *b) {
    if (is_float(b->type)) return b;
    const struct node *traps = equals(graph, b, 0);
    if (integer_lowest(b->type)) traps = node_binary(graph, OP_OR, traps, equals(graph, b, -1));
    return node_select(graph, traps, like(graph, b, 1), b);
}

// Whether a division towards zero that left this remainder went up.
static const struct node *rounded_up(struct graph *graph, const struct node *remainder, const struct node *b) {
    const struct node *signs_differ = node_binary(graph, OP_XOR, is_negative(graph, remainder), is_negative(graph, b));
    return node_binary(graph, OP_AND, node_unary(graph, OP_NOT, equals(graph, remainder, 0)), signs_differ);
}

const struct node *node_modulo(struct graph *graph, const struct node *a, const struct node *b) {
    if (exact_log2(b) >= 0) return node_binary(graph, OP_AND, a, like(graph, b, constant_integer(b) - 1));
    const struct node *remainder = node_binary(graph, OP_REMAINDER, a, safe_divisor(graph, b));
    const struct node *result =
        node_select(graph, rounded_up(graph, remainder, b), node_binary(graph, OP_ADD, remainder, b), remainder);
    if (!is_float(a->type)) return result;
    const struct node *zero =
        node_select(graph, is_negative(graph, b), node_float(graph, a->type, -0.0), like(graph, a, 0));
    return node_select(graph, equals(graph, remainder, 0), zero, result);
}

// Python's rule: take the exact remainder off first, so that the quotient is all but whole.
static const struct node *floor_divide_floats(struct graph *graph, const struct node *a, const struct node *b) {
    const struct node *one = like(graph, a, 1), *ratio = node_binary(graph, OP_DIVIDE, a, b);
    const struct node *remainder = node_binary(graph, OP_REMAINDER, a, b);
    const struct node *near = node_binary(graph, OP_DIVIDE, node_binary(graph, OP_SUBTRACT, a, remainder), b);
    near = node_select(graph, rounded_up(graph, remainder, b), node_binary(graph, OP_SUBTRACT, near, one), near);
    const struct node *whole = node_unary(graph, OP_FLOOR, near);
    const struct node *fell_short =
        node_binary(graph, OP_LESS, node_float(graph, a->type, 0.5), node_binary(graph, OP_SUBTRACT, near, whole));
    whole = node_select(graph, fell_short, node_binary(graph, OP_ADD, whole, one), whole);
    whole =
        node_select(graph, equals(graph, near, 0), node_binary(graph, OP_MULTIPLY, ratio, like(graph, a, 0)), whole);
    return node_select(graph, equals(graph, b, 0), ratio, whole);
}

const struct node *node_floor_divide(struct graph *graph, const struct node *a, const struct node *b) {
    if (is_float(a->type)) return floor_divide_floats(graph, a, b);
    if (exact_log2(b) >= 0) return node_binary(graph, OP_SHIFT_RIGHT, a, like(graph, a, exact_log2(b)));
    const struct node *divisor = safe_divisor(graph, b), *quotient = node_binary(graph, OP_DIVIDE, a, divisor);
    if (integer_lowest(a->type)) {
        const struct node *went_up = rounded_up(graph, node_binary(graph, OP_REMAINDER, a, divisor), b);
        quotient = node_binary(graph, OP_SUBTRACT, quotient, node_cast(graph, a->type, went_up));
        quotient = node_select(graph, equals(graph, b, -1), node_unary(graph, OP_NEGATE, a), quotient);
    }
    return node_select(graph, equals(graph, b, 0), like(graph, a, 0), quotient);
}

const struct node *node_bit_shift(struct graph *graph, enum op op, const struct node *a, const struct node *count) {
    const struct node *last_bit = like(graph, count, 8 * (int64_t)gstep_type_size(a->type) - 1);
    const struct node *fits =
        node_binary(graph, OP_AND, node_binary(graph, OP_LESS_EQUAL, like(graph, count, 0), count),
                    node_binary(graph, OP_LESS_EQUAL, count, last_bit));
    const struct node *shifted =
        node_binary(graph, op, a, node_cast(graph, a->type, node_select(graph, fits, count, last_bit)));
    bool keeps_sign = op == OP_SHIFT_RIGHT && integer_lowest(a->type);
    return keeps_sign ? shifted : node_select(graph, fits, shifted, like(graph, a, 0));
}

const struct node *node_abs(struct graph *graph, const struct node *a) {
    if (is_float(a->type)) return node_unary(graph, OP_ABS, a);
    return integer_lowest(a->type) ? node_binary(graph, OP_MAXIMUM, a, node_unary(graph, OP_NEGATE, a)) : a;
}

const struct node *node_sign(struct graph *graph, const struct node *a) {
    const struct node *zero_or_nan = is_float(a->type) ? node_unary(graph, OP_ABS, a) : a;
    const struct node *not_positive = node_select(graph, is_negative(graph, a), like(graph, a, -1), zero_or_nan);
    return node_select(graph, node_binary(graph, OP_LESS, like(graph, a, 0), a), like(graph, a, 1), not_positive);
}
