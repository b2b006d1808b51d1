// An *invariant* differs from cell to cell but not from step to step. The opening of a run stores those that cost
// less to read than to work out again.
#include "plan/planner.h"

#include "support/min_cut.h"

constexpr int MOST_INVARIANTS = 2000;
constexpr int LOAD_WORK = 3;
constexpr int LEAST_SAVED_WORK = 3;

struct facts {
    int needed;          // Its vertex, or 0 if it is no invariant. The next says that the step computes it.
    bool leaves_grid;    // A shift takes it past a wall, where no stored value lies.
    bool keeps_in_range; // It keeps a position or a divisor in range, which it must do in a tile's unused cells too.
};

struct survey {
    struct plan *plan;
    struct walk walk;
    node_list roots;
    int stepped; // The walk's later nodes serve only records and `until`, which may be rare.
    struct facts *facts;
    struct network network;
};

static struct facts *facts_of(const struct survey *s, const struct node *node) {
    return &s->facts[walk_place(&s->walk, node)];
}

static bool is_invariant(const struct survey *s, const struct node *node) {
    if (!is_cellwise(node) || node->op == OP_VERSION || node->op == OP_REDUCE) return false;
    EACH_ARG(arg, node) {
        if (!is_setting(*arg) && !facts_of(s, *arg)->needed) return false;
    }
    return node->op != OP_LOAD || is_read_only(s->plan, node);
}

static void trace_uses(const struct survey *s) {
    for (int i = s->walk.order.count - 1; i >= 0; i--) {
        const struct node *node = s->walk.order.at[i];
        if (!is_cellwise(node) || node->op == OP_VERSION) continue;
        bool leaves_grid = s->facts[i].leaves_grid;
        for (int axis = 0; axis < AXES; axis++)
            leaves_grid |= node->op == OP_SHIFT && node->offset[axis] && !s->plan->module->periodic[axis];
        bool needs_range = s->facts[i].keeps_in_range || node->op == OP_ELEMENT ||
                           ((node->op == OP_DIVIDE || node->op == OP_REMAINDER) && !is_float(node->type));
        EACH_ARG(arg, node) {
            facts_of(s, *arg)->leaves_grid |= leaves_grid;
            facts_of(s, *arg)->keeps_in_range |= needs_range && !is_float((*arg)->type);
        }
    }
}

// A step that reads positions in a field that it writes never runs in tiles, so it has no unused cells.
static bool stays_plain(struct plan *plan, const struct segment *segment) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    EACH(assignment, segment->assignments) walk_add(&walk, assignment->value);
    EACH(node, walk.order) {
        if (reads_written_position(segment, *node)) return true;
    }
    return false;
}

static void connect(struct survey *s, const struct segment *segment, int work_per_byte) {
    struct network *network = &s->network;
    const struct guards *guards = find_guards(network->arena, s->plan->module, &s->walk, &s->roots);
    bool has_unused_cells = !stays_plain(s->plan, segment);
    for (int i = 0; i < s->stepped && guards; i++) {
        const struct node *node = s->walk.order.at[i];
        const struct facts *facts = &s->facts[i];
        if (walk_stops_at(&s->walk, node)) continue;
        EACH_ARG(arg, node) {
            if (is_neighbourly(node, arg) && facts_of(s, *arg)->needed)
                network_connect(network, facts->needed ? facts->needed + 1 : SOURCE, facts_of(s, *arg)->needed,
                                UNCUTTABLE);
        }
        if (!facts->needed) continue;
        int reading = LOAD_WORK + work_per_byte * (int)gstep_type_size(node->type);
        int computing = node->op == OP_LOAD                          ? reading
                        : node->vectorised && !is_guarded(guards[i]) ? node_work(node)
                                                                     : 0;
        bool can_store = !facts->leaves_grid && !(facts->keeps_in_range && has_unused_cells);
        network_connect(network, facts->needed, facts->needed + 1, can_store ? reading + LEAST_SAVED_WORK : UNCUTTABLE);
        network_connect(network, facts->needed + 1, SINK, computing);
    }
}

node_list find_invariants(struct plan *plan, const struct segment *segment, int work_per_byte) {
    struct arena *arena = &plan->arena;
    struct survey s = {plan, {.arena = arena, .is_leaf = is_same_all_run}, .network = {arena, FIRST_VERTEX}};
    node_list stored = {};
    EACH(assignment, segment->assignments) PUSH(arena, s.roots, assignment->value);
    EACH(root, s.roots) walk_add(&s.walk, *root);
    s.stepped = s.walk.order.count;
    segment_walk(segment, &s.walk);
    s.facts = NEW(arena, struct facts, s.walk.order.count);
    if (arena->failed) return stored;
    for (int i = 0; i < s.stepped && s.network.vertices < 2 * MOST_INVARIANTS; i++)
        if (is_invariant(&s, s.walk.order.at[i])) s.facts[i].needed = s.network.vertices, s.network.vertices += 2;
    trace_uses(&s);
    connect(&s, segment, work_per_byte);
    const bool *is_wanted = network_cut(&s.network);
    for (int i = 0; i < s.walk.order.count && is_wanted; i++) {
        int needed = s.facts[i].needed;
        if (needed && is_wanted[needed] && !is_wanted[needed + 1]) PUSH(arena, stored, s.walk.order.at[i]);
    }
    return stored;
}

// `module` is the plan's own copy.
static const struct node *add_field(struct plan *plan, struct module *module, struct segment *opening,
                                    const struct node *value) {
    struct variable field = {"an invariant", GSTEP_FIELD, value->type, -1, .rank = module->rank};
    for (int axis = 0; axis < AXES; axis++)
        field.sides[axis][LOW].rule = field.sides[axis][HIGH].rule = module->periodic[axis] ? RULE_PERIODIC : RULE_NONE;
    struct node load = {
        .op = OP_LOAD, .type = value->type, .index = module->variables.count, .variation = VARIES_BY_CELL};
    struct node version = {.op = OP_VERSION, .type = value->type, .index = load.index, .args = {value}};
    PUSH(&plan->arena, module->variables, field);
    PUSH(&plan->arena, opening->assignments, (struct assignment){load.index, graph_add(&plan->graph, version)});
    return graph_add(&plan->graph, load);
}

const struct segment *store_invariants(struct plan *plan, const struct segment **segments, int count,
                                       int work_per_byte) {
    struct arena *arena = &plan->arena;
    struct module *module = NEW(arena, struct module, 1);
    struct segment *opening = NEW(arena, struct segment, 1);
    if (arena->failed) return nullptr;
    *opening = (struct segment){plan->block->first_segment, plan->block};
    *module = *plan->module;
    module->variables.at = nullptr, module->variables.count = module->variables.capacity = 0;
    EACH(variable, plan->module->variables) PUSH(arena, module->variables, *variable);
    if (arena->failed) return nullptr;
    plan->module = module;

    for (int i = 0; i < count; i++) {
        node_list stored = find_invariants(plan, segments[i], work_per_byte);
        struct map rewritten = {};
        EACH(node, stored) map_set_pointer(arena, &rewritten, *node, add_field(plan, module, opening, *node));
        struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
        if (stored.count) segment_walk(segments[i], &walk);
        EACH(node, walk.order) {
            if (!map_has(&rewritten, *node))
                map_set_pointer(arena, &rewritten, *node, node_substitute(&plan->graph, *node, &rewritten));
        }
        segments[i] = rewritten_segment(plan, segments[i], &rewritten);
    }
    return opening;
}
