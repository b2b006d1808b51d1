// Runs a compiled block: gives it buffers, arguments and state, and puts its results back.
#include "runtime/simulation.h"

#include "support/integers.h"

#include <math.h>
#include <string.h>

static gstep_status allocate_buffers(gstep_simulation *simulation, struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    struct arena *arena = &executable->arena;
    executable->allocations = NEW(arena, struct allocation, plan->buffer_count);
    executable->buffers = NEW(arena, struct buffer, plan->buffer_count);
    executable->arguments = NEW(arena, word, plan->arguments.count);
    executable->state = NEW(arena, word, plan->state_words);
    TRY(arena_status(arena));
    for (int i = 0; i < plan->slots.count; i++) {
        const struct slot *slot = &plan->slots.at[i];
        if (!slot->callers && !is_traded(simulation, slot))
            TRY(allocation_reserve(&executable->allocations[i], simulation->device,
                                   (size_t)plan_slot_bytes(plan, slot)));
        executable->buffers[i] = slot->callers ? variable_buffer(simulation, slot->callers)
                                               : (struct buffer){executable->allocations[i].memory, 0};
    }
    struct allocation *partials = &executable->allocations[plan_partials_buffer(plan)];
    TRY(allocation_reserve(partials, simulation->device,
                           2 * sizeof(word) * (size_t)plan->partials * (size_t)plan->most_reductions));
    executable->buffers[plan_partials_buffer(plan)].memory = partials->memory;
    EACH(pass, plan->passes) executable->seconds_per_pass = fmax(executable->seconds_per_pass, 4 * (*pass)->seconds);
    return allocation_reserve(&executable->workspace, simulation->device, workspace_bytes(plan));
}

static gstep_status compile_anew(gstep_simulation *simulation, struct executable *executable,
                                 struct plan_request request) {
    executable_free(executable);
    executable->forced = request.forced;
    TRY(compilation_create(simulation->device, request, LOADED, &executable->own));
    executable->compilation = &executable->own;
    executable->length_class = length_class(request.steps);
    return GSTEP_OK;
}

gstep_status executable_prepare(gstep_simulation *simulation, struct executable *executable, const struct loop *block,
                                int64_t steps, struct shape forced) {
    bool is_shared = executable->compilation != &executable->own;
    bool is_suited = executable->compilation && executable->length_class == length_class(steps) &&
                     (is_shared || memcmp(&executable->forced, &forced, sizeof forced) == 0);
    if (is_suited && executable->workspace.memory) return GSTEP_OK;
    struct plan_request request = simulation_request(simulation, block, steps);
    request.forced = forced;
    if (!is_suited) TRY(compile_anew(simulation, executable, request));
    gstep_status status = allocate_buffers(simulation, executable);
    const struct plan *plan = executable->compilation->plan;
    if (status == GSTEP_ERROR_MEMORY && (plan->copy_in || plan->opening)) {
        request.is_frugal = true;
        TRY(compile_anew(simulation, executable, request));
        status = allocate_buffers(simulation, executable);
    }
    if (status) executable_free(executable);
    return status;
}

void executable_free(struct executable *executable) {
    for (int i = 0;
         executable->compilation && executable->allocations && i < executable->compilation->plan->buffer_count; i++)
        allocation_free(&executable->allocations[i]);
    allocation_free(&executable->workspace);
    arena_free(&executable->arena);
    compilation_free(&executable->own);
    *executable = (struct executable){};
}

static void set_up(const gstep_simulation *simulation, const struct executable *executable,
                   struct evaluator *evaluator) {
    const struct plan *plan = executable->compilation->plan;
    evaluate_arguments(plan, evaluator, executable->arguments);
    word *state = memset(executable->state, 0, sizeof(word) * (size_t)plan->state_words);
    state[STATE_PASS].as_i32 = NO_PASS;
    state[STATE_STEP].as_i64 = simulation->step;
    for (int slot = 0; slot < plan->slots.count; slot++) state[plan->slot_word + slot].as_i32 = slot;
    for (int i = 0; i < plan->module->variables.count; i++)
        if (plan->module->variables.at[i].kind == GSTEP_SCALAR)
            state[plan->variable_places[i]] = simulation->scalars[i];
    for (int i = 0; i < plan->record_count; i++)
        executable->buffers[plan_record_buffer(plan, i)].memory = simulation->histories[i].buffer.memory;
}

static bool should_stop(gstep_simulation *simulation, int64_t step) {
    return should_cancel(simulation, step) ||
           (simulation->tuning.pause_at > 0 && os_seconds() > simulation->tuning.pause_at);
}

static gstep_status run_until(gstep_simulation *simulation, struct executable *executable, int64_t last_step) {
    const struct plan *plan = executable->compilation->plan;
    struct launch launch = {plan,
                            executable->compilation->kernel->loaded,
                            executable->arguments,
                            executable->state,
                            executable->buffers,
                            executable->workspace.memory,
                            0,
                            simulation->options.flush};
    word *state = executable->state;
    launch.arguments[ARGUMENT_LAST_STEP].as_i64 = last_step;
    for (int i = 0; i < plan->record_count; i++)
        launch.arguments[plan->record_argument + i].as_i64 = simulation->step / simulation->histories[i].every;
    state[STATE_PLACE].as_i32 = 0;
    do {
        int passes = (int)fmin(fmax(LAUNCH_SECONDS / fmax(executable->seconds_per_pass, 1e-7), 1), 1e6);
        double began = os_seconds();
        uint32_t started = state[STATE_PASSES].as_u32;
        TRY(simulation->device->backend->advance(simulation->device, &launch, passes));
        if (state[STATE_PASS].as_i32 != NO_PASS)
            executable->seconds_per_pass = (os_seconds() - began) / (state[STATE_PASSES].as_u32 - started);
        launch.number = launch.number % (1 << 20) + 1; // It keeps its parity, and is never 0 again.

        // The step that is under way is finished. The new limit reaches the device by starting over from this state.
        int64_t *limit = &launch.arguments[ARGUMENT_LAST_STEP].as_i64, step = state[STATE_STEP].as_i64;
        if (state[STATE_PASS].as_i32 != NO_PASS && plan->block == plan->module->step && should_stop(simulation, step) &&
            *limit > step + 1) {
            *limit = step + 1;
            launch.number = 0;
        }
    } while (state[STATE_PASS].as_i32 != NO_PASS);
    return GSTEP_OK;
}

static bool is_callers_field(const struct plan *plan, int slot) { return plan->slots.at[slot].callers; }

static int holder_of(const struct plan *plan, const word *held, int buffer) {
    int slot = 0;
    while (held[slot].as_i32 != buffer && slot + 1 < plan->slots.count) slot++;
    return slot;
}

// Copies the slot's value into the buffer of a slot whose value is dead, and trades their buffers.
static gstep_status move_value(gstep_device *device, void *queue, const struct executable *executable, word *held,
                               int slot, int dead) {
    const struct plan *plan = executable->compilation->plan;
    word from = held[slot], to = held[dead];
    held[slot] = to, held[dead] = from;
    size_t bytes = (size_t)plan_slot_bytes(plan, &plan->slots.at[slot]);
    return bytes ? device->backend->copy(device, queue, executable->buffers[to.as_i32],
                                         executable->buffers[from.as_i32], bytes)
                 : GSTEP_OK;
}

// Fields end in the caller's arrays. One that finds another field there first moves that one to a spare buffer.
static gstep_status queue_moves(gstep_device *device, void *queue, const struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    word *held = executable->state + plan->slot_word;
    for (int slot = 0; slot < plan->slots.count; slot++) {
        if (!is_callers_field(plan, slot) || held[slot].as_i32 == slot) continue;
        int occupant = holder_of(plan, held, slot);
        if (is_callers_field(plan, occupant)) {
            int spare = 0;
            while (is_callers_field(plan, spare) || plan->slots.at[spare].type != plan->slots.at[slot].type ||
                   plan->slots.at[spare].shape != SHAPE_GRID)
                spare++;
            TRY(move_value(device, queue, executable, held, occupant, spare));
            occupant = spare;
        }
        TRY(move_value(device, queue, executable, held, slot, occupant));
    }
    return GSTEP_OK;
}

// One wait serves all the copies.
static gstep_status bring_home(gstep_device *device, const struct executable *executable) {
    const struct plan *plan = executable->compilation->plan;
    const struct backend *backend = device->backend;
    int away = 0;
    for (int slot = 0; slot < plan->slots.count; slot++)
        away += is_callers_field(plan, slot) && executable->state[plan->slot_word + slot].as_i32 != slot;
    if (away < 2 || !backend->open_queue) return queue_moves(device, nullptr, executable);
    void *queue;
    TRY(backend->open_queue(device, false, &queue));
    gstep_status status = queue_moves(device, queue, executable), finished = backend->finish(device, queue);
    backend->close_queue(device, queue);
    return status ? status : finished;
}

gstep_status executable_run(gstep_simulation *simulation, struct executable *executable, struct evaluator *evaluator,
                            int64_t last_step, bool *stopped) {
    const struct plan *plan = executable->compilation->plan;
    const word *state = executable->state;
    set_up(simulation, executable, evaluator);
    TRY(arena_status(evaluator->walk.arena));
    if (simulation->spares) TRY(spares_lend(simulation, executable));
    gstep_status status;
    do {
        int64_t first_step = simulation->step;
        TRY(run_until(simulation, executable, plan->record_count ? histories_limit(simulation, last_step) : last_step));
        simulation->step = state[STATE_STEP].as_i64;
        *stopped = state[STATE_STOPPED].as_b8;
        status = plan->record_count ? histories_drain(simulation, first_step) : GSTEP_OK;
    } while (!status && !*stopped && simulation->step < last_step && !should_stop(simulation, simulation->step));

    for (int i = 0; i < plan->module->variables.count; i++)
        if (plan->module->variables.at[i].kind == GSTEP_SCALAR)
            simulation->scalars[i] = word_load(plan->module->variables.at[i].type, &state[plan->variable_places[i]], 0);
    if (simulation->spares)
        spares_collect(simulation, executable);
    else
        TRY(bring_home(simulation->device, executable));
    return status;
}
