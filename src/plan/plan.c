// Plans a block: each segment gets its routes, and each innermost loop a blocked pass if one suits it.
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>

constexpr int MOST_PLAN_NODES = 400000;

struct pass *add_pass(struct plan *plan, struct route *route, enum pass_kind kind) {
    struct pass *pass = NEW(&plan->arena, struct pass, 1);
    if (!pass || !PUSH(&plan->arena, route->passes, pass)) return nullptr;
    *pass = (struct pass){.kind = kind, .route = route};
    return pass;
}

void add_input(struct plan *plan, struct pass *pass, const struct node *node, bool elsewhere) {
    EACH(input, pass->inputs) {
        if (input->node != node) continue;
        input->elsewhere |= elsewhere;
        return;
    }
    PUSH(&plan->arena, pass->inputs, (struct input){node, elsewhere});
}

void route_walk(const struct route *route, struct walk *walk) {
    EACH(assignment, route->segment->assignments) walk_add(walk, assignment->value);
    EACH(event, route->events) walk_add(walk, event->value);
}

bool is_read_only(const struct plan *plan, const struct node *array) {
    return array->op == OP_LOAD && !module_writes(plan->module, plan->block, array->index);
}

const struct segment *rewritten_segment(struct plan *plan, const struct segment *segment, const struct map *rewritten) {
    struct arena *arena = &plan->arena;
    struct segment *copy = NEW(arena, struct segment, 1);
    if (graph_failed(&plan->graph) || !rewritten->count) return segment;
    *copy = (struct segment){segment->number, segment->loop};
    EACH(assignment, segment->assignments) {
        const struct node *value = map_pointer(rewritten, assignment->value);
        PUSH(arena, copy->assignments, (struct assignment){assignment->variable, value ? value : assignment->value});
    }
    EACH(event, segment->events) {
        const struct node *value = map_pointer(rewritten, event->value);
        PUSH(arena, copy->events,
             (struct event){value ? value : event->value, event->every, event->record, event->slices});
    }
    return copy;
}

struct planner {
    struct plan *plan;
    const struct plan_request *request;
    struct evaluator *evaluator;
    bool has_reductions;
    int innermost_loops;
    double most_saved; // By the plan's main blocking: the steps that it runs.
};

static void survey(struct planner *planner) {
    struct plan *plan = planner->plan;
    struct walk walk = {.arena = &plan->arena, .is_leaf = is_same_all_run};
    EACH(route, plan->routes) route_walk(*route, &walk);
    for (int number = plan->block->first_segment; number <= plan->block->last_segment; number++)
        planner->innermost_loops += plan->module->segments.at[number - 1]->loop->body.count == 1;
    EACH(node, walk.order) {
        plan->control_reads_results |= is_grid_result(plan, *node);
        planner->has_reductions |= (*node)->op == OP_REDUCE;
    }
}

static bool try_blocking(struct planner *planner, const struct segment *segment, const struct segment_plan *routes) {
    struct plan *plan = planner->plan;
    const struct plan_request *request = planner->request;
    if (segment->loop->body.count > 1 || segment->loop == plan->module->init ||
        request->forced.schedule == SCHEDULE_PLAIN)
        return false;
    struct problem problem = {.plan = plan,
                              .evaluator = planner->evaluator,
                              .forced = request->forced,
                              .steps = routes->quiet->stretch,
                              .is_whole_run = !segment->loop->outer && routes->quiet->stretch == request->steps,
                              .spill_retries = request->spill_retries};
    // One kernel has one block size, and the order of a sum depends on it.
    if (planner->has_reductions || planner->innermost_loops > 1) problem.threads = usual_threads(plan);
    const char *obstacle = plan->cells ? plan_blocked_pass(plan, routes->quiet, problem) : "the grid is empty";
    if (obstacle) plan->obstacle = obstacle;
    if (obstacle || !routes->quiet->passes.count || !routes->quiet->passes.at[0]->blocking) return false;
    if (!plan->main || (double)problem.steps > planner->most_saved) {
        plan->main = routes->quiet->passes.at[0]->blocking;
        planner->most_saved = (double)problem.steps;
    }
    return true;
}

static int64_t passes_of(const struct planner *planner, const struct loop *loop) {
    return max_i64(loop->count ? evaluate_integer(planner->evaluator, loop->count) : planner->request->steps, 1);
}

static void weigh_routes(const struct planner *planner, const struct segment_plan *routes) {
    const struct loop *innermost = routes->quiet->segment->loop;
    double runs = 1, due = 0;
    for (const struct loop *loop = innermost; loop->outer; loop = loop->outer) runs *= (double)passes_of(planner, loop);
    int64_t stretch = innermost->body.count == 1 ? passes_of(planner, innermost) : 1;
    EACH(event, routes->rare) {
        int64_t every = max_i64(evaluate_integer(planner->evaluator, event->every), 1);
        stretch = min_i64(stretch, every - 1);
        due = fmax(due, 1 / (double)every);
    }
    routes->quiet->runs = runs * (1 - due), routes->quiet->stretch = max_i64(stretch, 1);
    if (routes->due) routes->due->runs = runs * due, routes->due->stretch = 1;
}

static void add_routes(struct planner *planner, const struct segment *segment) {
    struct plan *plan = planner->plan;
    struct segment_plan *routes = &plan->segments[segment->number - 1];
    struct route *quiet = NEW(&plan->arena, struct route, 2), *due = quiet + !!quiet;
    if (!quiet) return;
    quiet->segment = due->segment = segment;
    sort_events(plan, segment, &quiet->events, &routes->rare, &due->events);
    if (segment->number == segment->loop->first_segment)
        routes->counter_word = segment->loop->count ? plan->state_words++ : STATE_STEP;
    PUSH(&plan->arena, plan->routes, routes->quiet = quiet);
    if (routes->rare.count) PUSH(&plan->arena, plan->routes, routes->due = due);
    weigh_routes(planner, routes);
}

static bool has_reduction(const struct route *route) {
    EACH(pass, route->passes) {
        EACH(output, (*pass)->outputs) {
            if (output->kind == OUTPUT_REDUCE) return true;
        }
    }
    return false;
}

static void plan_one_step(const struct planner *planner, struct route *route) {
    struct plan *plan = planner->plan;
    struct shape forced = planner->request->forced;
    plan_plain_passes(plan, route, nullptr);
    if (forced.schedule == SCHEDULE_PLAIN || plan->block == plan->module->init || route == plan->opening ||
        graph_failed(&plan->graph))
        return;
    // A forced schedule is for a loop's usual steps, and must not hide that it declines them for another reason.
    if (plan->main) forced = (struct shape){};
    if (forced.schedule && (route != plan->segments[route->segment->number - 1].quiet || !has_reduction(route))) return;
    const struct blocking *stage = stage_route(route, (struct problem){plan, planner->evaluator, .forced = forced});
    if (!plan->main) plan->main = stage;
}

static void plan_passes(struct planner *planner) {
    struct plan *plan = planner->plan;
    EACH(route, plan->routes) {
        const struct segment_plan *routes = &plan->segments[(*route)->segment->number - 1];
        if (graph_failed(&plan->graph)) return;
        (*route)->takes_many_steps = *route == routes->quiet && try_blocking(planner, (*route)->segment, routes);
        if (!(*route)->takes_many_steps) plan_one_step(planner, *route);
        if (!graph_failed(&plan->graph)) assign_slots(plan, *route);
    }
}

static bool is_used(const struct plan *plan, int variable) {
    return plan->module->variables.at[variable].symbol >= 0 || module_writes(plan->module, plan->block, variable) ||
           (plan->opening && segment_assignment(plan->opening->segment, variable));
}

static void place_variables(struct plan *plan) {
    const struct module *module = plan->module;
    plan->state_words = FIXED_STATE;
    for (int i = 0; i < module->variables.count; i++) {
        const struct variable *variable = &module->variables.at[i];
        plan->variable_places[i] = variable->kind == GSTEP_SCALAR ? plan->state_words++
                                   : is_used(plan, i)             ? plan->slots.count
                                                                  : -1;
        if (variable->kind == GSTEP_SCALAR || plan->variable_places[i] < 0) continue;
        PUSH(&plan->arena, plan->slots,
             (struct slot){variable->type, SHAPE_GRID, i, variable->symbol >= 0 ? variable : nullptr});
        if (variable->kind == GSTEP_FIELD)
            plan->footprint += (double)plan->cells * (double)gstep_type_size(variable->type) *
                               (1 + module_writes(module, plan->block, i));
    }
}

static bool needs_no_control(const struct plan *plan) {
    const struct segment *segment = plan->module->segments.at[plan->block->first_segment - 1];
    const struct pass *pass = plan->passes.count == 1 ? plan->passes.at[0] : nullptr;
    return pass && pass->kind == PASS_CELLS && plan->block->body.count == 1 && !pass->latches.count &&
           !pass->route->moves.count && !segment->events.count && segment->assignments.count == 1 &&
           is_cellwise(segment->assignments.at[0].value) && !plan->control_reads_results;
}

static gstep_status check_limits(const struct plan *plan, const struct plan_request *request) {
    const struct target *target = &plan->target;
    const char *file_name = plan->module->source->file_name;
    TRY(arena_status(&plan->arena));
    if (plan->graph.full)
        return FAIL(GSTEP_ERROR_SOURCE,
                    "%s: spelling out the program's shifts takes more than %d operations; store some stages in fields",
                    file_name, MOST_PLAN_NODES);
    if (request->forced.schedule > SCHEDULE_PLAIN && !plan->main && plan->cells)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "the %s schedule declines this program: %s; leave the schedule to gridstep, or choose plain",
                    schedule_name(request->forced.schedule), plan->obstacle);
    if (target->most_buffers && plan->buffer_count > target->most_buffers)
        return FAIL(GSTEP_ERROR_SOURCE,
                    "%s: the program needs %d buffers, and this device takes %d; use fewer fields, or another device",
                    file_name, plan->buffer_count, target->most_buffers);
    if (target->family != FAMILY_CPU && plan_shared_bytes(plan) > target->shared_bytes)
        return FAIL(GSTEP_ERROR_SOURCE,
                    "%s: the program keeps %d scalars and arrays, which is more than this device's shared memory "
                    "holds; use fewer, or the CPU",
                    file_name, plan->state_words);
    return GSTEP_OK;
}

// Stored temporaries can be four times as large as the grid.
static bool needs_wide_indices(const struct plan *plan) {
    double cells = (double)max_i64(plan->pitch, 1);
    for (int axis = 0; axis < AXIS_X; axis++) cells *= (double)max_i64(plan->sizes[axis], 1);
    return 4 * cells + 0x1p25 >= 0x1p31;
}

static gstep_status lay_out_routes(struct planner *planner, int work_per_byte) {
    struct plan *plan = planner->plan;
    int first = plan->block->first_segment, count = plan->block->last_segment + 1 - first;
    const struct segment **segments = NEW(&plan->arena, const struct segment *, count);
    for (int i = 0; i < count && segments; i++)
        segments[i] =
            narrow_indices(plan, planner->request->settings.extents, plan->module->segments.at[first + i - 1]);
    if (segments && work_per_byte && (plan->opening = NEW(&plan->arena, struct route, 1))) {
        plan->opening->segment = store_invariants(plan, segments, count, work_per_byte);
        plan->opening->runs = 1 / (double)passes_of(planner, plan->block);
        PUSH(&plan->arena, plan->routes, plan->opening);
    }
    plan->segments = NEW(&plan->arena, struct segment_plan, plan->module->segments.count);
    plan->variable_places = NEW(&plan->arena, int, plan->module->variables.count);
    TRY(arena_status(&plan->arena));
    place_variables(plan);
    for (int i = 0; i < count; i++) add_routes(planner, segments[i]);
    return arena_status(&plan->arena);
}

static gstep_status fill_plan(struct plan *plan, const struct plan_request *request, struct decisions decisions) {
    plan->cells = 1;
    for (int axis = 0; axis < AXES; axis++) {
        plan->sizes[axis] = request->settings.extents[axis];
        plan->cells *= plan->sizes[axis];
    }
    plan->pitch = plan->sizes[AXIS_X];
    plan->wide = needs_wide_indices(plan);
    plan->aligns_rows =
        decisions.aligns_rows || (request->forced.schedule == SCHEDULE_RESIDENT && plan->sizes[AXIS_X] % WIDEST_GRAIN);

    struct evaluator evaluator = {.settings = request->settings, .walk.arena = &plan->arena};
    struct planner planner = {.plan = plan, .request = request, .evaluator = &evaluator};
    TRY(lay_out_routes(&planner, decisions.work_per_byte));
    plan->run = decisions.run ? decisions.run : cells_per_run(plan);
    survey(&planner);
    if (request->forced.schedule == SCHEDULE_RESIDENT && plan->cells) {
        plan->obstacle = plan_resident(
            (struct problem){plan, &evaluator, .forced = request->forced, .spill_retries = request->spill_retries});
        if (plan->obstacle) return check_limits(plan, request);
    } else {
        plan_passes(&planner);
    }
    EACH(route, plan->routes) {
        EACH(pass, (*route)->passes) {
            (*pass)->number = plan->passes.count;
            PUSH(&plan->arena, plan->passes, *pass);
        }
    }
    if (plan->aligns_rows && !graph_failed(&plan->graph)) align_rows(plan);
    plan->wide = needs_wide_indices(plan);
    plan->is_direct = request->is_single_step && !graph_failed(&plan->graph) && needs_no_control(plan);
    if (!graph_failed(&plan->graph)) plan_launch(plan, request->spill_retries);

    return check_limits(plan, request);
}

gstep_status plan_as_asked(const struct plan_request *request, struct decisions decisions, struct plan **out) {
    struct plan *plan = *out = calloc(1, sizeof *plan);
    if (!plan) return OUT_OF_MEMORY();
    plan->graph = (struct graph){.arena = &plan->arena, .parent = &request->module->graph, .limit = MOST_PLAN_NODES};
    plan->module = request->module;
    plan->block = request->block;
    plan->target = *request->target;
    struct blocking *own = decisions.summing ? NEW(&plan->arena, struct blocking, 1) : nullptr;
    if (own) *own = *decisions.summing, own->chain = nullptr;
    plan->summing = own;
    gstep_status status = fill_plan(plan, request, decisions);
    if (status) {
        plan_free(plan);
        *out = nullptr;
    }
    return status;
}

void plan_free(struct plan *plan) {
    if (!plan) return;
    arena_free(&plan->arena);
    free(plan);
}
