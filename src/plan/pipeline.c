// The pipeline schedule, for CPUs and 1-D grids: a thread keeps a tile in its cache for `depth` steps, and each sweep
// over it takes several steps in registers.
//
// The tile is stored transposed, like a row of the wavefront, and is streamed along its vectors.
// `patch` is the vectors in a tile, and `team` the steps in a sweep.
#include "plan/planner.h"

#include <math.h>

constexpr int MOST_STEPS_PER_SWEEP = 8;
constexpr int MOST_SWEEP_WORK = 300;
constexpr int MOST_CHAINED_WORK = 64;
constexpr int MOST_SCRATCH_BYTES = 256 << 20;

static int steps_per_sweep(const struct problem *problem) {
    const struct chain *chain = problem->chain;
    int kept = 0;
    EACH(value, chain->values) kept += value->window - 1;
    int fit = (problem->plan->target.vector_registers - 4 - chain->values.count - chain->work / 4) /
              max_int(max_int(kept, chain->fields.count), 1);
    // With no lag each step waits for the last, and only the processor's lookahead can overlap two vectors.
    int most_work = chain->lag ? MOST_SWEEP_WORK : MOST_CHAINED_WORK;
    int steps = min_int(min_int(fit, most_work / max_int(chain->work, 1)), MOST_STEPS_PER_SWEEP);
    while (steps & (steps - 1) && steps > 0) steps--;
    return problem->forced.team[AXIS_X] ? min_int(problem->forced.team[AXIS_X], 4 * MOST_STEPS_PER_SWEEP)
                                        : max_int(steps, 1);
}

static void try_shape(const struct problem *problem, struct blocking candidate, struct blocking *best) {
    const struct plan *plan = problem->plan;
    const struct chain *chain = problem->chain;
    int vectors = candidate.shape.patch[AXIS_X], depth = candidate.shape.depth;
    int sweep = candidate.shape.team[AXIS_X] = min_int(candidate.shape.team[AXIS_X], depth);
    int64_t ghosts = max_i64(chain_halo(chain, AXIS_X, LOW, sweep), chain_halo(chain, AXIS_X, HIGH, sweep));
    if (ghosts > vectors || !tile_row(problem, &candidate)) return;
    tile_by_count(problem, &candidate, AXIS_Z, 1);
    tile_by_count(problem, &candidate, AXIS_Y, 1);

    candidate.pad = (int)ghosts + (sweep + 1) * chain->lag + candidate.unroll;
    EACH(field, chain->fields) candidate.scratch_bytes += pipeline_row_bytes(plan, &candidate, field);
    if (candidate.scratch_bytes > MOST_SCRATCH_BYTES) return;

    double in_cache = candidate.scratch_bytes <= plan->target.l1_bytes       ? 1
                      : candidate.scratch_bytes <= plan->target.l2_bytes / 2 ? 2
                                                                             : 6;
    double sweep_cycles =
        (vectors + 2.0 * candidate.pad) * (0.5 * sweep * chain->work + in_cache * chain->fields.count) + 40.0 * sweep;
    double tile_cycles = (double)ceil_div(depth, sweep) * sweep_cycles + 16.0 * vectors * chain->fields.count + 200;
    double compute = (double)tile_count(&candidate) * tile_cycles / plan->target.hertz;
    consider(problem, &candidate,
             shared_seconds(plan, &candidate, compute, memory_seconds(plan, traffic_bytes(problem, &candidate))), best);
}

const char *choose_pipeline(const struct problem *problem, struct blocking *best) {
    if (problem->plan->module->rank != 1) return "it needs a grid of one axis";
    chain_stream_along(problem->chain, AXIS_X);
    struct choices choices[] = {
        choices_or(problem->forced.patch[AXIS_X],
                   CHOICES(2, 8, 16, 32, 64, 128, 192, 256, 384, 512, 544, 768, 1024, 1088, 2048)),
        depth_choices(problem, 1024),
    };
    struct blocking candidate = {.chain = problem->chain, .unroll = stream_unroll(problem->chain)};
    int picks[COUNT_OF(choices)] = {}, sweep = steps_per_sweep(problem);
    do {
        candidate.shape =
            (struct shape){SCHEDULE_PIPELINE, choices[1].at[picks[1]], {1, 1, choices[0].at[picks[0]]}, {1, 1, sweep}};
        try_shape(problem, candidate, best);
    } while (next_combination(choices, picks, COUNT_OF(choices)));
    if (!best->chain) return "no tile that fits in memory is wider than its halo";
    best->coordinates_offset = best->scratch_bytes;
    best->scratch_bytes += row_workspace_bytes(problem->plan, best);
    return nullptr;
}
