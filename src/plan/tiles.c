// The tiles schedule, for GPUs: a team keeps a tile in registers for `depth` steps, recomputing a halo that its
// neighbours also hold, so the grid meets only once in that time.
//
// `patch` is the cells that each thread holds, and `team` the threads, along each axis.
#include "plan/planner.h"

#include <math.h>

constexpr int OTHER_REGISTERS = 36;
constexpr int MOST_UNROLLED_WORK = 6000;
constexpr int LONG_STEP_WORK = 60;
constexpr int MOST_RESTING_CELLS = 4; // Of a thread: a warp rests only once all of its cells do.

static int registers_needed(const struct chain *chain, const struct shape *shape, const struct team_cost *cost) {
    int words = 0, temporaries = 0;
    EACH(value, chain->values) {
        if (value->level < 0) words += words_of(value->node->type);
        if (value->level >= 0 && value->is_read) temporaries += words_of(value->node->type);
    }
    int row = shape->patch[AXIS_X] * (shape->patch[AXIS_Y] > 1 ? shape->patch[AXIS_Y] : 1);
    return (words + temporaries) * volume(shape->patch) + (shape->patch[AXIS_Z] > 1 ? 2 * words * row : words) +
           cost->halo_registers * 3 / 4 + min_int(chain->work / 4, 40) + OTHER_REGISTERS;
}

double tile_step_cycles(const struct blocking *blocking, const struct team_cost *cost, double warps, double rounds) {
    const struct chain *chain = blocking->chain;
    // With one round the slowest tile sets the pace, and that is one at a wall.
    double at_walls =
        (double)volume(blocking->shape.patch) * (chain->edge_work - chain->work) * (rounds > 1 ? 0.1 : 0.5);
    double instructions = cost->instructions + at_walls + 6;
    double busy = fmax(ceil(warps / SCHEDULERS) * instructions, warps * cost->shared_cycles);
    double latency = cost->latency + 70.0 * cost->barriers + 60.0 * cost->redone_levels;
    // In a long step most instructions wait for the one before.
    double waiting =
        rounds * (latency + fmax(instructions * (chain->work > LONG_STEP_WORK ? 3 : 1), 4.0 * chain->work));
    if (cost->barriers > 0 && rounds > 1) busy *= 1 + 0.015 * blocking->team_size / WARP; // Warps wait for the slowest.
    return fmax(busy, waiting) + 0.4 * fmin(busy, rounds * latency + warps * cost->shared_cycles);
}

int tile_unroll(const struct blocking *blocking) {
    int work = blocking->chain->work;
    return work > LONG_STEP_WORK ? 1 : volume(blocking->shape.patch) * work < 100 ? 4 : 2;
}

static double pass_seconds(const struct problem *problem, const struct blocking *blocking,
                           const struct team_cost *cost) {
    const struct target *target = &problem->plan->target;
    int64_t blocks = block_count(blocking), each = ceil_div(blocks, target->processors);
    double rounds = (double)ceil_div(each, blocking->blocks_per_processor),
           warps = (double)each * blocking->threads / WARP;
    double compute = blocking->shape.depth * tile_step_cycles(blocking, cost, warps, rounds) / target->hertz;
    double memory =
        memory_seconds(problem->plan, traffic_bytes(problem, blocking)) * (blocking->grain > 1                 ? 1
                                                                           : blocking->shape.patch[AXIS_X] > 1 ? 1.4
                                                                                                               : 1.2);
    bool overlaps = rounds > 1 && blocking->blocks_per_processor > 1;
    return (blocks > 1 ? GRID_BARRIER_SECONDS : 0) + rounds * 0.7e-6 +
           (overlaps ? fmax(compute, memory) + 0.5 * fmin(compute, memory) : compute + memory);
}

static void try_shape(const struct problem *problem, struct shape shape, bool may_rest, struct blocking *best) {
    if (!problem->forced.patch[AXIS_X] && volume(shape.patch) > 1 &&
        (volume(shape.patch) > (may_rest ? MOST_RESTING_CELLS : 128) ||
         volume(shape.patch) * problem->chain->work > MOST_UNROLLED_WORK))
        return;
    struct choices depths = depth_choices(problem, 1024);
    struct blocking candidate = {.shape = shape, .chain = problem->chain, .may_rest = may_rest};
    candidate.unroll = tile_unroll(&candidate);
    struct team_cost cost;
    if (!plan_team(problem, &candidate, -1, &cost)) return;
    for (int i = 0; i < depths.count; i++) {
        candidate.shape.depth = depths.at[i];
        if (!tile_team(problem, &candidate, -1)) return;
        candidate.blocks_per_processor =
            blocks_that_fit(problem, &candidate, registers_needed(problem->chain, &shape, &cost));
        if (!candidate.blocks_per_processor) return;
        consider(problem, &candidate, pass_seconds(problem, &candidate, &cost), best);
    }
}

const char *choose_tiles(const struct problem *problem, struct blocking *best) {
    int rank = problem->plan->module->rank;
    struct shape_search search = {.choices = {CHOICES(1), CHOICES(1), CHOICES(1, 2, 4, 8, 16, 32), CHOICES(1),
                                              CHOICES(1), CHOICES(32, 64, 128, 256)}};
    struct choices *choices = search.choices;
    if (rank == 2) {
        choices[AXIS_Z] = CHOICES(1, 2, 3, 4, 6, 8, 10, 12, 14, 16);
        choices[AXIS_X] = CHOICES(1, 2, 4);
        choices[AXES + AXIS_Z] = CHOICES(1, 2, 4, 8, 12, 16, 32);
        choices[AXES + AXIS_X] = CHOICES(8, 16, 32);
    } else if (rank == 3) {
        choices[AXIS_Z] = choices[AXIS_Y] = choices[AXIS_X] = CHOICES(1, 2, 4);
        choices[AXES + AXIS_Z] = choices[AXES + AXIS_Y] = CHOICES(2, 4, 8);
        choices[AXES + AXIS_X] = CHOICES(4, 8, 16);
    }
    hold_whole_rows(problem->chain, &search);
    bool may_rest = chain_may_rest(problem->chain);
    for (struct shape shape = {SCHEDULE_TILES}; next_shape(problem, &search, &shape);)
        try_shape(problem, shape, may_rest, best);
    if (!best->chain) return why_no_team(problem);
    finish_team(problem, best, -1);

    // More resident blocks than there are tiles would only cost registers.
    best->blocks_per_processor =
        (int)min_i64(best->blocks_per_processor, ceil_div(block_count(best), problem->plan->target.processors));
    return nullptr;
}
