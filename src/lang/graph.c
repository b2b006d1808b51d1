#include "lang/graph.h"

#include "support/hash.h"
#include "support/integers.h"

#include <math.h>
#include <string.h>

constexpr int KEY_BYTES = offsetof(struct node, variation);
static_assert(KEY_BYTES == MOST_ARGS * sizeof(void *) + sizeof(word) + 8 * sizeof(int), "the key has no padding");

static const struct node stand_in = {.op = OP_CONSTANT, .type = GSTEP_I64, .value = {.bits = 1}};

const char *op_function_name(enum op op) {
    static const char *const names[OP_COUNT] = {
        [OP_FLOOR] = "floor", [OP_CEIL] = "ceil", [OP_ROUND] = "round", [OP_SQRT] = "sqrt", [OP_POW] = "pow",
        [OP_ATAN2] = "atan2", [OP_EXP] = "exp",   [OP_EXPM1] = "expm1", [OP_LOG] = "log",   [OP_LOG1P] = "log1p",
        [OP_SIN] = "sin",     [OP_COS] = "cos",   [OP_TAN] = "tan",     [OP_ASIN] = "asin", [OP_ACOS] = "acos",
        [OP_ATAN] = "atan",   [OP_SINH] = "sinh", [OP_COSH] = "cosh",   [OP_TANH] = "tanh", [OP_ERF] = "erf",
    };
    return names[op];
}

static const struct node **probe(const struct graph *graph, const struct node *node) {
    size_t mask = (size_t)graph->capacity - 1, at = XXH3_64bits(node, KEY_BYTES) & mask;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the key has no padding.
    while (graph->table[at] && memcmp(graph->table[at], node, KEY_BYTES) != 0) at = (at + 1) & mask;
    return &graph->table[at];
}

static bool make_room(struct graph *graph) {
    if (graph->count >= graph->limit) graph->full = true;
    if (2 * graph->count < graph->capacity) return !graph->full;
    struct graph grown = *graph;
    grown.capacity = graph->capacity ? 2 * graph->capacity : 128;
    grown.table = NEW(graph->arena, const struct node *, grown.capacity);
    if (!grown.table) return false;
    for (int i = 0; i < graph->capacity; i++)
        if (graph->table[i]) *probe(&grown, graph->table[i]) = graph->table[i];
    *graph = grown;
    return !graph->full;
}

static const struct node *intern(struct graph *graph, const struct node *node) {
    int id = 0;
    for (const struct graph *holder = graph; holder; holder = holder->parent) {
        const struct node *found = holder->count ? *probe(holder, node) : nullptr;
        if (found) return found;
        id += holder->count;
    }
    struct node *copy = make_room(graph) ? NEW(graph->arena, struct node, 1) : nullptr;
    if (!copy) return &stand_in;
    *copy = *node;
    copy->id = id;
    graph->count++;
    return *probe(graph, node) = copy;
}

static enum variation own_variation(const struct node *node) {
    switch (node->op) {
    case OP_PARAMETER:
    case OP_SIZE:
    case OP_SEED: return VARIES_BY_RUN;
    case OP_STEP:
    case OP_ELEMENT: return VARIES_BY_STEP;
    case OP_LOAD: return node->variation;
    case OP_REDUCE: return node->reduced == ALL_AXES ? VARIES_BY_STEP : VARIES_BY_CELL;
    default: return node->op == OP_VERSION || op_is_coordinate(node->op) ? VARIES_BY_CELL : VARIES_NEVER;
    }
}

static void derive(struct node *node) {
    bool is_state = node->op == OP_LOAD || node->op == OP_VERSION || node->op == OP_REDUCE;
    node->variation = own_variation(node);
    node->axes = (unsigned char)(op_is_coordinate(node->op) ? 1 << node->index : 0);
    if (is_state) {
        node->axes = is_cellwise(node) ? ALL_AXES & ~node->reduced : 0;
        node->vectorised = node->axes >> AXIS_X;
        return;
    }
    node->segment = 0;
    node->vectorised = node->axes >> AXIS_X;
    EACH_ARG(arg, node) {
        node->segment = max_int(node->segment, (*arg)->segment);
        if (node->op == OP_ELEMENT && arg == node->args) continue;
        if ((*arg)->variation > node->variation) node->variation = (*arg)->variation;
        node->axes |= (*arg)->axes;
        node->vectorised |= (*arg)->vectorised;
    }
    // Vector and scalar maths routines round differently, so every cell must go through the same one.
    if (node->op == OP_SHIFT || op_is_maths(node->op)) node->vectorised = is_cellwise(node);
}

static bool equals_integer(const struct node *node, int64_t value) {
    return is_constant(node) && !is_float(node->type) && constant_integer(node) == value;
}

// An argument that the node always equals, if there is one.
static const struct node *simplify(const struct node *node) {
    const struct node *a = node->args[0], *b = node->args[1];
    switch (node->op) {
    case OP_SELECT: return is_constant(a) ? node->args[a->value.as_b8 ? 1 : 2] : nullptr;
    case OP_NOT: return a->op == OP_NOT ? a->args[0] : nullptr;
    case OP_ADD:
    case OP_OR: return equals_integer(a, 0) ? b : equals_integer(b, 0) ? a : nullptr;
    case OP_AND:
        if (node->type != GSTEP_BOOL) return nullptr;
        return equals_integer(a, 1) ? b : equals_integer(b, 1) ? a : nullptr;
    case OP_MULTIPLY: return equals_integer(a, 1) ? b : equals_integer(b, 1) ? a : nullptr;
    case OP_SUBTRACT: return equals_integer(b, 0) ? a : nullptr;
    default: return nullptr;
    }
}

const struct node *graph_add(struct graph *graph, struct node node) {
    if (graph_failed(graph)) return &stand_in;
    derive(&node);
    if (op_is_pure(node.op) && node.variation == VARIES_NEVER) {
        word arguments[MOST_ARGS] = {};
        EACH_ARG(arg, &node) arguments[arg - node.args] = (*arg)->value;
        node = (struct node){.op = OP_CONSTANT, .type = node.type, .value = evaluate_operation(&node, arguments)};
    }
    const struct node *simpler = simplify(&node);
    return simpler ? simpler : intern(graph, &node);
}

const struct node *node_integer(struct graph *graph, gstep_type type, int64_t value) {
    return graph_add(graph, (struct node){.op = OP_CONSTANT, .type = type, .value = word_from_integer(type, value)});
}

const struct node *node_float(struct graph *graph, gstep_type type, double value) {
    return graph_add(graph, (struct node){.op = OP_CONSTANT, .type = type, .value = word_from_float(type, value)});
}

const struct node *node_size(struct graph *graph, int extent) {
    return graph_add(graph, (struct node){.op = OP_SIZE, .type = GSTEP_I64, .index = extent});
}

const struct node *node_unary(struct graph *graph, enum op op, const struct node *a) {
    return graph_add(graph, (struct node){.op = op, .type = a->type, .args = {a}});
}

const struct node *node_binary(struct graph *graph, enum op op, const struct node *a, const struct node *b) {
    bool compares = op == OP_LESS || op == OP_LESS_EQUAL || op == OP_EQUAL;
    return graph_add(graph, (struct node){.op = op, .type = compares ? GSTEP_BOOL : a->type, .args = {a, b}});
}

const struct node *node_select(struct graph *graph, const struct node *condition, const struct node *a,
                               const struct node *b) {
    return graph_add(graph, (struct node){.op = OP_SELECT, .type = a->type, .args = {condition, a, b}});
}

const struct node *node_shift(struct graph *graph, const struct node *a, const int offset[AXES]) {
    if (!is_cellwise(a)) return a;
    if (op_is_coordinate(a->op)) {
        struct node moved = *a;
        moved.offset[a->index] += offset[a->index];
        return graph_add(graph, moved);
    }
    struct node shift = a->op == OP_SHIFT ? *a : (struct node){.op = OP_SHIFT, .type = a->type, .args = {a}};
    bool moves = false;
    for (int axis = 0; axis < AXES; axis++) {
        shift.offset[axis] += offset[axis];
        moves |= shift.offset[axis] != 0;
    }
    return moves ? graph_add(graph, shift) : shift.args[0];
}

const struct node *node_below(struct graph *graph, int axis, const struct node *bound, bool usual) {
    return graph_add(graph,
                     (struct node){.op = OP_BELOW, .type = GSTEP_BOOL, .index = axis, .args = {bound}, .usual = usual});
}

const struct node *node_at(struct graph *graph, int axis, const struct node *place) {
    return graph_add(graph, (struct node){.op = OP_AT, .type = GSTEP_BOOL, .index = axis, .args = {place}});
}

word identity_of(enum op op, gstep_type type) {
    if (op == OP_ADD || op == OP_OR || op == OP_AND) return word_from_integer(type, op == OP_AND);
    if (is_float(type)) return word_from_float(type, op == OP_MINIMUM ? INFINITY : -INFINITY);
    return word_from_integer(type, op == OP_MINIMUM ? integer_highest(type) : integer_lowest(type));
}

const struct node *node_identity(struct graph *graph, enum op op, gstep_type type) {
    return graph_add(graph, (struct node){.op = OP_CONSTANT, .type = type, .value = identity_of(op, type)});
}

const struct node *node_substitute(struct graph *graph, const struct node *node, const struct map *replacements) {
    struct node changed = *node;
    bool differs = false;
    EACH_ARG(arg, node) {
        const struct node *replacement = map_pointer(replacements, *arg);
        if (replacement) changed.args[arg - node->args] = replacement;
        differs |= replacement && replacement != *arg;
    }
    if (!differs) return node;
    return node->op == OP_SHIFT ? node_shift(graph, changed.args[0], node->offset) : graph_add(graph, changed);
}

bool is_same_in_every_cell(const struct node *node, const void *) { return !is_cellwise(node); }

bool is_same_all_run(const struct node *node, const void *) { return is_setting(node); }

static const struct node *first_unlisted_arg(const struct walk *walk, const struct node *node) {
    if (walk_stops_at(walk, node)) return nullptr;
    EACH_ARG(arg, node)
        if (!map_has(&walk->places, *arg)) return *arg;
    return nullptr;
}

void walk_add(struct walk *walk, const struct node *root) {
    if (map_has(&walk->places, root)) return;
    PUSH(walk->arena, walk->pending, root);
    while (walk->pending.count && !walk->arena->failed) {
        const struct node *node = walk->pending.at[walk->pending.count - 1], *next = first_unlisted_arg(walk, node);
        if (next) {
            PUSH(walk->arena, walk->pending, next);
            continue;
        }
        walk->pending.count--;
        if (PUSH(walk->arena, walk->order, node))
            map_set_number(walk->arena, &walk->places, node, walk->order.count - 1);
    }
}

void reach_include(struct reach *reach, const struct reach *other, const int offset[AXES]) {
    for (int axis = 0; axis < AXES; axis++) {
        int64_t low = other->low[axis] + offset[axis], high = other->high[axis] + offset[axis];
        reach->low[axis] = reach->reached ? min_i64(reach->low[axis], low) : low;
        reach->high[axis] = reach->reached ? max_i64(reach->high[axis], high) : high;
    }
    reach->reached = true;
}
