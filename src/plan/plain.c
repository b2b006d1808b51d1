// The plain schedule: a segment as the fewest passes over the grid. It is always legal.
//
// Passes have times. Those over the grid's own cells have even times, and all other kinds odd times.
#include "plan/planner.h"

// A shifted value is stored if working it out again for each shift would cost more instructions than this.
constexpr int MOST_REPEATED_WORK = 48;

struct facts {
    struct reach outside; // Where it is needed, from a cell of the grid.
    int shifts, work;
    int here, anywhere; // When it can first be computed for the cell being written, and for any cell.
    int time;           // Of the pass that makes it; -1 if it is never kept.
    bool wanted;        // Something reads it from where it is kept.
};

struct builder {
    struct plan *plan;
    struct route *route;
    struct walk walk;
    struct facts *facts;
    LIST(struct output) *outputs; // By time.
    struct pass *stage;
    int stage_time;
};

static struct facts *facts_of(const struct builder *b, const struct node *node) {
    return &b->facts[walk_place(&b->walk, node)];
}

static bool is_staged(const struct builder *b, const struct node *node) {
    for (int i = 0; b->stage && node->op == OP_VERSION && i < b->stage->outputs.count; i++)
        if (b->stage->outputs.at[i].node == node) return true;
    return false;
}

static bool is_given(const struct node *node, const void *builder) {
    return is_setting(node) || is_staged(builder, node);
}

static int even_from(int time) { return time + time % 2; }
static int odd_from(int time) { return time | 1; }

static void trace_shifts(const struct builder *b) {
    static const struct reach own_cell = {.reached = true};
    for (int i = 0; i < b->walk.order.count; i++) b->facts[i].outside = own_cell;
    for (int i = b->walk.order.count - 1; i >= 0; i--) {
        const struct node *node = b->walk.order.at[i];
        if (!is_cellwise(node) || node->op == OP_VERSION || node->op == OP_REDUCE) continue;
        EACH_ARG(arg, node) {
            if (!is_neighbourly(node, arg)) continue;
            reach_include(&facts_of(b, *arg)->outside, &b->facts[i].outside, node->offset);
            facts_of(b, *arg)->shifts += node->op == OP_SHIFT;
        }
    }
}

static bool is_read_past_wall(const struct builder *b, const struct node *version, const struct reach *outside) {
    for (int axis = 0; axis < AXES; axis++) {
        if (!outside->low[axis] && !outside->high[axis]) continue;
        const struct side *sides = variable_of(b->plan->module, version)->sides[axis];
        if (has_wall(&sides[LOW]) || has_wall(&sides[HIGH]) || wraps_alone(b->plan->module, sides, axis)) return true;
    }
    return false;
}

// Widens the plan's margin for a temporary, unless that would dwarf the grid.
static bool pad_for(struct plan *plan, const struct reach *outside) {
    int pad[AXES];
    double cells = 1;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t needed = plan->module->periodic[axis] ? 0 : max_i64(-outside->low[axis], outside->high[axis]);
        pad[axis] = max_int(plan->pad[axis], (int)round_up(needed, axis == AXIS_X ? plan->run : 1));
        cells *= (double)plan->sizes[axis] + 2.0 * pad[axis];
    }
    if (cells > 4.0 * (double)plan->cells + 0x1p24) return false;
    for (int axis = 0; axis < AXES; axis++) plan->pad[axis] = pad[axis];
    if (pad[AXIS_X])
        plan->outside_x = max_int(plan->outside_x, (int)max_i64(-outside->low[AXIS_X], outside->high[AXIS_X]));
    return true;
}

static void make_at(struct facts *facts, int time) {
    facts->time = time;
    facts->here = facts->anywhere = time + 1;
    facts->work = 0;
}

static void time_node(const struct builder *b, const struct node *node, struct facts *facts) {
    facts->time = -1;
    if (is_setting(node) || node->op == OP_LOAD) return;
    if (is_staged(b, node)) {
        facts->wanted = true;
        make_at(facts, b->stage_time);
        return;
    }
    facts->work = is_cellwise(node) ? node_work(node) + (node->op == OP_SHIFT) : 0;
    EACH_ARG(arg, node) {
        const struct facts *below = facts_of(b, *arg);
        bool from_memory =
            node->op == OP_REDUCE ? node->reduced != ALL_AXES : node->op == OP_ELEMENT && arg == node->args;
        facts->here = max_int(facts->here, from_memory            ? below->time + 1
                                           : node->op == OP_SHIFT ? below->anywhere
                                                                  : below->here);
        facts->anywhere = max_int(facts->anywhere, from_memory ? below->time + 1 : below->anywhere);
        if (!from_memory && is_cellwise(node)) facts->work = min_int(facts->work + below->work, MOST_REPEATED_WORK + 1);
    }
    bool is_dear = facts->work * facts->shifts > MOST_REPEATED_WORK;
    if (node->op == OP_VERSION) {
        facts->time = facts->here = even_from(facts->here);
        if (is_dear || is_read_past_wall(b, node, &facts->outside)) facts->anywhere = facts->time + 1, facts->work = 0;
    } else if (node->op == OP_REDUCE) {
        make_at(facts, is_cellwise(node) ? odd_from(facts->here) : even_from(facts->here));
    } else if (node->op == OP_ELEMENT && !is_cellwise(node) && !is_read_only(b->plan, node->args[0])) {
        make_at(facts, odd_from(facts->here));
    } else if (is_dear && pad_for(b->plan, &facts->outside)) {
        make_at(facts, odd_from(facts->anywhere));
    }
}

static void want(const struct builder *b, const struct node *node) {
    struct facts *facts = facts_of(b, node);
    if (facts->wanted || facts->time < 0) return;
    facts->wanted = true;
    struct output output = {.kind = node->op == OP_REDUCE && !is_cellwise(node) ? OUTPUT_REDUCE : OUTPUT_STORE,
                            .node = node};
    PUSH(&b->plan->arena, b->outputs[facts->time], output);
}

struct moment {
    const struct builder *builder;
    int time;
};

static bool is_stored(const struct node *node, const void *context) {
    const struct moment *now = context;
    int place = walk_place(&now->builder->walk, node), time = place < 0 ? -1 : now->builder->facts[place].time;
    return node->op == OP_LOAD || (time >= 0 && time < now->time);
}

static bool is_pass_input(const struct node *node, const void *context) {
    return !is_cellwise(node) || node->op == OP_SHIFT || is_stored(node, context);
}

static void read_stored(const struct builder *b, struct pass *pass, const struct node *node, bool elsewhere) {
    if (node->op != OP_LOAD) want(b, node);
    add_input(b->plan, pass, node, elsewhere);
}

static void fill_cell_pass(const struct builder *b, struct pass *pass, int time) {
    struct plan *plan = b->plan;
    struct moment *now = NEW(&plan->arena, struct moment, 1);
    if (!now) return;
    *now = (struct moment){b, time};
    struct inliner inliner = {.graph = &plan->graph,
                              .is_stored = is_stored,
                              .context = now,
                              .module = plan->module,
                              .leaves_grid = pass->kind == PASS_PADDED};
    pass->body = (struct walk){.arena = &plan->arena, .is_leaf = is_pass_input, .context = now};
    EACH(output, pass->outputs) {
        output->value = inline_shifts(&inliner, output->kind == OUTPUT_REDUCE ? output->node->args[0] : output->node);
        walk_add(&pass->body, output->value);
    }
    pass->reach.reached = true;
    EACH(item, pass->body.order) {
        const struct node *node = *item;
        if (graph_failed(&plan->graph)) return;
        if (node->variation == VARIES_BY_STEP) PUSH(&plan->arena, pass->latches, node);
        if (!is_cellwise(node)) continue;
        if (is_pass_input(node, now)) {
            read_stored(b, pass, node->op == OP_SHIFT ? node->args[0] : node, node->op == OP_SHIFT);
            reach_include(&pass->reach, &(struct reach){}, node->offset);
        } else if (node->op == OP_ELEMENT) {
            read_stored(b, pass, node->args[0], true);
        }
    }
}

// The passes of one time do not depend on each other.
static void add_passes(const struct builder *b, int time) {
    struct plan *plan = b->plan;
    struct pass *cells = nullptr, *probes = nullptr;
    if (b->stage && time == b->stage_time) PUSH(&plan->arena, b->route->passes, b->stage);
    EACH(output, b->outputs[time]) {
        const struct node *node = output->node;
        struct pass *pass;
        if (time % 2 && node->op == OP_REDUCE)
            pass = add_pass(plan, b->route, PASS_ALONG);
        else if (time % 2 && !is_cellwise(node))
            pass = probes = probes ? probes : add_pass(plan, b->route, PASS_PROBE);
        else
            pass = cells = cells ? cells : add_pass(plan, b->route, time % 2 ? PASS_PADDED : PASS_CELLS);
        if (!pass) return;
        if (pass == probes)
            PUSH(&plan->arena, pass->latches, node);
        else
            PUSH(&plan->arena, pass->outputs, *output);
        if (pass != cells) read_stored(b, pass, node->args[0], true);
    }
    if (cells) fill_cell_pass(b, cells, time);
}

static void want_results(const struct builder *b) {
    const struct segment *segment = b->route->segment;
    struct map renamed = {};
    EACH(assignment, segment->assignments) {
        const struct node *old = renamed_load(segment, assignment);
        if (old && !map_has(&renamed, old))
            map_set_number(&b->plan->arena, &renamed, old, 0);
        else if (is_cellwise(assignment->value))
            want(b, assignment->value);
    }
    EACH(node, b->walk.order) {
        if (!is_cellwise(*node)) want(b, *node);
    }
    EACH(event, b->route->events) {
        if (!event->slices) continue;
        struct output output = {.kind = OUTPUT_RECORD, .node = event->value, .record = event};
        PUSH(&b->plan->arena, b->outputs[even_from(facts_of(b, event->value)->here)], output);
    }
}

bool plan_plain_passes(struct plan *plan, struct route *route, struct pass *stage) {
    struct arena *arena = &plan->arena;
    struct builder *b = NEW(arena, struct builder, 1); // The passes' walks keep pointing at it.
    if (!b) return false;
    *b = (struct builder){
        .plan = plan, .route = route, .stage = stage, .walk = {.arena = arena, .is_leaf = is_given, .context = b}};
    route_walk(route, &b->walk);
    for (int i = 0; stage && i < stage->latches.count; i++) walk_add(&b->walk, stage->latches.at[i]);
    b->facts = NEW(arena, struct facts, b->walk.order.count);
    if (!b->facts) return false;
    b->stage_time = 4 * b->walk.order.count + 1; // Later than anything that does not wait for it.
    trace_shifts(b);
    int last_time = 0;
    for (int i = 0; i < b->walk.order.count; i++) {
        time_node(b, b->walk.order.at[i], &b->facts[i]);
        last_time = max_int(last_time, even_from(b->facts[i].here));
    }
    for (int i = 0; stage && i < stage->latches.count; i++)
        if (facts_of(b, stage->latches.at[i])->here > b->stage_time) return false;
    b->outputs = arena_allocate(arena, sizeof *b->outputs * (size_t)(last_time + 1));
    if (!b->outputs) return false;
    want_results(b);

    // Last to first, because a version is stored only if a later pass turns out to read it.
    for (int time = last_time; time >= 0 && !graph_failed(&plan->graph); time--) add_passes(b, time);
    for (int first = 0, last = route->passes.count - 1; first < last; first++, last--) {
        struct pass *later = route->passes.at[first];
        route->passes.at[first] = route->passes.at[last];
        route->passes.at[last] = later;
    }
    return true;
}
