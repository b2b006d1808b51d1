#include "run/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int USUAL_SNAPSHOTS = 100;

static exit_status plan_view(struct run *run) {
    const char *rest = run->options->watched;
    TRY(parse_choice(run->state.program, &rest, 1 << GSTEP_FIELD, "field", &run->watched));
    if (*rest) return REFUSE("--watch takes one field or a slice of it, not `%s`", run->options->watched);
    run->view = (struct live_view){&run->options->style, empty_range()};
    return EXIT_OK;
}

static bool is_standard_output(const struct draft *draft) {
    struct stat file, out;
    return draft->is_direct && !stat(draft->path, &file) && !fstat(STDOUT_FILENO, &out) && file.st_ino == out.st_ino &&
           file.st_dev == out.st_dev;
}

static exit_status plan_files(struct run *run) {
    const struct options *options = run->options;
    TRY(outputs_plan(run->state.program, options, &run->outputs));
    if (options->checkpoint) TRY(checkpoint_plan(&run->checkpoint, options));
    if (!options->checkpoint && (options->checkpoint_steps || options->checkpoint_seconds > 0))
        return REFUSE("--checkpoint-every needs a file, as in --checkpoint saved.npz");
    bool has_series = false;
    run->is_talkative = !options->json;
    for (struct output *output = run->outputs.at; output < run->outputs.at + run->outputs.count; output++) {
        if (!strcmp(output->target.draft.path, run->checkpoint.target.draft.path))
            return REFUSE("%s is both an output and the checkpoint; give each its own file", options->checkpoint);
        run->is_talkative &= !is_standard_output(&output->target.draft);
        output->target.is_resumed = options->resume;
        has_series |= takes_snapshots(output);
    }
    if (options->every && !has_series)
        return REFUSE("--every needs an output that takes snapshots: a .gif, a .pvd, or a name with " STEP_PLACEHOLDER
                      " in it");
    run->every = has_series;
    return EXIT_OK;
}

static exit_status open_device(struct run *run) {
    const char *name = chosen_device(run->options);
    if (!name && run->state.settings.stop_at_nonfinite) name = "reference";
    return cluster ? cluster->open_device(name, &run->state.device)
                   : check(gstep_device_open(name, &run->state.device));
}

// The shapes of all files are checked against each other before any array is filled.
static exit_status start_anew(struct run *run) {
    struct state *state = &run->state;
    struct input *end = run->inputs.at + run->inputs.count;
    for (struct input *input = run->inputs.at; input < end; input++) TRY(input_open(input, run->options->decimal_mark));
    if (!state->settings.real) state->settings.real = inputs_real(&run->inputs);
    TRY(open_device(run));
    for (const struct input *input = run->inputs.at; input < end; input++)
        if (input->is_file) TRY(state_expect(state, input->symbol, &input->source));
    TRY(state_create_simulation(state));
    for (struct input *input = run->inputs.at; input < end; input++) {
        TRY(input_load(input, state->device, state->simulation));
        if (is_among(input->symbol, 1 << GSTEP_FIELD | 1 << GSTEP_SCALAR) &&
            gstep_program_discards(state->program, input->symbol->name))
            complain("`init:` replaces all of `%s`, so the values of %s=%s have no effect; to start from them, remove "
                     "its assignment there",
                     input->symbol->name, input->symbol->name, input->text);
    }
    state->last_step = run->options->steps;
    return EXIT_OK;
}

// A run that `until` ended may go on under a new value, such as a later end or a finer tolerance.
static exit_status change_parameter(struct run *run, struct input *input) {
    struct state *state = &run->state;
    double before, after;
    TRY(input_open(input, run->options->decimal_mark));
    TRY(check(gstep_simulation_get(state->simulation, input->symbol->name, &before)));
    TRY(input_load(input, state->device, state->simulation));
    TRY(check(gstep_simulation_get(state->simulation, input->symbol->name, &after)));
    if (after == before || (isnan(after) && isnan(before))) return EXIT_OK;
    complain("`%s` was %.15g, and is %.15g from step %lld on", input->symbol->name, before, after,
             (long long)state->step);
    state->stopped = false;
    return EXIT_OK;
}

// The command that started a run also resumes it, so inputs other than parameters give way to the checkpoint.
static exit_status resume(struct run *run) {
    TRY(open_device(run));
    TRY(checkpoint_restore(run->options, &run->state));
    char unused[256] = "";
    for (struct input *input = run->inputs.at; input < run->inputs.at + run->inputs.count; input++) {
        if (input->symbol->kind == GSTEP_PARAMETER)
            TRY(change_parameter(run, input));
        else
            append(unused, sizeof unused, "%s`%s`", *unused ? ", " : "", input->symbol->name);
    }
    if (*unused) complain("%s will be read from %s, not from the command line", unused, run->options->resume);
    return EXIT_OK;
}

static exit_status check_choice(const struct run *run, const struct choice *choice, bool is_watched) {
    struct result result;
    exit_status status = choice_take(choice, &run->state, is_watched, &result);
    if (!status && is_watched) status = live_view_check(&result);
    result_free(&result);
    return status;
}

// Records have their shapes only once a run has begun, so this follows a run of no steps.
static exit_status check_results(struct run *run) {
    const gstep_symbol *symbol;
    for (int i = 0; run->options->resume && (symbol = gstep_program_symbol(run->state.program, i)); i++)
        if (symbol->kind == GSTEP_RECORD) TRY(check_choice(run, &(struct choice){symbol}, false));
    TRY(outputs_check(&run->outputs, &run->state));
    if (!run->watched.symbol) return EXIT_OK;
    TRY(check_choice(run, &run->watched, true));
    if (has_terminal()) return EXIT_OK;
    complain("--watch needs a terminal; going on without it");
    run->watched.symbol = nullptr;
    return EXIT_OK;
}

static void report_interruption(const struct run *run) {
    long long step = run->state.step;
    if (run->is_saved)
        complain("stopped at step %lld of %lld; add --resume %s to go on", step, (long long)run->state.last_step,
                 run->options->checkpoint);
    else
        complain("stopped at step %lld of %lld, so the final results were not written%s", step,
                 (long long)run->state.last_step,
                 run->options->checkpoint ? "" : "; --checkpoint FILE lets a run go on later");
}

// All that can be refused is checked before the first step, and most of it before any data is read.
static exit_status perform(struct run *run) {
    const struct options *options = run->options;
    struct state *state = &run->state;
    TRY(state_open(state, options->subject));
    TRY(inputs_name(state->program, options->inputs, &run->inputs));
    TRY(plan_files(run));
    if (options->watched) TRY(plan_view(run));
    state->settings = options->run;
    state->settings.progress = on_progress, state->settings.progress_context = run;
    TRY(options->resume ? resume(run) : start_anew(run));
    TRY(advance(run, 0));
    TRY(check_results(run));
    if (run->every)
        run->every = options->every ? options->every
                                    : state->last_step / USUAL_SNAPSHOTS +
                                          (state->last_step % USUAL_SNAPSHOTS || !state->last_step);

    exit_status status = run_to_end(run);
    if (status && run->is_saved) report_interruption(run);
    TRY(status);
    if (is_finished(state)) TRY(outputs_write(&run->outputs, state));
    TRY(print_summary(run));
    fflush(stdout);
    if (!is_finished(state)) report_interruption(run);
    return options->checkpoint && !run->is_saved ? EXIT_FAILED_RUN : EXIT_OK;
}

exit_status run_command(const struct options *options) {
    struct run run = {options, .checkpoint_at = INFINITY, .view_at = INFINITY};
    exit_status status = perform(&run);
    target_close(&run.checkpoint.target);
    outputs_close(&run.outputs);
    inputs_close(&run.inputs);
    state_close(&run.state);
    return status;
}
