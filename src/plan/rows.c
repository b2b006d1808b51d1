// Transposed rows: what the wavefront and the pipeline share.
#include "plan/planner.h"

#include <math.h>

int plan_vector_bytes(const struct plan *plan, gstep_type type) {
    return type == GSTEP_BOOL ? plan->target.vector_bytes : plan->run * (int)gstep_type_size(type);
}

int64_t pipeline_row_bytes(const struct plan *plan, const struct blocking *blocking, const struct chain_field *field) {
    int64_t vectors = blocking->shape.patch[AXIS_X] + 2 * blocking->pad;
    return round_up(vectors * plan_vector_bytes(plan, blocking->chain->values.at[field->input].node->type), 128) + 64;
}

// The coordinates of a row and its twin, and then a row and a vector for transposing.
int64_t row_workspace_bytes(const struct plan *plan, const struct blocking *blocking) {
    int64_t vectors = blocking->shape.patch[AXIS_X];
    return ((2 + blocking->chain->twins) * vectors + 1 + 2 * (int64_t)blocking->pad) * plan->target.vector_bytes;
}

bool tile_row(const struct problem *problem, struct blocking *blocking) {
    const struct plan *plan = problem->plan;
    int64_t width = (int64_t)blocking->shape.patch[AXIS_X] * plan->run;
    if (!plan->module->periodic[AXIS_X] || width != plan->sizes[AXIS_X])
        return tile_by_extent(problem, blocking, AXIS_X, width, 1);
    // A row's ends are joined by rotating its lanes, which is just what a periodic axis of that length needs.
    blocking->tilings[AXIS_X] = (struct tiling){.count = 1, .stride = width, .extent = width};
    return true;
}

double shared_seconds(const struct plan *plan, const struct blocking *blocking, double compute, double memory) {
    int64_t tiles = tile_count(blocking), workers = min_i64(tiles, plan->target.processors);
    double share = (double)ceil_div(tiles, workers) / (double)tiles;
    double memory_share = fmax(share * fmin(plan->target.processors, MEMORY_SATURATING_THREADS), 1);
    return compute * share + 0.7 * memory * memory_share + (workers > 1 ? WAKING_SECONDS : 0.05e-6);
}
