// A run: the checks, `init:` if it is due, and then the steps.
#include "runtime/simulation.h"

#include "reference/reference.h"
#include "support/integers.h"

bool should_cancel(gstep_simulation *simulation, int64_t step) {
    const gstep_options *options = &simulation->options;
    if (!simulation->is_cancelled && options->progress &&
        !options->progress(options->progress_context, step - simulation->run_start))
        simulation->is_cancelled = true;
    return simulation->is_cancelled;
}

void gstep_simulation_cancel(gstep_simulation *simulation) {
    if (simulation) simulation->is_cancelled = true;
}

static gstep_status evaluate_directly(gstep_simulation *simulation, const struct loop *block,
                                      struct evaluator *evaluator, int64_t last_step, bool *stopped) {
    const struct module *module = simulation->module;
    struct arena *arena = evaluator->walk.arena;
    int64_t *earlier_rows = NEW(arena, int64_t, module->records.count);
    struct reference_run run = {module,
                                evaluator,
                                NEW(arena, void *, module->variables.count),
                                simulation->scalars,
                                simulation->step,
                                false,
                                NEW(arena, void *, module->records.count),
                                earlier_rows,
                                simulation->options.stop_at_nonfinite};
    TRY(arena_status(arena));
    EACH(variable, module->variables) {
        if (variable->kind == GSTEP_SCALAR || variable->symbol < 0) continue;
        struct buffer buffer = variable_buffer(simulation, variable);
        run.arrays[variable - module->variables.at] = (char *)buffer.memory + buffer.offset;
    }
    int64_t stretch = 1;
    do {
        int64_t first_step = run.step;
        double began = os_seconds();
        for (int i = 0; i < module->records.count; i++) {
            run.records[i] = simulation->histories[i].buffer.memory;
            earlier_rows[i] = first_step / simulation->histories[i].every;
        }
        gstep_status status =
            reference_advance(&run, block, histories_limit(simulation, min_i64(last_step, first_step + stretch)));
        if (os_seconds() - began < LAUNCH_SECONDS / 2 && stretch < INT32_MAX) stretch *= 2;
        simulation->step = run.step;
        TRY(histories_drain(simulation, first_step));
        TRY(status);
    } while (!run.stopped && run.step < last_step && !should_cancel(simulation, run.step));
    *stopped = run.stopped;
    return GSTEP_OK;
}

static gstep_status run_init(gstep_simulation *simulation, struct evaluator *evaluator, gstep_report *report) {
    struct executable once = {};
    double began = os_seconds();
    gstep_status status = executable_prepare(simulation, &once, simulation->module->init, 0, (struct shape){});
    double prepared = os_seconds();
    if (!status) status = executable_run(simulation, &once, evaluator, simulation->step, &report->stopped);
    report->compile_seconds += prepared - began;
    report->run_seconds += os_seconds() - prepared;
    executable_free(&once);
    return status;
}

static gstep_status run_block(gstep_simulation *simulation, const struct loop *block, int64_t steps,
                              gstep_report *report) {
    struct arena arena = {};
    struct evaluator evaluator = {.settings = simulation_settings(simulation), .walk.arena = &arena};
    gstep_status status;
    if (!simulation->device->backend->load) {
        double began = os_seconds();
        status = evaluate_directly(simulation, block, &evaluator, simulation->step + steps, &report->stopped);
        report->run_seconds += os_seconds() - began;
    } else {
        status = block == simulation->module->init ? run_init(simulation, &evaluator, report)
                                                   : run_and_tune(simulation, &evaluator, steps, report);
    }
    arena_free(&arena);
    return status;
}

static gstep_status check_settings(gstep_simulation *simulation, int64_t last_step) {
    struct arena arena = {};
    struct evaluator evaluator = {.settings = simulation_settings(simulation), .walk.arena = &arena};
    gstep_status status = module_check(simulation->module, &evaluator);
    if (!status) status = histories_prepare(simulation, &evaluator, last_step);
    arena_free(&arena);
    return status;
}

gstep_status check_steps(const gstep_simulation *simulation, int64_t steps) {
    if (steps >= 0 && steps <= MOST_STEPS - simulation->step) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "a simulation takes 0 to 2^62 steps in all, and %lld are asked for",
                (long long)steps);
}

static gstep_status run_steps(gstep_simulation *simulation, int64_t steps, gstep_report *report) {
    const struct module *module = simulation->module;
    int64_t first_step = simulation->run_start = simulation->step;
    TRY(check_steps(simulation, steps));
    TRY(check_settings(simulation, first_step + steps));
    if (module->init && !simulation->is_started) TRY(run_block(simulation, module->init, 0, report));
    simulation->is_started = true;
    gstep_status status =
        steps && !simulation->is_cancelled ? run_block(simulation, module->step, steps, report) : GSTEP_OK;
    report->steps = simulation->step - first_step;
    report->cancelled = atomic_exchange(&simulation->is_cancelled, false) && report->steps < steps && !report->stopped;
    if (steps && simulation->executable.compilation) {
        struct shape shape = plan_shape(simulation->executable.compilation->plan);
        report->schedule = schedule_name(shape.schedule), report->depth = shape.depth;
    }
    return status;
}

gstep_status simulation_advance(gstep_simulation *simulation, int64_t steps, gstep_report *report) {
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = run_steps(simulation, steps, report);
    os_leave_float_mode(float_mode);
    return status;
}

static gstep_status run_on_arrays(gstep_simulation *simulation, int64_t steps, gstep_report *report) {
    TRY(uses_begin(simulation->uses.at, simulation->uses.count, nullptr));
    return uses_end(simulation->uses.at, simulation->uses.count, nullptr,
                    simulation_advance(simulation, steps, report));
}

gstep_status gstep_simulation_run(gstep_simulation *simulation, int64_t steps, gstep_report *report) {
    gstep_report unwanted;
    if (!report) report = &unwanted;
    *report = (gstep_report){.schedule = schedule_name(SCHEDULE_PLAIN), .depth = 1};
    REQUIRE(simulation);
    pthread_mutex_lock(&simulation->mutex);
    gstep_status status = (simulation->delegate ? simulation->delegate->run : run_on_arrays)(simulation, steps, report);
    pthread_mutex_unlock(&simulation->mutex);
    return status;
}
