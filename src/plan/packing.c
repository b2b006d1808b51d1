// A step on small whole numbers, for two cells at once: each half of a u32 holds one, from a tile and from its twin.
//
// A *number* is small enough that no carry crosses between the halves, and that it compares like the f16 with the same
// bits. A *flag* fills its half with ones or zeros; a comparison of type u32 gives one.
#include "plan/chain.h"

#include "support/integers.h"

enum { LARGEST = 0x7BFF, HALF = 0xFFFF, TOP_BIT = 15 };

struct pair {
    const struct node *node; // NULL if the value cannot be packed.
    int64_t most;
    bool is_flag;
};

static const struct node *word_node(struct graph *graph, int64_t bits) { return node_integer(graph, GSTEP_U32, bits); }

// The operation, with the same operand in both halves.
static const struct node *with_both(struct graph *graph, enum op op, const struct node *node, int64_t half) {
    return node_binary(graph, op, node, word_node(graph, half * 0x10001));
}

static const struct node *with(struct graph *graph, enum op op, const struct node *node, int64_t operand) {
    return node_binary(graph, op, node, word_node(graph, operand));
}

static struct pair number(const struct node *node, int64_t most) {
    return (struct pair){most <= LARGEST ? node : NULL, most, false};
}

static struct pair flag(const struct node *node) { return (struct pair){node, 1, true}; }

static struct pair as_number(struct graph *graph, struct pair pair) {
    return pair.is_flag ? number(with_both(graph, OP_AND, pair.node, 1), 1) : pair;
}

static const struct node *as_flag(struct graph *graph, struct pair pair) {
    return pair.is_flag ? pair.node : with(graph, OP_MULTIPLY, pair.node, HALF);
}

static struct pair compare(struct graph *graph, enum op op, struct pair a, struct pair b) {
    return flag(graph_add(graph, (struct node){.op = op, .type = GSTEP_U32, .args = {a.node, b.node}}));
}

static struct pair choose(struct graph *graph, struct pair condition, struct pair a, struct pair b) {
    const struct node *mask = as_flag(graph, condition);
    const struct node *change = node_binary(graph, OP_AND, mask, node_binary(graph, OP_XOR, a.node, b.node));
    return number(node_binary(graph, OP_XOR, b.node, change), max_i64(a.most, b.most));
}

static int64_t most_of(gstep_type type) { return type == GSTEP_BOOL ? 1 : type == GSTEP_U8 ? UINT8_MAX : INT32_MAX; }

static struct pair pack_uniform(struct graph *graph, const struct node *node) {
    if (is_float(node->type)) return (struct pair){0};
    int64_t most = is_constant(node) ? constant_integer(node) : most_of(node->type);
    if (node->op == OP_CONVERT) most = min_i64(most, most_of(node->args[0]->type));
    const struct node *widened = graph_add(graph, (struct node){.op = OP_CONVERT, .type = GSTEP_U32, .args = {node}});
    return number(most < 0 ? NULL : with_both(graph, OP_MULTIPLY, widened, 1), most);
}

static struct pair pack_test(struct graph *graph, const struct node *test) {
    struct node twin = *test;
    twin.of_twin = test->index == AXIS_X;
    const struct node *none = word_node(graph, 0);
    return flag(node_binary(graph, OP_OR, node_select(graph, test, word_node(graph, HALF), none),
                            node_select(graph, graph_add(graph, twin), word_node(graph, (int64_t)HALF << 16), none)));
}

static struct pair pack_arithmetic(struct graph *graph, const struct node *node, struct pair a, struct pair b) {
    bool has_constant = node->args[1] && is_constant(node->args[1]);
    switch (node->op) {
    case OP_CONVERT:
        if (node->type == GSTEP_BOOL) break;
        return a.most > most_of(node->type) ? number(with_both(graph, OP_AND, a.node, UINT8_MAX), UINT8_MAX) : a;
    case OP_ADD: return number(node_binary(graph, OP_ADD, a.node, b.node), a.most + b.most);
    case OP_MULTIPLY:
        if (!has_constant && !is_constant(node->args[0])) break;
        return number(with(graph, OP_MULTIPLY, has_constant ? a.node : b.node, has_constant ? b.most : a.most),
                      a.most * b.most);
    case OP_SHIFT_RIGHT:
        if (!has_constant || b.most > TOP_BIT) break;
        return number(with_both(graph, OP_AND, with(graph, OP_SHIFT_RIGHT, a.node, b.most), HALF >> b.most),
                      a.most >> b.most);
    case OP_AND: return number(node_binary(graph, OP_AND, a.node, b.node), min_i64(a.most, b.most));
    case OP_OR:
    case OP_XOR: return number(node_binary(graph, node->op, a.node, b.node), a.most + b.most);
    case OP_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL: return compare(graph, node->op, a, b);
    case OP_MINIMUM: return choose(graph, compare(graph, OP_LESS, a, b), a, b);
    case OP_MAXIMUM: return choose(graph, compare(graph, OP_LESS, a, b), b, a);
    default: break;
    }
    return (struct pair){0};
}

static struct pair pack_node(struct graph *graph, const struct node *node, const struct pair *args) {
    struct node word_sized = *node;
    word_sized.type = GSTEP_U32;
    if (node->op == OP_VERSION) word_sized.args[0] = as_number(graph, args[0]).node;
    if (is_field_value(node)) return number(graph_add(graph, word_sized), most_of(node->type));
    if (node->op == OP_SHIFT)
        return (struct pair){node_shift(graph, args[0].node, node->offset), args[0].most, args[0].is_flag};
    if (node->op == OP_SELECT) return choose(graph, args[0], as_number(graph, args[1]), as_number(graph, args[2]));
    if (node->type == GSTEP_BOOL && node->op == OP_NOT) return flag(node_unary(graph, OP_NOT, as_flag(graph, args[0])));
    if (node->type == GSTEP_BOOL && (node->op == OP_AND || node->op == OP_OR || node->op == OP_XOR))
        return flag(node_binary(graph, node->op, as_flag(graph, args[0]), as_flag(graph, args[1])));
    // Sums of bytes are done in a wider type, so none of these wraps.
    return pack_arithmetic(graph, node, as_number(graph, args[0]), as_number(graph, args[1]));
}

static bool is_leaf(const struct node *node, const void *context) {
    return is_same_in_every_cell(node, context) || op_is_coordinate(node->op);
}

bool pack_cells(struct graph *graph, const node_list *roots, struct map *rewritten) {
    struct walk walk = {.arena = graph->arena, .is_leaf = is_leaf};
    EACH(root, *roots) walk_add(&walk, map_pointer(rewritten, *root));
    struct pair *pairs = NEW(graph->arena, struct pair, walk.order.count);
    for (int i = 0; i < walk.order.count && pairs; i++) {
        const struct node *node = walk.order.at[i];
        struct pair args[MOST_ARGS] = {0};
        if (is_float(node->type) || node->op == OP_INDEX) return false;
        EACH_ARG(arg, node) {
            if (!is_leaf(node, NULL)) args[arg - node->args] = pairs[walk_place(&walk, *arg)];
        }
        pairs[i] = !is_cellwise(node)           ? pack_uniform(graph, node)
                   : op_is_coordinate(node->op) ? pack_test(graph, node)
                                                : pack_node(graph, node, args);
        if (!pairs[i].node || graph_failed(graph)) return false;
    }
    EACH(root, *roots) {
        if (pairs)
            map_set_pointer(graph->arena, rewritten, *root,
                            pairs[walk_place(&walk, map_pointer(rewritten, *root))].node);
    }
    return pairs;
}
