// `gridstep run`
#include "inputs.h"
#include "outputs.h"

struct run {
    gstep_program *program;
    gstep_device *device;
    gstep_simulation *simulation;
    struct inputs inputs;
    struct outputs outputs;
};

static double grid_cells(const struct run *run) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(run->program, i))->kind != GSTEP_FIELD;) i++;
    gstep_array *array;
    gstep_simulation_array(run->simulation, symbol->name, &array);
    gstep_layout layout = gstep_array_layout(array);
    gstep_array_release(array);
    return (double)layout_count(&layout) / (symbol->items ? symbol->items : 1);
}

static void print_summary(const struct run *run, const gstep_report *report) {
    printf("%lld step%s%s on %s in %.3g s: %.3g GCells/s (%s, depth %d; %.2g s to compile)\n", (long long)report->steps,
           report->steps == 1 ? "" : "s", report->stopped ? ", ended by `until`," : "", gstep_device_id(run->device),
           report->run_seconds,
           report->steps ? 1e-9 * grid_cells(run) * (double)report->steps / report->run_seconds : 0, report->schedule,
           report->depth, report->compile_seconds);
    for (int i = 0; i < run->outputs.count; i++) printf("wrote %s\n", run->outputs.at[i].draft.path);
    if (!run->outputs.count) puts("nothing was saved; add -o out/ to keep the results");
}

// All that can be refused is checked before any data is read.
static exit_status perform(const struct options *options, struct run *run) {
    TRY(load_program(options->subject, &run->program));
    TRY(inputs_open(run->program, options->inputs, &run->inputs));
    TRY(outputs_plan(run->program, options->outputs, &run->outputs));
    gstep_options settings = options->run;
    if (!settings.real) settings.real = inputs_real(&run->inputs);
    TRY(check(gstep_device_open(!options->device && settings.stop_at_nonfinite ? "reference" : options->device,
                                &run->device)));
    TRY(inputs_allocate(&run->inputs, run->device, settings.real));
    TRY(check(gstep_simulation_create(run->program, run->device, run->inputs.bindings, run->inputs.binding_count,
                                      &settings, &run->simulation)));
    TRY(inputs_load(&run->inputs, run->simulation));

    gstep_report report;
    TRY(check(gstep_simulation_run(run->simulation, options->steps, &report)));
    TRY(outputs_write(&run->outputs, run->simulation));
    if (options->json)
        print_json_report(run->device, &report);
    else
        print_summary(run, &report);
    return EXIT_OK;
}

exit_status run_command(const struct options *options) {
    struct run run = {0};
    exit_status status = perform(options, &run);
    outputs_close(&run.outputs);
    inputs_close(&run.inputs);
    gstep_simulation_release(run.simulation);
    gstep_device_release(run.device);
    gstep_program_release(run.program);
    return status;
}
