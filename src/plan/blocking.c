// Decides whether a loop is blocked in time, and by which schedule.
#include "plan/planner.h"

#include <math.h>

static const struct {
    enum schedule schedule;
    bool on_cpu;
    int most_twins;
    const char *(*choose)(const struct problem *problem, struct blocking *best);
} schedules[] = {
    {SCHEDULE_TILES, false, 0, choose_tiles},        {SCHEDULE_STREAM, false, 1, choose_stream},
    {SCHEDULE_POINTWISE, true, 0, choose_pointwise}, {SCHEDULE_WAVEFRONT, true, 3, choose_wavefront},
    {SCHEDULE_PIPELINE, true, 0, choose_pipeline},
};

// Why the whole grid must agree within the route, or null.
static const char *find_wait(struct plan *plan, const struct route *route, bool is_stage) {
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_stage ? is_known_before_levels : is_same_all_run};
    route_walk(route, &walk);
    EACH(item, walk.order) {
        const struct node *node = *item;
        if (walk_stops_at(&walk, node)) continue;
        if (node->op == OP_REDUCE && !can_fold_in_chain(plan, node))
            return "a reduction makes the whole grid wait in every step";
        if (reads_written_position(route->segment, node))
            return "every step reads a position in a field that it writes";
    }
    return nullptr;
}

static node_list find_latches(struct plan *plan, const struct chain *chain) {
    node_list latches = {};
    EACH(level, chain->levels) {
        EACH(node, level->body.order) {
            if ((*node)->variation == VARIES_BY_STEP) PUSH(&plan->arena, latches, *node);
        }
    }
    return latches;
}

constexpr int FEW_STEPS = 8;

// The levels that make more than fields' new values. The plain schedule stores those too, or works them out again.
static int levels_with_temporaries(const struct chain *chain) {
    int count = 0;
    EACH(level, chain->levels) {
        bool has_one = false;
        EACH(result, level->results) has_one |= !chain_hands_on(chain, *result);
        count += has_one;
    }
    return count;
}

// What the plain schedule would take for a step.
static double plain_seconds(const struct problem *problem) {
    const struct plan *plan = problem->plan;
    const struct chain *chain = problem->chain;
    struct blocking whole = {
        .tilings = {{.count = 1, .extent = plan->cells}, {.count = 1, .extent = 1}, {.count = 1, .extent = 1}}};
    int reads = 0;
    EACH(level, chain->levels) reads += level->reads.count;
    double bytes = traffic_bytes(problem, &whole), trips = (1 + chain->levels.count) / 2.0;
    if (plan->target.family != FAMILY_CPU) return trips * cell_pass_seconds(plan, bytes, chain->edge_work + reads);

    double compute = cell_pass_seconds(plan, 0, chain->work + reads) * (1 + levels_with_temporaries(chain) / 2.0);
    double memory = trips * memory_seconds(plan, bytes);
    // A CPU's transposed rows take about that much longer than their model says, so a narrow lead is none.
    // Plain's traffic beyond the cache gets no such discount, unless the run is too short to repay transposing.
    return fmax(0.7 * fmax(compute, memory), !is_cached(plan) && problem->steps >= FEW_STEPS ? memory : 0);
}

static void add_blocked_pass(struct plan *plan, struct route *route, const struct blocking *chosen, node_list latches) {
    struct blocking *blocking = NEW(&plan->arena, struct blocking, 1);
    struct pass *pass = add_pass(plan, route, PASS_BLOCKED);
    if (!pass || !blocking) return;
    *blocking = *chosen;
    pass->blocking = blocking;
    pass->latches = latches;

    const struct chain *chain = blocking->chain;
    EACH(field, chain->fields) {
        add_input(plan, pass, field->before, is_read_elsewhere(chain, field));
        if (field->after)
            PUSH(&plan->arena, pass->outputs, (struct output){.kind = OUTPUT_STORE, .node = field->after});
    }
}

static bool has_only_bytes(const struct chain *chain) {
    EACH(field, chain->fields) {
        if (gstep_type_size(field->before->type) > 1) return false;
    }
    return true;
}

const char *build_route_chain(struct problem *problem, const struct route *route, int twins) {
    struct plan *plan = problem->plan;
    if (!(problem->chain = NEW(&plan->arena, struct chain, 1))) return "memory ran out";
    // A chain that is too large must not use up the plan's own graph, which the plain schedule then needs.
    struct graph graph = {.arena = &plan->arena, .parent = &plan->graph, .limit = MOST_OPERATIONS};
    const char *obstacle =
        chain_build(&(struct chain_request){&graph, plan->module, route->segment, &route->events, plan->sizes,
                                            plan->target.family == FAMILY_CPU, twins, problem->is_stage},
                    problem->chain);
    EACH(level, problem->chain->levels) level->may_be_redone = !obstacle && may_be_redone(&plan->target, &level->body);
    return obstacle;
}

const char *plan_blocked_pass(struct plan *plan, struct route *route, struct problem problem) {
    bool on_cpu = plan->target.family == FAMILY_CPU;
    const char *obstacle = find_wait(plan, route, problem.is_stage);
    if (!obstacle) obstacle = build_route_chain(&problem, route, 0);
    if (obstacle) return obstacle;
    const struct chain *chain = problem.chain;
    if (!chain->fields.count) return "it writes no field";

    int latches = find_latches(plan, chain).count;
    EACH(event, route->events) latches += event->slices != nullptr;
    problem.most_depth = latches ? min_int(MOST_LATCHED_DEPTH, max_int(MOST_LATCHED_WORDS / latches, 1)) : INT16_MAX;
    if (problem.is_stage) problem.most_depth = 1;

    enum schedule forced = problem.forced.schedule;
    struct blocking best = {
        .seconds = forced || problem.is_stage ? INFINITY : seconds_per_step(&problem, plain_seconds(&problem), 1)};
    obstacle = forced ? on_cpu ? "it runs only on a GPU back end" : "it runs only on the CPU"
                      : "the plain schedule is faster at this size and step count";
    bool is_settled = false; // Cells that read no others gain nothing from transposed rows.
    for (int i = 0; i < COUNT_OF(schedules) && !is_settled; i++) {
        if (schedules[i].on_cpu != on_cpu || (forced && schedules[i].schedule != forced)) continue;
        for (int twins = 0; twins <= (has_only_bytes(problem.chain) ? schedules[i].most_twins : 0);
             twins += twins + 1) {
            struct problem packed = problem;
            struct blocking found = {};
            if (twins && build_route_chain(&packed, route, twins)) continue;
            const char *declined = schedules[i].choose(&packed, &found);
            is_settled |= !declined && schedules[i].schedule == SCHEDULE_POINTWISE;
            if (declined && forced) obstacle = declined;
            if (!declined && (forced || found.seconds < best.seconds)) best = found;
        }
    }
    if (!best.chain) return obstacle;
    add_blocked_pass(plan, route, &best, find_latches(plan, best.chain));
    return nullptr;
}
