// A step that cannot be blocked in time may still have many stages, and plain passes send each to memory and back.
// A CPU can instead write all the fields in one blocked pass of a single step. Plain passes before and after it do
// the reductions and the records.
#include "plan/planner.h"

constexpr int LEAST_SAVING = 2; // As a factor of the traffic; transposing the rows takes the rest.

static int64_t bytes_per_cell(const struct route *route) {
    int64_t bytes = 0;
    EACH(pass, route->passes) {
        EACH(input, (*pass)->inputs) bytes += (int64_t)gstep_type_size(input->node->type);
        EACH(output, (*pass)->outputs)
            bytes += output->kind == OUTPUT_STORE ? (int64_t)gstep_type_size(output->node->type) : 0;
    }
    return bytes;
}

const struct blocking *stage_route(struct route *route, struct problem problem) {
    struct plan *plan = problem.plan;
    bool is_forced = problem.forced.schedule;
    if (plan->target.family != FAMILY_CPU || !plan->cells ||
        !(is_forced || (!is_cached(plan) && route->passes.count > 2)))
        return nullptr;

    struct route plain = *route, alone = {route->segment};
    problem.is_stage = true, problem.steps = 1, problem.is_whole_run = false;
    if (plan_blocked_pass(plan, &alone, problem) || !alone.passes.count) return nullptr;
    struct pass *stage = alone.passes.at[0];
    stage->route = route;
    route->passes = (pass_list){};
    if (plan_plain_passes(plan, route, stage) &&
        (is_forced || LEAST_SAVING * bytes_per_cell(route) <= bytes_per_cell(&plain)))
        return stage->blocking;
    *route = plain;
    return nullptr;
}
