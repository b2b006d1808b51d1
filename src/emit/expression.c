// Nodes as C expressions, on scalars or on a CPU's vectors.
#include "emit/emitter.h"

#include <math.h>

const char *scalar_type(struct emitter *e, gstep_type type) {
    e->uses_f64 |= type == GSTEP_F64;
    return type == GSTEP_BOOL ? "b8" : gstep_type_name(type);
}

static const char *type_text(struct emitter *e, gstep_type type, bool in_lanes) {
    return in_lanes && e->on_cpu ? FORMAT(e, "v%s", scalar_type(e, type)) : scalar_type(e, type);
}

const char *lane_type(struct emitter *e, gstep_type type) { return type_text(e, type, true); }

const char *mask_type(gstep_type type) {
    return type == GSTEP_BOOL ? "vb8" : type == GSTEP_U8 ? "vi8" : gstep_type_size(type) == 4 ? "vi32" : "vi64";
}

// Floats are written in hexadecimal from their bits, so neither rounding nor the locale can change them.
static const char *literal(struct emitter *e, gstep_type type, word value) {
    const char *name = scalar_type(e, type);
    if (!is_float(type)) {
        int64_t integer = word_integer(type, value);
        return integer == INT64_MIN ? "(-0x7FFFFFFFFFFFFFFFL - 1)" : FORMAT(e, "(%s)%lldL", name, (long long)integer);
    }
    double real = word_float(type, value);
    if (!isfinite(real)) return FORMAT(e, "%s_from_bits(0x%llxUL)", name, (unsigned long long)value.bits);
    int exponent = 0;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(real), &exponent), 53);
    for (exponent -= 53; digits && digits % 2 == 0; digits /= 2) exponent++;
    return FORMAT(e, "(%s0x%llxp%d%s)", signbit(real) ? "-" : "", (unsigned long long)digits, digits ? exponent : 0,
                  type == GSTEP_F32 ? "F" : "");
}

static const char *argument_text(struct emitter *e, const struct node *setting) {
    return FORMAT(e, "a[%d].as_%s", plan_setting_argument(e->plan, setting), scalar_type(e, setting->type));
}

const char *setting_text(struct emitter *e, const struct node *setting) {
    return is_constant(setting) ? literal(e, setting->type, setting->value) : argument_text(e, setting);
}

static bool is_negative_zero(const struct node *node) {
    double value = is_constant(node) && is_float(node->type) ? word_float(node->type, node->value) : 1;
    return value == 0 && signbit(value);
}

// $T is the result's type, $U the unsigned one and $S the mask of its width. Null for vectors means lane by lane.
struct spelling {
    const char *scalar, *vector;
};

#define BOTH(pattern) {pattern, pattern}

static const struct spelling any_type[OP_COUNT] = {
    [OP_VERSION] = BOTH("$a"),
    [OP_CONVERT] = {"($T)$a", "CONVERT($T, $a)"},
    [OP_SELECT] = {"$a ? $b : $c", "BLEND($T, $S, $a, $b, $c)"},
    [OP_LESS] = {"$a < $b", "MASK($a < $b)"},
    [OP_LESS_EQUAL] = {"$a <= $b", "MASK($a <= $b)"},
    [OP_EQUAL] = {"$a == $b", "MASK($a == $b)"},
    [OP_DIVIDE] = BOTH("$a / $b"),
    [OP_AND] = BOTH("$a & $b"),
    [OP_OR] = BOTH("$a | $b"),
    [OP_XOR] = BOTH("$a ^ $b"),
};

static const struct spelling floats[OP_COUNT] = {
    [OP_FMA] = {"MATH_$T(fma)($a, $b, $c)", "fma_$T($a, $b, $c)"},
    [OP_NEGATE] = BOTH("-$a"),
    [OP_ADD] = BOTH("$a + $b"),
    [OP_SUBTRACT] = BOTH("$a - $b"),
    [OP_MULTIPLY] = BOTH("$a * $b"),
    [OP_REMAINDER] = {"remainder_$T($a, $b)"},
    [OP_MINIMUM] = BOTH("minimum_$T($a, $b)"),
    [OP_MAXIMUM] = BOTH("maximum_$T($a, $b)"),
    [OP_ABS] = {"MATH_$T(fabs)($a)", "abs_$T($a)"},
    [OP_FLOOR] = {"MATH_$T(floor)($a)"},
    [OP_CEIL] = {"MATH_$T(ceil)($a)"},
    [OP_ROUND] = {"MATH_$T(rint)($a)"},
    [OP_SQRT] = {"MATH_$T(sqrt)($a)"},
};

static const struct spelling integers[OP_COUNT] = {
    [OP_NEGATE] = BOTH("($T)-($U)$a"),
    [OP_ADD] = BOTH("($T)(($U)$a + ($U)$b)"),
    [OP_SUBTRACT] = BOTH("($T)(($U)$a - ($U)$b)"),
    [OP_MULTIPLY] = BOTH("($T)(($U)$a * ($U)$b)"),
    [OP_REMAINDER] = BOTH("$a % $b"),
    [OP_MINIMUM] = {"$a < $b ? $a : $b", "PICK($T, $S, $a < $b, $a, $b)"},
    [OP_MAXIMUM] = {"$a > $b ? $a : $b", "PICK($T, $S, $a > $b, $a, $b)"},
    [OP_NOT] = BOTH("~$a"),
    [OP_SHIFT_LEFT] = BOTH("($T)(($U)$a << ($U)$b)"),
    [OP_SHIFT_RIGHT] = BOTH("$a >> $b"),
};

static struct spelling spell(enum op op, gstep_type type) {
    if (op == OP_POW || op == OP_ATAN2) return (struct spelling){"MATH_$T($name)($a, $b)", "BINARY_$T($name, $a, $b)"};
    if (op_is_maths(op)) return (struct spelling){"MATH_$T($name)($a)", "UNARY_$T($name, $a)"};
    if (op == OP_NOT && type == GSTEP_BOOL) return (struct spelling){"!$a", "~$a"};
    return any_type[op].scalar ? any_type[op] : is_float(type) ? floats[op] : integers[op];
}

const char *operation_text(struct emitter *e, struct operation operation) {
    bool in_lanes = operation.in_lanes && e->on_cpu;
    struct spelling spelling = spell(operation.op, operation.type);
    int bits = 8 * (int)gstep_type_size(operation.type);
    struct text text = new_text(e);
    FILL(&text, in_lanes ? spelling.vector : spelling.scalar, {"T", type_text(e, operation.type, in_lanes)},
         {"U", FORMAT(e, "%su%d", in_lanes ? "v" : "", bits)}, {"S", mask_type(operation.type)},
         {"name", op_function_name(operation.op)}, {"a", operation.operands[0]}, {"b", operation.operands[1]},
         {"c", operation.operands[2]});
    return text_string(&text);
}

const char *node_text(struct scope *scope, const struct node *node) {
    struct emitter *e = scope->emitter;
    const char *name = map_pointer(&scope->names, node);
    if (name) return name;
    // If it sees the constant, LLVM 15 takes `p < 0 ? -0.0 : p` for a maximum, and turns +0 into -0.
    if (is_negative_zero(node) && e->plan->target.family != FAMILY_CUDA) return argument_text(e, node);
    if (is_setting(node)) return setting_text(e, node);
    int at = map_number(&scope->route->words, node, scope->known_words);
    if (at < scope->known_words) return FORMAT(e, "s[%d%s].as_%s", at, scope->latch_index, scalar_type(e, node->type));
    if (node->op == OP_STEP) return "s[STATE_STEP].as_i64";
    return FORMAT(e, "s[%d].as_%s", node->op == OP_LOAD ? e->plan->variable_places[node->index] : 0,
                  scalar_type(e, node->type));
}

static bool is_vector(const struct scope *scope, const struct node *node) {
    return scope->emitter->on_cpu && node->vectorised;
}

const char *lanes_text(struct scope *scope, const struct node *node) {
    struct emitter *e = scope->emitter;
    const char *text = node_text(scope, node);
    return e->on_cpu && !node->vectorised ? FORMAT(e, "splat_%s(%s)", scalar_type(e, node->type), text) : text;
}

const char *read_text(struct emitter *e, const struct node *read, const char *lanes) {
    return e->on_cpu && !read->vectorised ? FORMAT(e, "PACK_%s(%s)[0]", scalar_type(e, read->type), lanes) : lanes;
}

static const char *coordinate_text(struct scope *scope, const struct node *node) {
    struct emitter *e = scope->emitter;
    int axis = node->index, offset = node->offset[axis];
    bool in_lanes = is_vector(scope, node);
    const char *index = node->twin ? FORMAT(e, "twin%d_x", node->twin) : FORMAT(e, "%c", "zyx"[axis]);
    if (offset) index = FORMAT(e, "(%s + %d)", index, offset);
    if (offset && e->plan->module->periodic[axis]) {
        index = FORMAT(e, "(index_t)fold(%s%s, SIZE(%d), RULE_PERIODIC, RULE_PERIODIC)", index,
                       in_lanes ? "[lane]" : "", axis);
        if (in_lanes) index = FORMAT(e, "LANEWISE(lane_index, %s)", index);
    }
    if (node->op == OP_INDEX) return operation_text(e, (struct operation){OP_CONVERT, node->type, in_lanes, {index}});
    const char *bound = FORMAT(e, "(index_t)%s", setting_text(e, node->args[0]));
    const char *test = operation_text(
        e, (struct operation){node->op == OP_AT ? OP_EQUAL : OP_LESS, GSTEP_BOOL, in_lanes, {index, bound}});
    return FORMAT(e, "HAS(edge, %d) ? %s : %s(%d)", axis, test, in_lanes ? "splat_b8" : "", node->usual);
}

// What quick.inc has for a GPU's cells, or null.
static const char *branchless_text(struct emitter *e, const struct node *node, const char *const *operands) {
    if (e->on_cpu || !is_cellwise(node)) return nullptr;
    bool is_quick = has_quick_form(&e->plan->target, node);
    if (is_quick && node->op == OP_FOLD)
        return FORMAT(e, "fold_quickly(%s, %s, %d, %d, carefully, fits)", operands[0], operands[1], node->rules[LOW],
                      node->rules[HIGH]);
    if (is_quick) return FORMAT(e, "divide_quickly(%s, %s, carefully, fits)", operands[0], operands[1]);
    if (is_slow_division(node))
        return FORMAT(e, "divide_%s(%s, %s)", scalar_type(e, node->type), operands[0], operands[1]);
    return node->op == OP_SQRT && node->type == GSTEP_F32 ? FORMAT(e, "root_f32(%s)", operands[0]) : nullptr;
}

// The node's value in one cell, from the operands' values in that cell.
static const char *cell_text(struct scope *scope, const struct node *node, struct operation operation) {
    struct emitter *e = scope->emitter;
    const char *const *operands = operation.operands, *type = scalar_type(e, node->type);
    const char *branchless = branchless_text(e, node, operands);
    if (branchless) return branchless;
    switch (node->op) {
    case OP_ELEMENT:
        return FORMAT(e, "SLOT(%s, %d)[%s%s]", type, route_slot(e->plan, scope->route, node->args[0]),
                      variable_of(e->plan->module, node->args[0])->kind == GSTEP_FIELD ? "(unsigned_index)" : "",
                      operands[1]);
    case OP_FOLD:
        return FORMAT(e, "fold(%s, %s, %d, %d)", operands[0], operands[1], node->rules[LOW], node->rules[HIGH]);
    case OP_DRAW:
        return FORMAT(e, "uniform_%s(philox(%s, %s, %s, %s, %d))", type, operands[0], operands[1], operands[2],
                      operands[3], node->index);
    default: return operation_text(e, operation);
    }
}

static const char *look_up_text(struct scope *scope, const struct node *element) {
    struct emitter *e = scope->emitter;
    struct graph *graph = &e->plan->graph;
    const struct variable *array = variable_of(e->plan->module, element->args[0]);
    const struct node *count = node_integer(graph, GSTEP_I64, 1);
    for (int axis = 0; axis < AXES; axis++)
        if (array->extents[axis] >= 0)
            count = node_binary(graph, OP_MULTIPLY, count, node_size(graph, array->extents[axis]));
    const char *type = scalar_type(e, element->type);
    return FORMAT(e, "LOOK_UP(%s, %s, SLOT(%s, %d), %s, %s)", type, mask_type(element->type), type,
                  route_slot(e->plan, scope->route, element->args[0]), setting_text(e, count),
                  lanes_text(scope, element->args[1]));
}

// Against a constant, one instruction will do. It keeps the other operand on a tie, which is wrong only for a maximum
// of -0 and +0, and adding +0 mends that.
static const char *bounded_text(struct scope *scope, const struct node *node) {
    bool is_first = is_constant(node->args[0]);
    const struct node *bound = node->args[!is_first];
    double value = is_constant(bound) ? word_float(bound->type, bound->value) : NAN;
    if (isnan(value) || is_negative_zero(bound)) return nullptr;
    return FORMAT(scope->emitter, "at_%s_%s(%s, %s)%s", node->op == OP_MINIMUM ? "most" : "least",
                  lane_type(scope->emitter, node->type), lanes_text(scope, bound),
                  lanes_text(scope, node->args[is_first]), node->op == OP_MAXIMUM && value == 0 ? " + 0.0F" : "");
}

// What vector_functions.inc has for a node that would otherwise be slower, or null.
static const char *whole_vector_text(struct scope *scope, const struct node *node) {
    const struct node *const *args = node->args;
    if ((node->op == OP_MINIMUM || node->op == OP_MAXIMUM) && is_float(node->type)) return bounded_text(scope, node);
    if (node->op == OP_FOLD)
        return FORMAT(scope->emitter, "fold_%s(%s, %s, %d, %d)", lane_type(scope->emitter, node->type),
                      lanes_text(scope, args[0]), node_text(scope, args[1]), node->rules[LOW], node->rules[HIGH]);
    if (node->op == OP_ELEMENT && args[1]->type == GSTEP_I32 && gstep_type_size(node->type) > 1)
        return look_up_text(scope, node);
    if (node->op != OP_DRAW) return nullptr;
    return FORMAT(scope->emitter, "DRAW_LANES(%s, %s, %s, %s, %s, %d)", lane_type(scope->emitter, node->type),
                  node_text(scope, args[0]), node_text(scope, args[1]), node_text(scope, args[2]),
                  lanes_text(scope, args[3]), node->index);
}

// The operations that must not carry from one cell of a packed value to the next; or null.
static const char *packed_text(struct scope *scope, const struct node *node) {
    static const char *const names[OP_COUNT] = {
        [OP_ADD] = "add", [OP_LESS] = "lt", [OP_LESS_EQUAL] = "le", [OP_EQUAL] = "eq"};
    if (!scope->twins || !names[node->op]) return nullptr;
    return FORMAT(scope->emitter, "%s_%s(%s, %s)", scope->twins > 1 ? "bytes" : "halves", names[node->op],
                  lanes_text(scope, node->args[0]), lanes_text(scope, node->args[1]));
}

static const char *computation_text(struct scope *scope, const struct node *node) {
    struct emitter *e = scope->emitter;
    if (op_is_coordinate(node->op)) return coordinate_text(scope, node);
    const char *whole = packed_text(scope, node);
    if (!whole && is_vector(scope, node)) whole = whole_vector_text(scope, node);
    if (whole) return whole;
    bool is_lanewise = is_vector(scope, node) && !spell(node->op, node->type).vector;
    struct operation operation = {node->op, node->type, is_vector(scope, node) && !is_lanewise, {}};
    EACH_ARG(arg, node) {
        if (node->op == OP_ELEMENT && arg == node->args) continue;
        const char *text = operation.in_lanes ? lanes_text(scope, *arg) : node_text(scope, *arg);
        operation.operands[arg - node->args] =
            is_lanewise && is_vector(scope, *arg) ? FORMAT(e, "%s[lane]", text) : text;
    }
    const char *text = cell_text(scope, node, operation);
    return is_lanewise
               ? FORMAT(e, "LANEWISE(%s, %s%s)", lane_type(e, node->type), node->type == GSTEP_BOOL ? "-" : "", text)
               : text;
}

static void emit_branch(struct scope *scope, const struct branch *branch, struct text *body) {
    if (branch)
        FILL(scope->out, "if ($test) {\n    $body\n}\n", {"test", branch_test_text(scope, branch)},
             {"body", text_string(body)});
    *body = new_text(scope->emitter);
}

void emit_nodes(struct scope *scope, const struct walk *walk, const struct roots *roots) {
    struct emitter *e = scope->emitter;
    struct branch **branches = roots && e->on_cpu ? find_branches(e->arena, walk, roots) : nullptr;
    const struct branch *open = nullptr;
    struct text skippable = new_text(e);
    for (int i = 0; i < walk->order.count; i++) {
        const struct node *node = walk->order.at[i];
        if (walk_stops_at(walk, node) || map_has(&scope->names, node)) continue;
        if (branches && branches[i] != open) emit_branch(scope, open, &skippable), open = branches[i];
        const char *name = FORMAT(e, "t%d", i), *value = computation_text(scope, node);
        text_line(scope->out, "%s%s %s = %s;", open ? "" : "const ", type_text(e, node->type, node->vectorised), name,
                  open ? "{0}" : value);
        if (open) text_line(&skippable, "%s = %s;", name, value);
        map_set_pointer(e->arena, &scope->names, node, name);
    }
    emit_branch(scope, open, &skippable);
}
