// Chooses between a resident plan and one of passes.
#include "plan/planner.h"

#define BRIEF_RUN_SECONDS 100e-6

static bool has_float_sum(struct arena *arena, const struct plan_request *request) {
    struct walk walk = {.arena = arena, .is_leaf = is_same_all_run};
    for (int number = request->block->first_segment; number <= request->block->last_segment; number++)
        segment_walk(request->module->segments.at[number - 1], &walk);
    EACH(node, walk.order) {
        if (is_float_sum(*node)) return true;
    }
    return false;
}

// The resident tiles give a float sum its order in every schedule, so they must follow from the program, the grid and
// the device alone. `*out` is NULL if the schedule declines.
static gstep_status try_resident(struct plan_request request, bool *orders_sums, struct plan **out) {
    struct arena arena = {0};
    const struct module *module = request.module;
    word *defaults = NEW(&arena, word, module->parameters.count);
    *orders_sums = has_float_sum(&arena, &request);
    gstep_status status = arena_status(&arena);
    bool is_wanted = *orders_sums || !request.forced.schedule;
    if (!status && *orders_sums) {
        for (int i = 0; i < module->parameters.count; i++) defaults[i] = module->parameters.at[i].initial;
        request.settings.parameters = defaults, request.spill_retries = 0, request.steps = LONG_RUN_STEPS;
    }
    request.forced = (struct shape){.schedule = SCHEDULE_RESIDENT};
    if (!status && is_wanted) status = plan_as_asked(&request, NULL, out);
    arena_free(&arena);
    return status == GSTEP_ERROR_MEMORY ? status : GSTEP_OK;
}

static bool can_be_resident(const struct plan_request *request) {
    return request->target->family == FAMILY_CUDA && request->block == request->module->step &&
           !request->is_single_step;
}

gstep_status plan_create(const struct plan_request *request, struct plan **out) {
    struct plan *resident = NULL;
    bool orders_sums = false, is_resident_forced = request->forced.schedule == SCHEDULE_RESIDENT;
    *out = NULL;
    if (can_be_resident(request)) TRY(try_resident(*request, &orders_sums, &resident));
    const struct blocking *tiles = resident ? resident->main : NULL;
    gstep_status status = GSTEP_OK;
    bool is_shaped = request->forced.depth || request->forced.patch[AXIS_X] || request->forced.team[AXIS_X];
    bool takes_resident = tiles && is_resident_forced && !is_shaped;
    if (!takes_resident) status = plan_as_asked(request, orders_sums && !is_resident_forced ? tiles : NULL, out);
    if (!status && tiles &&
        (takes_resident || (!request->forced.schedule && resident->step_seconds < (*out)->step_seconds))) {
        struct plan *slower = *out;
        *out = resident, resident = slower;
    }
    plan_free(resident);
    if (!status && can_be_resident(request) && !request->forced.schedule && request->steps < LONG_RUN_STEPS)
        (*out)->is_brief = (*out)->step_seconds * (double)request->steps < BRIEF_RUN_SECONDS;
    return status;
}
