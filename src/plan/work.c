// What single operations cost, and which have a quicker form.
#include "plan/chain.h"

#include <math.h>

bool is_slow_division(const struct node *node) {
    const struct node *divisor = node->args[1];
    if (node->op != OP_DIVIDE || !is_float(node->type)) return false;
    return !is_constant(divisor) || fabs(frexp(word_float(divisor->type, divisor->value), &(int){})) != 0.5;
}

// One that does more than clamp.
static bool is_far_fold(const struct node *node) {
    const int far_rules = 1 << RULE_PERIODIC | 1 << RULE_SYMMETRIC | 1 << RULE_REFLECT;
    return node->op == OP_FOLD && (1 << node->rules[LOW] | 1 << node->rules[HIGH]) & far_rules;
}

bool has_quick_form(const struct target *target, const struct node *node) {
    if (target->family != FAMILY_CUDA || !is_cellwise(node)) return false;
    return is_far_fold(node) || (is_slow_division(node) && node->type == GSTEP_F64 && !is_cellwise(node->args[1]));
}

bool may_be_redone(const struct target *target, const struct walk *body) {
    EACH(node, body->order) {
        if (!walk_stops_at(body, *node) && has_quick_form(target, *node)) return true;
    }
    return false;
}

int node_work(const struct node *node) {
    int width = gstep_type_size(node->type) == 8 ? 2 : 1;
    switch (node->op) {
    case OP_LOAD:
    case OP_VERSION:
    case OP_SHIFT:
    case OP_NOT: return 0;
    case OP_NEGATE:
    case OP_ABS: return !is_float(node->type);
    case OP_DIVIDE: return is_float(node->type) && !is_slow_division(node) ? width : 8 * width;
    case OP_SQRT: return 8 * width;
    case OP_ELEMENT: return 8;
    case OP_FOLD: return is_far_fold(node) ? 8 : 2;
    case OP_REMAINDER: return 16 * width;
    case OP_DRAW: return 60;
    default: return op_is_maths(node->op) ? 20 * width : width;
    }
}
