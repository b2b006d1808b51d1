// Arithmetic on indices is i64 in the language. Where the grid's sizes show that it fits, it is done in i32, which
// takes half the room in a vector and half the instructions on a GPU.
#include "plan/planner.h"

#include <math.h>

struct range {
    double low, high;
};

struct facts {
    struct range range;
    const struct node *narrow;  // The same value as an i32, if it is an i64 that can be had so.
    const struct node *rounded; // An f64 as an f32, if it can be had with no f64 in any lane.
};

struct narrower {
    struct graph *graph;
    const int64_t *extents;
    struct walk walk;
    struct facts *facts;
    struct map rewritten;
};

static const struct facts *facts_of(const struct narrower *n, const struct node *node) {
    return &n->facts[walk_place(&n->walk, node)];
}

static struct range hull(struct range a, struct range b) {
    return (struct range){fmin(a.low, b.low), fmax(a.high, b.high)};
}
static struct range between(double a, double b) { return (struct range){fmin(a, b), fmax(a, b)}; }

// As if nothing wrapped.
static struct range exact_range(const struct narrower *n, const struct node *node) {
    struct range args[MOST_ARGS] = {}, any = {-INFINITY, INFINITY};
    EACH_ARG(arg, node) args[arg - node->args] = facts_of(n, *arg)->range;
    struct range a = args[0], b = args[1];
    double size = fmax(-a.low, a.high);
    switch (node->op) {
    case OP_CONSTANT: return between((double)constant_integer(node), (double)constant_integer(node));
    case OP_SIZE: return between((double)n->extents[node->index], (double)n->extents[node->index]);
    case OP_INDEX: return (struct range){-2.0 * MOST_REACH, (double)n->extents[node->index] + 2.0 * MOST_REACH};
    case OP_FOLD: return (struct range){0, b.high};
    case OP_SHIFT:
    case OP_CONVERT: return a;
    case OP_SELECT: return hull(b, args[2]);
    case OP_NEGATE: return between(-a.low, -a.high);
    case OP_ADD: return (struct range){a.low + b.low, a.high + b.high};
    case OP_SUBTRACT: return (struct range){a.low - b.high, a.high - b.low};
    case OP_MULTIPLY: return hull(between(a.low * b.low, a.low * b.high), between(a.high * b.low, a.high * b.high));
    case OP_DIVIDE:
    case OP_REMAINDER: return (struct range){-size, size};
    case OP_MINIMUM: return (struct range){fmin(a.low, b.low), fmin(a.high, b.high)};
    case OP_MAXIMUM: return (struct range){fmax(a.low, b.low), fmax(a.high, b.high)};
    case OP_AND: return b.low >= 0 ? (struct range){0, b.high} : any;
    case OP_SHIFT_RIGHT: return b.low >= 0 && b.high < 32 ? hull(a, between(0, 0)) : any;
    default: return any;
    }
}

static bool fits(struct range range, gstep_type type) {
    return range.low >= (double)integer_lowest(type) && range.high < (double)integer_highest(type) + 1;
}

static struct range range_of(const struct narrower *n, const struct node *node) {
    if (is_float(node->type)) return (struct range){-INFINITY, INFINITY};
    struct range range = exact_range(n, node);
    // Doubles are exact only so far.
    bool is_exact = fits(range, node->type) && fmax(-range.low, range.high) < 0x1p52;
    return is_exact ? range : (struct range){(double)integer_lowest(node->type), (double)integer_highest(node->type)};
}

static const struct node *as_type(struct graph *graph, gstep_type type, const struct node *node) {
    return node->type == type ? node : graph_add(graph, (struct node){.op = OP_CONVERT, .type = type, .args = {node}});
}

// Swaps in the narrow form of each i64 argument. False, with nothing changed, if one has none.
static bool narrow_arguments(const struct narrower *n, const struct node *node, struct node *changed) {
    struct node narrowed = *changed;
    EACH_ARG(arg, node) {
        bool stays = (*arg)->type != GSTEP_I64 || (node->op == OP_ELEMENT && arg == node->args) ||
                     (node->op == OP_DRAW && !is_cellwise(*arg));
        if (!stays && !(narrowed.args[arg - node->args] = facts_of(n, *arg)->narrow)) return false;
    }
    *changed = narrowed;
    return true;
}

// Else `0.5 if c else 1` would be chosen in f64 and converted in every cell.
static const struct node *rounded_choice(const struct narrower *n, const struct node *node, const struct node *same) {
    if (!node->vectorised) return as_type(n->graph, GSTEP_F32, same);
    if (node->op != OP_SELECT || same->op != OP_SELECT) return nullptr;
    const struct node *one = facts_of(n, node->args[1])->rounded, *other = facts_of(n, node->args[2])->rounded;
    return one && other ? node_select(n->graph, same->args[0], one, other) : nullptr;
}

static const struct node *rewrite(struct narrower *n, const struct node *node, struct facts *facts) {
    const struct node *same = node_substitute(n->graph, node, &n->rewritten);
    if (node->type == GSTEP_F64) facts->rounded = rounded_choice(n, node, same);
    if (node->op == OP_CONVERT && node->type == GSTEP_F32 && node->vectorised && facts_of(n, node->args[0])->rounded)
        return facts_of(n, node->args[0])->rounded;
    bool is_small = node->type == GSTEP_I64 && fits(facts->range, GSTEP_I32);
    if (is_small && !is_cellwise(node)) facts->narrow = as_type(n->graph, GSTEP_I32, same);
    bool reads_numbers = node->op == OP_ELEMENT || node->op == OP_DRAW || node->op == OP_CONVERT ||
                         node->op == OP_LESS || node->op == OP_LESS_EQUAL || node->op == OP_EQUAL;
    struct node changed = *same;
    if (!is_cellwise(node) || same->op != node->op || !(is_small || reads_numbers) ||
        !narrow_arguments(n, node, &changed))
        return same;
    if (is_small) changed.type = GSTEP_I32;
    const struct node *made = node->op == OP_CONVERT ? as_type(n->graph, changed.type, changed.args[0])
                              : node->op == OP_SHIFT ? node_shift(n->graph, changed.args[0], node->offset)
                                                     : graph_add(n->graph, changed);
    if (is_small) facts->narrow = made;
    return as_type(n->graph, node->type, made);
}

const struct segment *narrow_indices(struct plan *plan, const int64_t *extents, const struct segment *segment) {
    struct arena *arena = &plan->arena;
    struct narrower n = {&plan->graph, extents, {.arena = arena}};
    segment_walk(segment, &n.walk);
    n.facts = NEW(arena, struct facts, n.walk.order.count);
    for (int i = 0; i < n.walk.order.count && !graph_failed(&plan->graph); i++) {
        const struct node *node = n.walk.order.at[i];
        n.facts[i].range = range_of(&n, node);
        const struct node *changed = rewrite(&n, node, &n.facts[i]);
        if (changed != node) map_set_pointer(arena, &n.rewritten, node, changed);
    }
    return rewritten_segment(plan, segment, &n.rewritten);
}
