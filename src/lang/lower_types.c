// The number rules: promotion, conversion, and the operators on values.
#include "lang/lowering.h"

#include <math.h>
#include <string.h>

static const char *type_name(struct value value) {
    if (!value.plain || value.node->type == GSTEP_BOOL) return gstep_type_name(value.node->type);
    return is_float(value.node->type) ? "a float" : "an integer";
}

bool find_type(const struct name *name, gstep_type *type) {
    for (*type = GSTEP_REAL; gstep_type_name(*type); ++*type)
        if (strcmp(name->text, gstep_type_name(*type)) == 0) return true;
    return false;
}

static bool constant_fits(const struct node *node, gstep_type type) {
    if (type == GSTEP_F32 && node->type == GSTEP_F64)
        return isfinite((float)node->value.as_f64) || !isfinite(node->value.as_f64);
    return is_float(type) ||
           (constant_integer(node) >= integer_lowest(type) && constant_integer(node) <= integer_highest(type));
}

static const struct node *convert(struct lowering *l, const struct syntax *where, struct value value, gstep_type type) {
    if (value.plain && is_constant(value.node) && !constant_fits(value.node, type))
        lowering_fail(l, where, "a constant here does not fit in %s\nUse a wider type, or cast it with `%s(...)`.",
                      gstep_type_name(type), gstep_type_name(type));
    return node_cast(l->graph, type, value.node);
}

const struct node *convert_for_target(struct lowering *l, const struct syntax *where, struct value value,
                                      gstep_type type) {
    value = require_number(l, where, value);
    gstep_type from = value.node->type;
    bool narrows = is_float(from) || (!value.plain && gstep_type_size(from) > gstep_type_size(type));
    if (type == GSTEP_BOOL ? from != GSTEP_BOOL : !is_float(type) && narrows)
        value = lowering_fail(l, where, "%s does not convert to %s by itself\nCast it with `%s(...)`.",
                              type_name(value), gstep_type_name(type), gstep_type_name(type));
    return convert(l, where, value, type);
}

static gstep_type wider(gstep_type a, gstep_type b) {
    if ((a == GSTEP_I32 && b == GSTEP_U32) || (a == GSTEP_U32 && b == GSTEP_I32)) return GSTEP_I64;
    return a > b ? a : b; // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange): it is one of the two.
}

void unify(struct lowering *l, const struct syntax *where, struct value *a, struct value *b) {
    gstep_type type = wider(a->node->type, b->node->type);
    bool plain = a->plain && b->plain;
    if (a->plain != b->plain) {
        gstep_type typed = (a->plain ? b : a)->node->type, free = (a->plain ? a : b)->node->type;
        plain = is_float(free) && !is_float(typed);
        type = plain ? GSTEP_F64 : typed == GSTEP_BOOL && free != GSTEP_BOOL ? GSTEP_I32 : typed;
    }
    for (struct value *value = a; value; value = value == a ? b : nullptr) {
        if (value->node->type != type) *value = typed_value(convert(l, where, *value, type));
        value->plain = plain;
    }
}

struct value as_arithmetic(struct lowering *l, struct value value) {
    if (gstep_type_size(value.node->type) > 1) return value;
    return (struct value){.node = node_cast(l->graph, value.plain ? GSTEP_I64 : GSTEP_I32, value.node),
                          .plain = value.plain};
}

struct value as_float(struct lowering *l, struct value value) {
    return is_float(value.node->type) ? value : plain_value(node_cast(l->graph, GSTEP_F64, value.node));
}

static struct value fail_operand(struct lowering *l, const struct syntax *where, enum token_kind op,
                                 struct value found) {
    if (op == TOKEN_NOT || op == TOKEN_AND || op == TOKEN_OR)
        return lowering_fail(l, where, "`%s` needs a bool, not %s\nCompare the value, as in `a != 0`.",
                             token_spelling(op), type_name(found));
    return lowering_fail(l, where, "`%s` needs integers, not %s\nCast the value, as in `i32(a)`.",
                         op == TOKEN_CARET ? "xor" : token_spelling(op), type_name(found));
}

struct value apply_unary(struct lowering *l, const struct syntax *where, enum token_kind op, struct value a) {
    bool is_bool = a.node->type == GSTEP_BOOL, inverts = op == TOKEN_NOT || op == TOKEN_TILDE;
    if (op == TOKEN_NOT ? !is_bool : inverts && is_float(a.node->type)) return fail_operand(l, where, op, a);
    if (!inverts || !is_bool) a = as_arithmetic(l, a);
    const struct node *node = op == TOKEN_PLUS ? a.node : node_unary(l->graph, inverts ? OP_NOT : OP_NEGATE, a.node);
    return (struct value){.node = node, .plain = a.plain};
}

static const struct node *add_or_subtract(struct lowering *l, enum op op, struct value a, struct value b) {
    if (l->strict || !a.factors[0] == !b.factors[0]) return node_binary(l->graph, op, a.node, b.node);
    struct value product = a.factors[0] ? a : b;
    struct node fused = {.op = OP_FMA,
                         .type = a.node->type,
                         .args = {product.factors[0], product.factors[1], a.factors[0] ? b.node : a.node}};
    if (op == OP_SUBTRACT) {
        int negated = a.factors[0] ? 2 : fused.args[1]->variation < fused.args[0]->variation;
        fused.args[negated] = node_unary(l->graph, OP_NEGATE, fused.args[negated]);
    }
    return graph_add(l->graph, fused);
}

static struct value power(struct lowering *l, const struct syntax *where, struct value base, struct value exponent) {
    if (!is_constant(exponent.node) || is_float(exponent.node->type) || constant_integer(exponent.node) < 0) {
        unify(l, where, &base, &exponent);
        base = as_float(l, base);
        return (struct value){.node = node_binary(l->graph, OP_POW, base.node, as_float(l, exponent).node),
                              .plain = base.plain};
    }
    uint64_t bits = (uint64_t)constant_integer(exponent.node);
    unify(l, where, &base, &exponent);
    const struct node *result = bits ? base.node : node_integer(l->graph, base.node->type, 1);
    for (int bit = bits ? 62 - __builtin_clzll(bits) : -1; bit >= 0; bit--) {
        result = node_binary(l->graph, OP_MULTIPLY, result, result);
        if (bits >> bit & 1) result = node_binary(l->graph, OP_MULTIPLY, result, base.node);
    }
    return (struct value){.node = result, .plain = base.plain};
}

static struct value bit_operation(struct lowering *l, const struct syntax *where, enum token_kind op, struct value a,
                                  struct value b) {
    bool shifts = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
    if (op == TOKEN_AND || op == TOKEN_OR) {
        if (a.node->type != GSTEP_BOOL || b.node->type != GSTEP_BOOL)
            return fail_operand(l, where, op, a.node->type != GSTEP_BOOL ? a : b);
    } else if (is_float(a.node->type) || is_float(b.node->type)) {
        return fail_operand(l, where, op, is_float(a.node->type) ? a : b);
    }
    if (shifts || a.node->type != GSTEP_BOOL || b.node->type != GSTEP_BOOL)
        a = as_arithmetic(l, a), b = as_arithmetic(l, b);
    // A plain count keeps its own value, so that a negative or huge one is outside the width and not wrapped into it.
    if (!shifts || !b.plain) unify(l, where, &a, &b);
    enum op bitwise = op == TOKEN_CARET ? OP_XOR : op == TOKEN_BAR || op == TOKEN_OR ? OP_OR : OP_AND;
    const struct node *node =
        shifts ? node_bit_shift(l->graph, op == TOKEN_SHIFT_LEFT ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, a.node, b.node)
               : node_binary(l->graph, bitwise, a.node, b.node);
    return (struct value){.node = node, .plain = a.plain};
}

static const struct node *operate(struct lowering *l, enum token_kind op, struct value a, struct value b) {
    struct graph *graph = l->graph;
    switch (op) {
    case TOKEN_PLUS: return add_or_subtract(l, OP_ADD, a, b);
    case TOKEN_MINUS: return add_or_subtract(l, OP_SUBTRACT, a, b);
    case TOKEN_STAR: return node_binary(graph, OP_MULTIPLY, a.node, b.node);
    case TOKEN_SLASH: return node_binary(graph, OP_DIVIDE, a.node, b.node);
    case TOKEN_DOUBLE_SLASH: return node_floor_divide(graph, a.node, b.node);
    case TOKEN_PERCENT: return node_modulo(graph, a.node, b.node);
    case TOKEN_LESS: return node_binary(graph, OP_LESS, a.node, b.node);
    case TOKEN_LESS_EQUAL: return node_binary(graph, OP_LESS_EQUAL, a.node, b.node);
    case TOKEN_GREATER: return node_binary(graph, OP_LESS, b.node, a.node);
    case TOKEN_GREATER_EQUAL: return node_binary(graph, OP_LESS_EQUAL, b.node, a.node);
    case TOKEN_EQUAL: return node_binary(graph, OP_EQUAL, a.node, b.node);
    default: return node_unary(graph, OP_NOT, node_binary(graph, OP_EQUAL, a.node, b.node));
    }
}

struct value apply_binary(struct lowering *l, const struct syntax *where, enum token_kind op, struct value a,
                          struct value b) {
    a = require_number(l, where, a), b = require_number(l, where, b);
    if (op == TOKEN_AND || op == TOKEN_OR || (op >= TOKEN_AMPERSAND && op <= TOKEN_SHIFT_RIGHT))
        return bit_operation(l, where, op, a, b);
    a = as_arithmetic(l, a), b = as_arithmetic(l, b);
    if (op == TOKEN_POWER) return power(l, where, a, b);
    if (op == TOKEN_SLASH && !is_float(a.node->type) && !is_float(b.node->type)) a = as_float(l, a);
    unify(l, where, &a, &b);
    struct value result = {.node = operate(l, op, a, b), .plain = a.plain};
    if (op == TOKEN_STAR && !result.plain && is_float(a.node->type))
        result.factors[0] = a.node, result.factors[1] = b.node;
    return result;
}

struct value apply_select(struct lowering *l, const struct syntax *where, const struct node *condition, struct value a,
                          struct value b) {
    a = require_number(l, where, a), b = require_number(l, where, b);
    unify(l, where, &a, &b);
    return (struct value){.node = node_select(l->graph, condition, a.node, b.node), .plain = a.plain};
}

struct value apply_extreme(struct lowering *l, const struct syntax *where, enum op op, struct value a, struct value b) {
    a = require_number(l, where, a), b = require_number(l, where, b);
    unify(l, where, &a, &b);
    if (a.node->type == GSTEP_BOOL) op = op == OP_MINIMUM ? OP_AND : OP_OR;
    return (struct value){.node = node_binary(l->graph, op, a.node, b.node), .plain = a.plain};
}
