// The wavefront schedule, for CPUs: a thread walks a strip along the slowest axis, pushing a wave of rows through
// `depth` steps while they are in its caches.
//
// A row is stored transposed, cell = lane*vectors + vector, so that every neighbour is a whole aligned vector.
// `patch` is the rows in a wave, in 3-D the strip's height, and the vectors in a row. `team` is the number of pieces
// that a strip is cut into along the first axis.
#include "plan/planner.h"

#include <math.h>

constexpr int DEEPEST = 64;
constexpr int CYCLES_PER_PIECE = 100;
constexpr int MOST_CROWDING = 3;
constexpr int MOST_SCRATCH_BYTES = 256 << 20;

struct lifetime {
    int kept;        // Rows below a wave that its readers still need in the next.
    int clearance;   // How far a step's rows must lie from those of the step before, to share their memory.
    bool needs_copy; // A level after the one that writes it reads the old value, so they cannot share it.
    struct reach reads;
};

// A written field has one ring, its output's: each step reads the rows of the step before.
static void note_read(const struct chain *chain, const struct level *level, const struct chain_read *read, int jam,
                      struct lifetime *lifetimes) {
    int value = chain_ring_of(chain, read->value), producer = chain->values.at[value].level;
    struct lifetime *lifetime = &lifetimes[value];
    bool is_handed_on = value != read->value;
    int lag = producer < 0 ? 0 : chain->levels.at[producer].lag - (is_handed_on ? chain->lag : 0);
    lifetime->kept = max_int(lifetime->kept, level->lag - read->offset[AXIS_Z] - lag);
    reach_include(&lifetime->reads, &(struct reach){}, read->offset);
    if (!is_handed_on || level - chain->levels.at < producer) return;
    lifetime->needs_copy |= level - chain->levels.at > producer;
    // A turn of the inner loop loads before it stores, so only reads from other columns can be overtaken.
    lifetime->clearance =
        max_int(lifetime->clearance, (read->offset[AXIS_Y] || read->offset[AXIS_X] ? jam : 0) - read->offset[AXIS_Z]);
}

static void find_lifetimes(const struct chain *chain, int jam, struct lifetime *lifetimes) {
    for (int i = 0; i < chain->values.count; i++) lifetimes[i] = (struct lifetime){.reads.reached = true};
    EACH(level, chain->levels) {
        EACH(read, level->reads) note_read(chain, level, read, jam, lifetimes);
    }
}

// Lays out the rings, into `rings` if it is given. Returns the bytes that one level of one wave touches.
static double lay_out(const struct problem *problem, struct blocking *blocking, const struct lifetime *lifetimes,
                      struct ring *rings) {
    const struct chain *chain = problem->chain;
    const int *patch = blocking->shape.patch;
    double wave_bytes = 0;
    blocking->scratch_bytes = 0;
    for (int value = 0; value < chain->values.count; value++) {
        if (chain_ring_of(chain, value) != value) continue;
        const struct lifetime *lifetime = &lifetimes[value];
        const struct reach *reads = &lifetime->reads;
        int level = chain->values.at[value].level;
        struct ring ring = {.copies = 1 + lifetime->needs_copy, .reads = *reads, .offset = blocking->scratch_bytes};
        if (level >= 0)
            ring.skew = max_int(lifetime->kept - chain->lag,
                                ring.copies == 1 && chain_hands_on(chain, value) ? lifetime->clearance : -chain->lag);
        ring.rows = blocking->shape.depth * (chain->lag + ring.skew) + patch[AXIS_Z] + lifetime->kept;
        ring.pitch =
            (patch[AXIS_X] + (int)(reads->high[AXIS_X] - reads->low[AXIS_X])) | 1; // Odd, against aliasing at 4 KiB.
        ring.slab_rows = (patch[AXIS_Y] + (int)(reads->high[AXIS_Y] - reads->low[AXIS_Y])) | 1;
        int64_t slab_bytes =
            (int64_t)ring.pitch * ring.slab_rows * plan_vector_bytes(problem->plan, chain->values.at[value].node->type);
        blocking->scratch_bytes += round_up(slab_bytes * ring.rows * ring.copies, 64);
        wave_bytes +=
            (double)slab_bytes * (patch[AXIS_Z] * ring.copies + max_int(lifetime->kept, chain->lag + ring.skew));
        if (rings) rings[value] = ring;
    }
    return wave_bytes;
}

// For transposing a row in and out. One that is short, or longer than the grid's, is also copied in pieces.
static double row_cycles(const struct plan *plan, const struct blocking *blocking) {
    int64_t vectors = blocking->shape.patch[AXIS_X], cells = vectors * plan->run, size = plan->sizes[AXIS_X];
    int64_t pieces = 1 + (plan->module->periodic[AXIS_X] ? ceil_div(cells, size) : 1);
    return (double)(12 * vectors + (vectors < plan->run || cells > size ? CYCLES_PER_PIECE * pieces : 0));
}

static double pass_seconds(const struct problem *problem, const struct blocking *blocking, double wave_bytes) {
    const struct plan *plan = problem->plan;
    const struct target *target = &plan->target;
    const struct chain *chain = problem->chain;
    const int *patch = blocking->shape.patch;
    int depth = blocking->shape.depth;
    double vectors = patch[AXIS_X], values = chain->values.count / 2.0;

    double from_l2 = wave_bytes <= 0.9 * target->l1_bytes ? 3.0 / (patch[AXIS_Z] + 3) : 1;
    double cycles = 0.4 * chain->work + values * (0.3 + 1.2 * from_l2) +
                    (chain->edge_work - chain->work) * 4.0 / vectors / (double)blocking->tilings[AXIS_X].count;
    cycles += chain->levels.count * (40.0 / blocking->jam / patch[AXIS_Y] + 8) / vectors;
    // A deep stencil in 3-D fetches each of its further planes from far away.
    EACH(value, chain->values) {
        int64_t planes = value->reads.high[AXIS_Z] - value->reads.low[AXIS_Z];
        if (plan->module->rank == 3) cycles += 7.0 * (double)max_i64(planes - 2, 0);
    }
    double crowding = fmax(2.0 * (double)blocking->scratch_bytes * target->processors / (double)target->cache_bytes, 1);
    double lines = values * target->vector_bytes / 64; // That a step of one vector fetches from beyond L2.
    if (blocking->scratch_bytes > target->l2_bytes * 7 / 10)
        cycles += lines * 4 * (2 * wave_bytes > target->l2_bytes ? 1 : 0.5) * fmin(crowding, MOST_CROWDING);

    // Halo rows are computed for half the steps, on average.
    double computed = 1;
    for (int axis = 0; axis < AXIS_X; axis++) {
        const struct tiling *tiling = &blocking->tilings[axis];
        computed *= (fmin((double)(tiling->count * tiling->extent),
                          (double)(plan->sizes[axis] + 4 * tiling->count * tiling->halo)) +
                     (double)plan->sizes[axis]) /
                    2;
    }
    computed *= (double)strip_count(blocking) / (double)blocking->tilings[AXIS_Y].count * vectors;
    double transposing = tiled_cells(blocking) / plan->run / vectors * chain->fields.count * row_cycles(plan, blocking);
    double compute = (computed * depth * cycles + transposing) / target->hertz;
    // Whole rows follow each other in memory, and a strip of them is one stream for each plane.
    bool breaks_streams =
        plan->module->rank == 3 && blocking->tilings[AXIS_X].count > 1 && plan->footprint > (double)target->cache_bytes;
    double short_rows = 1 + (breaks_streams ? 2048 : 512) / (vectors * target->vector_bytes);
    return shared_seconds(plan, blocking, compute, short_rows * memory_seconds(plan, traffic_bytes(problem, blocking)));
}

static void try_shape(const struct problem *problem, struct blocking candidate, const struct lifetime *lifetimes,
                      struct blocking *best) {
    const struct plan *plan = problem->plan;
    int *patch = candidate.shape.patch;
    if (patch[AXIS_Z] % candidate.jam) return;
    if (patch[AXIS_X] <= candidate.unroll + 1) candidate.unroll = patch[AXIS_X];
    while (patch[AXIS_X] % candidate.unroll) candidate.unroll /= 2;
    for (int value = 0; value < problem->chain->values.count; value++)
        if (max_i64(-lifetimes[value].reads.low[AXIS_X], lifetimes[value].reads.high[AXIS_X]) > patch[AXIS_X]) return;
    if (!tile_row(problem, &candidate) || !tile_by_extent(problem, &candidate, AXIS_Y, patch[AXIS_Y], 1)) return;
    double wave_bytes = lay_out(problem, &candidate, lifetimes, nullptr);
    if (candidate.scratch_bytes > MOST_SCRATCH_BYTES) return;

    int64_t strips = strip_count(&candidate), threads = plan->target.processors;
    struct choices pieces =
        choices_or(problem->forced.team[AXIS_Z], CHOICES(1, (int)max_i64(threads / strips, 1),
                                                         (int)ceil_div(4 * threads, strips), (int)min_i64(threads, 2)));
    for (int i = 0; i < pieces.count; i++) {
        tile_by_count(problem, &candidate, AXIS_Z, pieces.at[i]);
        candidate.shape.team[AXIS_Z] = (int)candidate.tilings[AXIS_Z].count;
        consider(problem, &candidate, pass_seconds(problem, &candidate, wave_bytes), best);
    }
}

// Among them is the least that holds a whole row. An even count lets a checkerboard skip every other vector.
static struct choices vector_choices(const struct problem *problem) {
    const struct plan *plan = problem->plan;
    const struct reach *margin = &problem->chain->margin;
    struct choices choices = CHOICES(2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 72, 96, 128);
    int64_t outside = plan->module->periodic[AXIS_X] ? 0 : margin->high[AXIS_X] - margin->low[AXIS_X];
    int64_t whole = round_up(ceil_div(plan->sizes[AXIS_X] + outside, plan->run), 2);
    if (whole < choices.at[choices.count - 1]) choices.at[choices.count++] = (int)whole;
    return choices;
}

const char *choose_wavefront(const struct problem *problem, struct blocking *best) {
    struct plan *plan = problem->plan;
    struct chain *chain = problem->chain;
    const struct shape *forced = &problem->forced;
    if (plan->module->rank == 1) return "it needs a grid of 2 or 3 axes";
    if (forced->depth > 4 * DEEPEST) return "that many steps cannot be in flight";
    chain_stream_along(chain, AXIS_Z);
    struct lifetime *lifetimes = NEW(&plan->arena, struct lifetime, chain->values.count);
    if (!lifetimes) return "memory ran out";

    // Each turn of the inner loop takes several rows and vectors, so that they share their loads.
    int results = 1;
    EACH(level, chain->levels) results = max_int(results, level->results.count + level->work / 40);
    int cells = plan->target.vector_registers / 4 / results;
    struct blocking candidate = {.chain = chain, .jam = cells >= 2 && forced->patch[AXIS_Z] % 2 == 0 ? 2 : 1};
    candidate.unroll = cells >= 8 ? 4 : cells >= 4 ? 2 : 1;
    find_lifetimes(chain, candidate.jam, lifetimes);

    bool is_3d = plan->module->rank == 3;
    struct choices choices[] = {
        choices_or(forced->patch[AXIS_Z], is_3d ? CHOICES(2) : CHOICES(1, 2, 4, 6, 8, 12, 16, 24)),
        choices_or(forced->patch[AXIS_Y], is_3d ? CHOICES(8, 16, 24, 32, 48, 64, 96) : CHOICES(1)),
        choices_or(forced->patch[AXIS_X], vector_choices(problem)),
        depth_choices(problem, DEEPEST),
    };
    int picks[COUNT_OF(choices)] = {};
    do {
        candidate.shape =
            (struct shape){.schedule = SCHEDULE_WAVEFRONT, .depth = choices[AXES].at[picks[AXES]], .team = {1, 1, 1}};
        for (int axis = 0; axis < AXES; axis++) candidate.shape.patch[axis] = choices[axis].at[picks[axis]];
        try_shape(problem, candidate, lifetimes, best);
    } while (next_combination(choices, picks, COUNT_OF(choices)));
    if (!best->chain) return "no strip that fits in memory is wider than its halo";
    best->rings = NEW(&plan->arena, struct ring, chain->values.count);
    lay_out(problem, best, lifetimes, best->rings);
    best->prefetches = plan->footprint > (double)plan->target.l2_bytes * plan->target.processors * 1.5;
    best->coordinates_offset = best->scratch_bytes;
    best->scratch_bytes += row_workspace_bytes(plan, best);
    return nullptr;
}
