// The stream schedule, for GPUs: a team walks a strip along the slowest axis with `depth` steps in flight, each
// keeping only the few rows that the next still needs.
//
// `patch` is the cells that each thread holds and `team` the threads, across the strip. Along it, `patch` is 1 and
// `team` is the number of pieces that the strip is cut into.
#include "plan/planner.h"

#include <math.h>

constexpr int OTHER_REGISTERS = 52;
constexpr int MOST_UNROLLED_WORK = 5000;
constexpr int DEEPEST = 16;
constexpr int MOST_ROUNDS = 5;
constexpr int BARRIER_CYCLES = 110;
constexpr int CACHED_INSTRUCTIONS = 1600;

static int registers_needed(const struct chain *chain, const struct blocking *blocking, const struct team_cost *cost) {
    int kept = 0, passing = 0, fetched = 0, halos_kept = 0;
    EACH(value, chain->values) {
        int words = words_of(value->node->type);
        kept += (value->window - 1) * words;
        passing += words;
        fetched += value->level < 0 ? words : 0;
    }
    EACH(level, chain->levels) {
        EACH(read, level->reads) halos_kept += read->offset[AXIS_Z] && (read->offset[AXIS_Y] || read->offset[AXIS_X]);
    }
    int per_step = kept * volume(blocking->shape.patch) + (halos_kept ? cost->halo_registers : 0);
    return blocking->shape.depth * per_step + (passing + fetched) * volume(blocking->shape.patch) +
           cost->halo_registers + min_int(chain->work / 4, 40) +
           (blocking->staged_bytes ? (chain->twins ? 10 : 3) * fetched * blocking->shape.patch[AXIS_X] : 0) +
           OTHER_REGISTERS;
}

static double pass_seconds(const struct problem *problem, const struct blocking *blocking,
                           const struct team_cost *cost) {
    const struct target *target = &problem->plan->target;
    const struct chain *chain = problem->chain;
    int depth = blocking->shape.depth;
    int64_t each = ceil_div(block_count(blocking), target->processors);
    double rounds = (double)ceil_div(each, blocking->blocks_per_processor),
           warps = (double)each * blocking->threads / WARP;

    double loads =
        (1 + chain->twins) * chain->fields.count * (12.0 + 6.0 * volume(blocking->shape.patch) / blocking->grain);
    int tests = chain->edge_work - chain->work; // Few are spread thin; many make the strips at the walls finish last.
    if (target->family == FAMILY_OPENCL) tests = 2 * tests + 8; // Every cell makes them there.
    double instructions = depth * (cost->instructions + 8.0 * (blocking->early_bytes > 0) +
                                   volume(blocking->shape.patch) * fmax(0.3 * tests, 0.8 * tests - 1.5)) +
                          loads + 10;
    double busy = fmax(ceil(warps / SCHEDULERS) * instructions, warps * depth * cost->shared_cycles);
    // A warp on its own waits for each result, unless it has enough cells to work on meanwhile.
    int words = 0;
    EACH(field, chain->fields)
        words += volume(blocking->shape.patch) * words_of(chain->values.at[field->input].node->type);
    double alone = instructions * (0.7 + 7.0 / words) + depth * cost->redone_levels * 120.0;
    double waiting = rounds * fmax(alone, 350);
    double rows = (double)blocking->tilings[AXIS_Z].extent + blocking->unroll;
    double barriers = depth * cost->barriers + (blocking->early_bytes > 0);
    double compute = rows * (hypot(busy, waiting) + rounds * barriers * BARRIER_CYCLES) / target->hertz;
    compute *= fmax(sqrt(instructions * blocking->unroll / CACHED_INSTRUCTIONS), 1);
    double memory = 1.1 * memory_seconds(problem->plan, traffic_bytes(problem, blocking));
    return GRID_BARRIER_SECONDS + 1e-6 + cbrt(compute * compute * compute + memory * memory * memory);
}

// Cuts the strips so that the pieces just fill the device, once or a few times.
static void try_pieces(const struct problem *problem, struct blocking candidate, const struct team_cost *cost,
                       struct blocking *best) {
    int64_t strips = strip_count(&candidate);
    int64_t teams = (int64_t)problem->plan->target.processors * candidate.blocks_per_processor *
                    (candidate.threads / candidate.team_size);
    for (int rounds = 1; rounds <= MOST_ROUNDS; rounds++) {
        tile_by_count(problem, &candidate, AXIS_Z,
                      problem->forced.team[AXIS_Z] ? problem->forced.team[AXIS_Z]
                                                   : max_i64(rounds * teams / strips, 1));
        candidate.shape.team[AXIS_Z] = (int)candidate.tilings[AXIS_Z].count;
        consider(problem, &candidate, pass_seconds(problem, &candidate, cost), best);
    }
}

static void try_shape(const struct problem *problem, struct shape shape, struct blocking *best) {
    const struct chain *chain = problem->chain;
    struct blocking candidate = {.shape = shape, .chain = problem->chain, .unroll = stream_unroll(chain)};
    struct team_cost cost;
    if (!plan_team(problem, &candidate, AXIS_Z, &cost)) return;
    struct choices depths = depth_choices(problem, DEEPEST);
    for (int i = 0; i < depths.count; i++) {
        candidate.shape.depth = depths.at[i];
        int work = candidate.unroll * depths.at[i] * volume(shape.patch) * chain->work;
        if (work > MOST_UNROLLED_WORK && !problem->forced.depth && depths.at[i] * volume(shape.patch) > 1) return;
        if (!tile_team(problem, &candidate, AXIS_Z)) return;
        candidate.blocks_per_processor =
            blocks_that_fit(problem, &candidate, registers_needed(chain, &candidate, &cost));

        for (; candidate.blocks_per_processor; candidate.blocks_per_processor--)
            try_pieces(problem, candidate, &cost, best);
    }
}

const char *choose_stream(const struct problem *problem, struct blocking *best) {
    const struct shape *forced = &problem->forced;
    int rank = problem->plan->module->rank;
    if (rank == 1) return "it needs a grid of 2 or 3 axes";
    if (forced->patch[AXIS_Z] > 1) return "its patch is 1 along the first axis";
    if (forced->depth > 4 * DEEPEST) return "that many steps cannot be in flight";
    chain_stream_along(problem->chain, AXIS_Z);
    struct shape_search search = {.choices = {CHOICES(1), rank == 3 ? CHOICES(1, 2, 4) : CHOICES(1),
                                              CHOICES(1, 2, 4, 8), CHOICES(1),
                                              rank == 3 ? CHOICES(4, 8, 16, 32) : CHOICES(1),
                                              rank == 3 ? CHOICES(16, 32) : CHOICES(32, 128, 256)}};
    for (struct shape shape = {SCHEDULE_STREAM}; next_shape(problem, &search, &shape);) try_shape(problem, shape, best);
    if (!best->chain) return why_no_team(problem);
    finish_team(problem, best, AXIS_Z);
    return nullptr;
}
