// The pointwise schedule, for CPUs and steps in which no cell reads another: a few vectors take `depth` steps without
// leaving their registers, and stop early once a step no longer changes them.
//
// `patch` is the number of vectors that go together, so that one's work fills the other's waits.
#include "plan/planner.h"

#include <math.h>

constexpr int DEEPEST = 1024;
constexpr int MOST_VECTORS = 8;
constexpr int MOST_LIVE_VECTORS = 16; // With only as many registers, spilling a few costs less than waiting.
constexpr int MOST_WORK_IN_FLIGHT = 256;
constexpr int MOST_TASKS = 1024;
constexpr double STARTING_STEPS = 1.5; // What the first and last step lose, with nothing to overlap.
// A run can be cancelled only between passes, so they are kept short once their instructions hide the traffic.
constexpr double LONGEST_PASS_SECONDS = 0.05;
constexpr int DEEP_ENOUGH = 512;
constexpr double TASK_SECONDS = 4 * WAKING_SECONDS;

static const char *find_obstacle(const struct chain *chain) {
    if (!chain_is_pointwise(chain)) return "a cell reads other cells";
    EACH(level, chain->levels) {
        if (level->sinks.count) return "it records cells";
    }
    return nullptr;
}

static int vectors_together(const struct problem *problem) {
    const struct chain *chain = problem->chain;
    if (problem->forced.patch[AXIS_X]) return min_int(problem->forced.patch[AXIS_X], 4 * MOST_VECTORS);
    int fit = MOST_LIVE_VECTORS / chain->fields.count;
    return max_int(min_int(min_int(fit, MOST_WORK_IN_FLIGHT / max_int(chain->edge_work, 1)), MOST_VECTORS), 1);
}

const char *choose_pointwise(const struct problem *problem, struct blocking *best) {
    const struct plan *plan = problem->plan;
    const struct chain *chain = problem->chain;
    const char *obstacle = find_obstacle(chain);
    if (obstacle) return obstacle;
    int64_t rows = plan->cells / plan->sizes[AXIS_X], runs = rows * ceil_div(plan->sizes[AXIS_X], plan->run);
    double step_cycles = 0.35 * (double)runs * max_int(chain->work, 1);
    double timely = LONGEST_PASS_SECONDS * plan->target.hertz * plan->target.processors / step_cycles;
    struct choices depths =
        depth_choices(problem, (int)fmin(fmax(timely, (double)DEEP_ENOUGH / max_int(chain->work, 1) + 1), DEEPEST));
    int depth = depths.at[depths.count - 1];
    struct blocking candidate = {.shape = {SCHEDULE_POINTWISE, depth, {1, 1, vectors_together(problem)}, {1, 1, 1}},
                                 .chain = problem->chain,
                                 .may_rest = chain_may_rest(chain)};

    int64_t ragged_runs = plan->sizes[AXIS_X] % plan->run ? rows : 0;
    double steps = (double)min_i64(depth, problem->steps) + STARTING_STEPS, fields = chain->fields.count;
    double cycles = steps * step_cycles + (double)runs * (6 + 2 * fields) + 40 * (double)ragged_runs * fields;
    double compute = cycles / plan->target.hertz;
    // Many tasks, since cells that come to rest make some much shorter than others.
    int64_t tasks = (int64_t)fmax(fmin(compute / TASK_SECONDS, MOST_TASKS), 1);
    tasks = min_i64(tasks, ceil_div(runs, candidate.shape.patch[AXIS_X]));
    candidate.tilings[AXIS_Z] = candidate.tilings[AXIS_Y] = (struct tiling){.count = 1, .extent = 1};
    candidate.tilings[AXIS_X] = (struct tiling){.count = tasks, .extent = ceil_div(plan->cells, tasks)};
    consider(problem, &candidate,
             shared_seconds(plan, &candidate, compute, memory_seconds(plan, traffic_bytes(problem, &candidate))), best);
    return nullptr;
}
