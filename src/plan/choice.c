// Makes the plans that are worth comparing for a request, and chooses among them.
#include "plan/planner.h"

constexpr double BRIEF_RUN_SECONDS = 100e-6;
constexpr double BRIEF_SLOWDOWN = 1.25;
constexpr int LEAST_STEPS_FOR_INVARIANTS = 4;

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
// the device alone. `*out` is null if the schedule declines.
static gstep_status try_resident(struct plan_request request, bool *orders_sums, struct plan **out) {
    struct arena arena = {};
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
    if (!status && is_wanted) status = plan_as_asked(&request, (struct decisions){}, out);
    arena_free(&arena);
    return status == GSTEP_ERROR_MEMORY ? status : GSTEP_OK;
}

static bool can_be_resident(const struct plan_request *request) {
    return request->target->family == FAMILY_CUDA && request->block == request->module->step &&
           !request->is_single_step;
}

static bool is_shaped(const struct shape *shape) {
    bool is_given = shape->depth;
    for (int axis = 0; axis < AXES; axis++) is_given |= shape->patch[axis] || shape->team[axis];
    return is_given;
}

// What reading a stored invariant costs, in instructions. 0 where the compiler keeps invariants in registers.
static int work_per_byte(const struct plan *plan) {
    bool takes_single_steps = plan->target.family == FAMILY_CPU ? plan_shape(plan).depth == 1 : !plan->main;
    bool waits_for_memory = takes_single_steps && plan->footprint > (double)plan->target.cache_bytes;
    enum schedule schedule = plan_shape(plan).schedule;
    if (schedule == SCHEDULE_TILES || schedule == SCHEDULE_POINTWISE) return 0;
    if (plan->target.family == FAMILY_CPU) return waits_for_memory ? 5 : 1;
    return waits_for_memory ? 10 : plan->main ? 4 : 2;
}

static bool gains_from_invariants(struct plan *plan, int64_t steps) {
    bool gains = false;
    for (int number = plan->block->first_segment; number <= plan->block->last_segment; number++)
        gains |= steps >= LEAST_STEPS_FOR_INVARIANTS && work_per_byte(plan) &&
                 find_invariants(plan, plan->segments[number - 1].quiet->segment, work_per_byte(plan)).count;
    return gains;
}

// A run of many steps can afford to prepare arrays for them. A first plan shows which would pay.
static gstep_status plan_passes(const struct plan_request *request, struct decisions decisions, struct plan **out) {
    TRY(plan_as_asked(request, decisions, out));
    struct plan *first = *out, *second = nullptr;
    if (request->block != request->module->step || request->is_single_step || request->is_frugal ||
        plan_is_resident(first))
        return GSTEP_OK;
    decisions.aligns_rows = gains_from_aligning(first, request->steps);
    decisions.work_per_byte = gains_from_invariants(first, request->steps) ? work_per_byte(first) : 0;
    if (has_float_sum(&first->arena, request)) decisions.run = first->run; // It gives the sum its order.
    gstep_status status = arena_status(&first->arena);
    if (!status && (decisions.aligns_rows || decisions.work_per_byte))
        status = plan_as_asked(request, decisions, &second);
    if (!second && status != GSTEP_ERROR_MEMORY) return GSTEP_OK;
    plan_free(first);
    *out = second;
    return status;
}

static gstep_status choose_plan(const struct plan_request *request, struct plan **out) {
    const struct shape *forced = &request->forced;
    struct plan *resident = nullptr;
    bool orders_sums = false, forces_resident = forced->schedule == SCHEDULE_RESIDENT;
    if (can_be_resident(request)) TRY(try_resident(*request, &orders_sums, &resident));
    const struct blocking *tiles = resident ? resident->main : nullptr;
    bool takes_resident = tiles && forces_resident && !is_shaped(forced);
    struct decisions decisions = {orders_sums && !forces_resident ? tiles : nullptr};
    gstep_status status = takes_resident ? GSTEP_OK : plan_passes(request, decisions, out);
    if (!status && tiles && !forced->schedule) takes_resident = resident->step_seconds < (*out)->step_seconds;
    plan_free(takes_resident ? *out : resident);
    if (takes_resident) *out = resident;
    if (!status) (*out)->orders_sums = orders_sums;
    return status;
}

// Compiling takes time in proportion to the patch.
static gstep_status halve_patch(struct plan_request request, struct plan **plan) {
    struct plan *smaller = nullptr;
    request.forced = (struct shape){SCHEDULE_RESIDENT, .patch[AXIS_Z] = (plan_shape(*plan).patch[AXIS_Z] + 1) / 2};
    gstep_status status = plan_as_asked(&request, (struct decisions){}, &smaller);
    bool pays = !status && smaller->step_seconds < BRIEF_SLOWDOWN * (*plan)->step_seconds;
    plan_free(pays ? *plan : smaller);
    if (pays) *plan = smaller;
    if (status != GSTEP_ERROR_MEMORY) return GSTEP_OK;
    plan_free(*plan);
    *plan = nullptr;
    return status;
}

gstep_status plan_create(const struct plan_request *request, struct plan **out) {
    struct plan_request unforced = *request;
    unforced.forced = (struct shape){};
    *out = nullptr;
    gstep_status status = choose_plan(request, out);
    if (status == GSTEP_ERROR_ARGUMENT && request->forced.is_advice) status = choose_plan(&unforced, out);
    TRY(status);
    bool is_brief = can_be_resident(request) && !request->forced.schedule && request->steps < LONG_RUN_STEPS &&
                    (*out)->step_seconds * (double)request->steps < BRIEF_RUN_SECONDS;
    if (is_brief && plan_is_resident(*out) && !(*out)->orders_sums && plan_shape(*out).patch[AXIS_Z] > 4)
        TRY(halve_patch(*request, out));
    (*out)->is_brief = is_brief;
    return GSTEP_OK;
}
