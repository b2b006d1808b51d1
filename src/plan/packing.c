// A step on small whole numbers, for several cells at once: each half or byte of a u32 holds one, from a tile and from
// its twins.
//
// A *number* fits its part, and in a half it compares like the f16 with the same bits. Only a sum of bytes may be
// larger: they wrap, so it serves for further sums and a cast to u8. A *flag* fills its part with ones or zeros; a
// comparison of type u32 gives one.
#include "plan/chain.h"

#include "support/integers.h"

enum { LARGEST_HALF = 0x7BFF };

struct packer {
    struct graph *graph;
    int bits;
    int64_t ones, largest; // In one part.
};

struct packed {
    const struct node *node; // Null if the value cannot be packed.
    int64_t most;
    bool is_flag;
};

static const struct node *word_node(const struct packer *p, int64_t bits) {
    return node_integer(p->graph, GSTEP_U32, bits);
}

// The operation, with the same operand in every part.
static const struct node *with_each(const struct packer *p, enum op op, const struct node *node, int64_t each) {
    return node_binary(p->graph, op, node, word_node(p, each * (UINT32_MAX / p->ones)));
}

static const struct node *with(const struct packer *p, enum op op, const struct node *node, int64_t operand) {
    return node_binary(p->graph, op, node, word_node(p, operand));
}

static struct packed number(const struct packer *p, const struct node *node, int64_t most) {
    return (struct packed){most <= p->largest ? node : nullptr, most, false};
}

static struct packed flag(const struct node *node) { return (struct packed){node, 1, true}; }

static struct packed as_number(const struct packer *p, struct packed value) {
    return value.is_flag ? number(p, with_each(p, OP_AND, value.node, 1), 1) : value;
}

static const struct node *as_flag(const struct packer *p, struct packed value) {
    return value.is_flag ? value.node : with(p, OP_MULTIPLY, value.node, p->ones);
}

static struct packed compare(const struct packer *p, enum op op, struct packed a, struct packed b) {
    return flag(graph_add(p->graph, (struct node){.op = op, .type = GSTEP_U32, .args = {a.node, b.node}}));
}

static struct packed choose(const struct packer *p, struct packed condition, struct packed a, struct packed b) {
    const struct node *mask = as_flag(p, condition);
    const struct node *change = node_binary(p->graph, OP_AND, mask, node_binary(p->graph, OP_XOR, a.node, b.node));
    return number(p, node_binary(p->graph, OP_XOR, b.node, change), max_i64(a.most, b.most));
}

static int64_t most_of(gstep_type type) { return type == GSTEP_BOOL ? 1 : type == GSTEP_U8 ? UINT8_MAX : INT32_MAX; }

static struct packed pack_uniform(const struct packer *p, const struct node *node) {
    if (is_float(node->type)) return (struct packed){};
    int64_t most = is_constant(node) ? constant_integer(node) : most_of(node->type);
    if (node->op == OP_CONVERT) most = min_i64(most, most_of(node->args[0]->type));
    const struct node *widened =
        graph_add(p->graph, (struct node){.op = OP_CONVERT, .type = GSTEP_U32, .args = {node}});
    return number(p, most < 0 ? nullptr : with_each(p, OP_MULTIPLY, widened, 1), most);
}

static struct packed pack_test(const struct packer *p, const struct node *test) {
    const struct node *none = word_node(p, 0), *all = none;
    for (int part = 0; part < 32 / p->bits; part++) {
        struct node own = *test;
        own.twin = (unsigned char)(test->index == AXIS_X ? part : 0);
        const struct node *ones = word_node(p, p->ones << p->bits * part);
        all = node_binary(p->graph, OP_OR, all, node_select(p->graph, graph_add(p->graph, own), ones, none));
    }
    return flag(all);
}

static struct packed sum(const struct packer *p, struct packed a, struct packed b) {
    const struct node *node = node_binary(p->graph, OP_ADD, a.node, b.node);
    if (p->largest == p->ones) return (struct packed){node, min_i64(a.most + b.most, p->ones + 1), false};
    return number(p, node, a.most + b.most);
}

static struct packed pack_arithmetic(const struct packer *p, const struct node *node, struct packed a,
                                     struct packed b) {
    bool has_constant = node->args[1] && is_constant(node->args[1]);
    switch (node->op) {
    case OP_CONVERT:
        if (node->type == GSTEP_BOOL) break;
        return a.most > most_of(node->type) ? number(p, with_each(p, OP_AND, a.node, UINT8_MAX), UINT8_MAX) : a;
    case OP_ADD: return sum(p, a, b);
    case OP_MULTIPLY:
        if (!has_constant && !is_constant(node->args[0])) break;
        return number(p, with(p, OP_MULTIPLY, has_constant ? a.node : b.node, has_constant ? b.most : a.most),
                      a.most * b.most);
    case OP_SHIFT_RIGHT:
        if (!has_constant || b.most >= p->bits) break;
        return number(p, with_each(p, OP_AND, with(p, OP_SHIFT_RIGHT, a.node, b.most), p->ones >> b.most),
                      a.most >> b.most);
    case OP_AND: return number(p, node_binary(p->graph, OP_AND, a.node, b.node), min_i64(a.most, b.most));
    case OP_OR:
    case OP_XOR: return number(p, node_binary(p->graph, node->op, a.node, b.node), a.most + b.most);
    case OP_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL: return compare(p, node->op, a, b);
    case OP_MINIMUM: return choose(p, compare(p, OP_LESS, a, b), a, b);
    case OP_MAXIMUM: return choose(p, compare(p, OP_LESS, a, b), b, a);
    default: break;
    }
    return (struct packed){};
}

static struct packed pack_node(const struct packer *p, const struct node *node, const struct packed *args) {
    struct node word_sized = *node;
    EACH_ARG(arg, node) {
        bool is_wrapped = args[arg - node->args].most > p->largest;
        if (is_wrapped && node->op != OP_ADD && node->op != OP_CONVERT && node->op != OP_SHIFT)
            return (struct packed){};
    }
    word_sized.type = GSTEP_U32;
    if (node->op == OP_VERSION) word_sized.args[0] = as_number(p, args[0]).node;
    if (is_field_value(node)) return number(p, graph_add(p->graph, word_sized), most_of(node->type));
    if (node->op == OP_SHIFT)
        return (struct packed){node_shift(p->graph, args[0].node, node->offset), args[0].most, args[0].is_flag};
    if (node->op == OP_SELECT) return choose(p, args[0], as_number(p, args[1]), as_number(p, args[2]));
    if (node->type == GSTEP_BOOL && node->op == OP_NOT) return flag(node_unary(p->graph, OP_NOT, as_flag(p, args[0])));
    if (node->type == GSTEP_BOOL && (node->op == OP_AND || node->op == OP_OR || node->op == OP_XOR))
        return flag(node_binary(p->graph, node->op, as_flag(p, args[0]), as_flag(p, args[1])));
    // Sums of bytes are done in a wider type, so none of these wraps.
    return pack_arithmetic(p, node, as_number(p, args[0]), as_number(p, args[1]));
}

static bool is_leaf(const struct node *node, const void *context) {
    return is_same_in_every_cell(node, context) || op_is_coordinate(node->op);
}

bool pack_cells(struct graph *graph, int parts, const node_list *roots, struct map *rewritten) {
    const struct packer *p =
        &(struct packer){graph, 32 / parts, (1 << 32 / parts) - 1, parts == 2 ? LARGEST_HALF : UINT8_MAX};
    struct walk walk = {.arena = graph->arena, .is_leaf = is_leaf};
    EACH(root, *roots) walk_add(&walk, map_pointer(rewritten, *root));
    struct packed *values = NEW(graph->arena, struct packed, walk.order.count);
    for (int i = 0; i < walk.order.count && values; i++) {
        const struct node *node = walk.order.at[i];
        struct packed args[MOST_ARGS] = {};
        if (is_float(node->type) || node->op == OP_INDEX) return false;
        EACH_ARG(arg, node) {
            if (!is_leaf(node, nullptr)) args[arg - node->args] = values[walk_place(&walk, *arg)];
        }
        values[i] = !is_cellwise(node)           ? pack_uniform(p, node)
                    : op_is_coordinate(node->op) ? pack_test(p, node)
                                                 : pack_node(p, node, args);
        if (!values[i].node || graph_failed(graph)) return false;
    }
    EACH(root, *roots) {
        if (values)
            map_set_pointer(graph->arena, rewritten, *root,
                            values[walk_place(&walk, map_pointer(rewritten, *root))].node);
    }
    return values;
}
