// Wall and point statements. What they read matters at one index of an axis only, so it widens a halo once, not in
// every step, and is traded between threads only near that index.
#include "plan/chain.h"

#include "support/integers.h"

constexpr int MOST_OPENED_NODES = 100;

// Looks no deeper than the tests of one region go.
static const struct node *find_test(const struct node *condition, int axis, int depth) {
    if (condition->op == OP_AT) return condition->index == axis ? condition : nullptr;
    if (condition->op != OP_AND || depth > 3 * AXES) return nullptr;
    const struct node *found = find_test(condition->args[1], axis, depth + 1);
    return found ? found : find_test(condition->args[0], axis, depth + 1);
}

// The test for one index of the axis that must hold for the node to take this argument; or null.
static const struct node *guard_of(const struct module *module, const struct node *node, const struct node *const *arg,
                                   int axis) {
    bool is_chosen_branch = node->op == OP_SELECT && arg == node->args + 1;
    return is_chosen_branch && !module->periodic[axis] ? find_test(node->args[0], axis, 0) : nullptr;
}

static bool is_wall_statement(const struct module *module, const struct node *node) {
    const struct node *value = node->op == OP_VERSION ? node->args[0] : nullptr;
    for (int axis = 0; axis < AXES && value; axis++)
        if (guard_of(module, value, value->args + 1, axis)) return true;
    return false;
}

struct opening {
    const struct chain_request *request;
    int nodes_left; // Each statement can double them.
};

static const struct node *moved(struct opening *opening, const struct node *node, const int offset[AXES]) {
    struct graph *graph = opening->request->graph;
    const struct node *shift = node_shift(graph, node, offset), *inner = shift->args[0];
    if (shift->op != OP_SHIFT || --opening->nodes_left < 0) return shift;
    if (is_wall_statement(opening->request->module, inner)) return moved(opening, inner->args[0], shift->offset);
    if (!op_is_pure(inner->op)) return shift;
    struct node changed = *inner;
    EACH_ARG(arg, inner) changed.args[arg - inner->args] = moved(opening, *arg, shift->offset);
    return graph_add(graph, changed);
}

const struct node *guarded_shift(const struct chain_request *request, const struct node *cells,
                                 const int offset[AXES]) {
    struct opening opening = {request, request->is_in_memory ? MOST_OPENED_NODES : 0};
    const struct node *opened = moved(&opening, cells, offset);
    return opening.nodes_left < 0 ? node_shift(request->graph, cells, offset) : opened;
}

const struct guards *find_guards(struct arena *arena, const struct module *module, const struct walk *body,
                                 const node_list *roots) {
    struct guards *guards = NEW(arena, struct guards, body->order.count);
    bool *is_used = NEW(arena, bool, body->order.count);
    if (arena->failed) return nullptr;
    EACH(root, *roots) is_used[walk_place(body, *root)] = true;
    for (int i = body->order.count - 1; i >= 0; i--) {
        const struct node *node = body->order.at[i];
        if (walk_stops_at(body, node)) continue;
        EACH_ARG(arg, node) {
            int place = walk_place(body, *arg);
            for (int axis = 0; axis < AXES; axis++) {
                const struct node *guard = guards[i].on[axis] ? guards[i].on[axis] : guard_of(module, node, arg, axis);
                guards[place].on[axis] = !is_used[place] || guards[place].on[axis] == guard ? guard : nullptr;
            }
            is_used[place] = true;
        }
    }
    return guards;
}

struct span {
    int64_t low, high;
    bool reached;
};

static void span_include(struct span *span, struct span other, int offset) {
    if (!other.reached) return;
    span->low = span->reached ? min_i64(span->low, other.low + offset) : other.low + offset;
    span->high = span->reached ? max_i64(span->high, other.high + offset) : other.high + offset;
    span->reached = true;
}

static struct span both_ways(struct span span) {
    int64_t distance = max_i64(-span.low, span.high);
    return (struct span){-distance, distance, span.reached};
}

static const struct span here = {.reached = true};

struct trace {
    struct span own;  // How far its value reaches, down to the nearest fields.
    struct span open; // Where it is needed, leaving out guarded shifts.
    struct span held; // Likewise, by way of a guard: its own shifts are left out too.
};

// A chain of reads that passes a guarded statement twice is back at the same index, so each counts once.
static struct span sum_guarded_reads(const struct module *module, const struct walk *walk, int axis,
                                     struct trace *traces) {
    struct span sum = here;
    for (int i = 0; i < walk->order.count; i++) {
        const struct node *node = walk->order.at[i];
        traces[i].own = here;
        if (!is_cellwise(node) || has_rules(node)) continue;
        EACH_ARG(arg, node) {
            struct span below = traces[walk_place(walk, *arg)].own;
            if (is_neighbourly(node, arg)) span_include(&traces[i].own, below, node->offset[axis]);
            if (guard_of(module, node, arg, axis)) sum.low += below.low, sum.high += below.high;
        }
    }
    return sum;
}

void discount_guarded_reads(const struct chain_request *request, const struct walk *walk, const node_list *roots,
                            int axis, struct chain *chain) {
    constexpr int USUAL_DEPTH = 4;
    const struct module *module = request->module;
    struct trace *traces = NEW(request->graph->arena, struct trace, walk->order.count);
    if (!traces) return;
    struct span once = sum_guarded_reads(module, walk, axis, traces), reach = here, growth = here;
    EACH(root, *roots) traces[walk_place(walk, *root)].open = here;
    for (int i = walk->order.count - 1; i >= 0; i--) {
        const struct node *node = walk->order.at[i];
        struct trace *trace = &traces[i];
        if (!is_cellwise(node)) continue;
        if (has_rules(node) && (trace->open.reached || trace->held.reached)) {
            span_include(&trace->open, trace->held, 0);
            trace->held.reached = false;
            if (is_mirrored(variable_of(module, node), axis))
                trace->open = both_ways(trace->open), once = both_ways(once);
        }
        span_include(&reach, trace->open, 0);
        if (node->op == OP_LOAD && segment_assignment(request->segment, node->index))
            span_include(&growth, trace->open, 0);
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg)) continue;
            struct trace *below = &traces[walk_place(walk, *arg)];
            span_include(guard_of(module, node, arg, axis) ? &below->held : &below->open, trace->open,
                         node->offset[axis]);
            span_include(&below->held, trace->held, 0);
        }
    }
    int64_t halos = reach.high + once.high - reach.low - once.low + (USUAL_DEPTH - 1) * (growth.high - growth.low);
    if (halos >= chain_halo(chain, axis, LOW, USUAL_DEPTH) + chain_halo(chain, axis, HIGH, USUAL_DEPTH)) return;
    chain->reach.low[axis] = reach.low + once.low, chain->reach.high[axis] = reach.high + once.high;
    chain->growth.low[axis] = growth.low, chain->growth.high[axis] = growth.high;
}
