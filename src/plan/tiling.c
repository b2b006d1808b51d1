// Overlapping tiles, and the search over shapes that all blocked schedules share.
#include "plan/planner.h"

#include <math.h>

struct choices choices_or(int forced, struct choices usual) { return forced ? CHOICES(forced) : usual; }

struct choices depth_choices(const struct problem *problem, int most) {
    static const int depths[] = {1,  2,  3,  4,  6,   8,   10,  12,  16,  20,  24,
                                 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
    if (problem->forced.depth) return CHOICES(min_int(problem->forced.depth, problem->most_depth));
    struct choices choices = {};
    for (int i = 0; i < COUNT_OF(depths) && depths[i] <= min_int(most, problem->most_depth); i++) {
        // A stretch that the program fixes is shared evenly among its passes.
        int depth =
            problem->is_whole_run ? depths[i] : (int)ceil_div(problem->steps, ceil_div(problem->steps, depths[i]));
        if (!choices.count || choices.at[choices.count - 1] != depth) choices.at[choices.count++] = depth;
        if (depths[i] >= problem->steps) break;
    }
    return choices;
}

bool next_combination(const struct choices *choices, int *picks, int count) {
    for (int i = count - 1; i >= 0; i--) {
        if (++picks[i] < choices[i].count) return true;
        picks[i] = 0;
    }
    return false;
}

bool next_shape(const struct problem *problem, struct shape_search *search, struct shape *shape) {
    for (int axis = 0; axis < AXES && !search->has_begun; axis++) {
        search->choices[axis] = choices_or(problem->forced.patch[axis], search->choices[axis]);
        search->choices[AXES + axis] = choices_or(problem->forced.team[axis], search->choices[AXES + axis]);
    }
    if (search->has_begun && !next_combination(search->choices, search->picks, 2 * AXES)) return false;
    for (int axis = 0; axis < AXES; axis++) {
        shape->patch[axis] = search->choices[axis].at[search->picks[axis]];
        shape->team[axis] = search->choices[AXES + axis].at[search->picks[AXES + axis]];
    }
    return search->has_begun = true;
}

struct overhang {
    int64_t halo[SIDES];   // What a tile loses on each side.
    int64_t margin[SIDES]; // What the first and last tile cover beyond the grid.
};

static struct overhang overhang_of(const struct problem *problem, const struct blocking *blocking, int axis,
                                   int grain) {
    const struct chain *chain = problem->chain;
    struct overhang overhang;
    for (int side = 0; side < SIDES; side++) {
        overhang.halo[side] = round_up(chain_halo(chain, axis, side, blocking->shape.depth), grain);
        int64_t outside = side == LOW ? -chain->margin.low[axis] : chain->margin.high[axis];
        overhang.margin[side] = problem->plan->module->periodic[axis] ? overhang.halo[side] : round_up(outside, grain);
    }
    return overhang;
}

bool tile_by_extent(const struct problem *problem, struct blocking *blocking, int axis, int64_t extent, int grain) {
    struct overhang overhang = overhang_of(problem, blocking, axis, grain);
    int64_t covered = problem->plan->sizes[axis] + overhang.margin[LOW] + overhang.margin[HIGH];
    int64_t stride = extent - overhang.halo[LOW] - overhang.halo[HIGH];
    if (covered > extent && (stride <= 0 || (axis == AXIS_X && problem->chain->folds_rows))) return false;
    int64_t count = covered <= extent ? 1 : 1 + ceil_div(covered - extent, stride);
    blocking->tilings[axis] = (struct tiling){count, -overhang.margin[LOW], stride, extent, overhang.halo[LOW]};
    return true;
}

void tile_by_count(const struct problem *problem, struct blocking *blocking, int axis, int64_t count) {
    struct overhang overhang = overhang_of(problem, blocking, axis, 1);
    int64_t halos = overhang.halo[LOW] + overhang.halo[HIGH];
    int64_t covered = problem->plan->sizes[axis] + overhang.margin[LOW] + overhang.margin[HIGH];
    tile_by_extent(problem, blocking, axis, covered <= halos ? covered : halos + ceil_div(covered - halos, count), 1);
}

int64_t strip_count(const struct blocking *blocking) {
    return blocking->tilings[AXIS_Y].count *
           ceil_div(blocking->tilings[AXIS_X].count, blocking->chain ? 1 + blocking->chain->twins : 1);
}

int64_t tile_count(const struct blocking *blocking) { return blocking->tilings[AXIS_Z].count * strip_count(blocking); }

double tiled_cells(const struct blocking *blocking) {
    double cells = 1;
    for (int axis = 0; axis < AXES; axis++)
        cells *= (double)blocking->tilings[axis].count * (double)blocking->tilings[axis].extent;
    return cells;
}

double traffic_bytes(const struct problem *problem, const struct blocking *blocking) {
    double bytes = 0, cells = (double)problem->plan->cells;
    EACH(field, problem->chain->fields) {
        const struct chain_value *input = &problem->chain->values.at[field->input];
        double read =
            input->is_read ? (cells + fmin(tiled_cells(blocking), 8 * cells)) / 2 : 0; // Caches hold some halos.
        bytes += (double)gstep_type_size(field->before->type) * (read + (field->after ? cells : 0));
    }
    return bytes;
}

double memory_seconds(const struct plan *plan, double bytes) {
    return bytes / plan->target.bytes_per_second / (is_cached(plan) ? plan->target.family == FAMILY_CPU ? 3 : 1.6 : 1);
}

// After an odd number of passes, fields that cannot be updated in place are copied back to the caller's arrays.
double seconds_per_step(const struct problem *problem, double pass_seconds, int depth) {
    const struct plan *plan = problem->plan;
    int64_t steps = max_i64(problem->steps, 1), passes = ceil_div(steps, depth);
    double bytes = 0, seconds = pass_seconds * (double)passes;
    EACH(field, problem->chain->fields) {
        if (field->after && is_read_elsewhere(problem->chain, field))
            bytes += 2.0 * (double)plan->cells * (double)gstep_type_size(field->before->type);
    }
    if (problem->is_whole_run && passes % 2 && bytes > 0)
        seconds += memory_seconds(plan, bytes) + (plan->target.family == FAMILY_CPU ? 0 : 10e-6);
    return seconds / (double)steps;
}

void consider(const struct problem *problem, struct blocking *candidate, double pass_seconds, struct blocking *best) {
    candidate->seconds = seconds_per_step(problem, pass_seconds, candidate->shape.depth);
    if (!best->chain || candidate->seconds < best->seconds) *best = *candidate;
}
