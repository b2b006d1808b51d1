// The time loop, in stretches that end wherever a snapshot, a checkpoint or the live view is due.
#include "run/run.h"

#include <math.h>

constexpr double USUAL_CHECKPOINT_SECONDS = 600;
constexpr double VIEW_SECONDS = 0.08;
constexpr int RUN_TO_VIEW_RATIO = 10; // Drawing takes at most about this part of the time.

bool on_progress(void *context, int64_t steps_done) {
    struct run *run = context;
    progress_show(&run->progress, run->state.step + steps_done);
    return !is_interrupted() && !run->snapshots.status && clock_seconds() < fmin(run->checkpoint_at, run->view_at);
}

exit_status advance(struct run *run, int64_t steps) {
    gstep_report stretch, *total = &run->report;
    TRY(cluster ? cluster->run(steps, &stretch) : check(gstep_simulation_run(run->state.simulation, steps, &stretch)));
    if (!total->steps || stretch.depth > total->depth) total->schedule = stretch.schedule, total->depth = stretch.depth;
    total->steps += stretch.steps;
    total->compile_seconds += stretch.compile_seconds;
    total->run_seconds += stretch.run_seconds;
    run->state.step += stretch.steps;
    total->stopped = run->state.stopped |= stretch.stopped;
    return EXIT_OK;
}

static bool is_due(const struct state *state, int64_t interval) { return interval && state->step % interval == 0; }

static int64_t steps_until_due(const struct state *state, int64_t interval, int64_t most) {
    return interval && interval - state->step % interval < most ? interval - state->step % interval : most;
}

static exit_status show_view(struct run *run) {
    double began = clock_seconds();
    struct result result;
    exit_status status = choice_take(&run->watched, &run->state, true, &result);
    if (!status) status = live_view_draw(&run->view, &result, run->state.step);
    result_free(&result);
    run->view_at = clock_seconds() + fmax(VIEW_SECONDS, RUN_TO_VIEW_RATIO * (clock_seconds() - began));
    run->progress.drawn_at = 0; // The view has wiped the bar.
    return status;
}

static void set_checkpoint_clock(struct run *run) {
    const struct options *options = run->options;
    double interval = options->checkpoint_seconds > 0 ? options->checkpoint_seconds : USUAL_CHECKPOINT_SECONDS;
    run->checkpoint_at = options->checkpoint && !options->checkpoint_steps ? clock_seconds() + interval : INFINITY;
}

// A checkpoint never gets ahead of the snapshots, so a resumed series has no gap. One that fails has said so, and is
// tried again next time: stopping would lose the work that it is there to protect.
static exit_status save_on_the_way(struct run *run) {
    TRY(snapshots_settle(&run->snapshots, false));
    if (checkpoint_save(&run->checkpoint, &run->state)) complain("the run goes on, and will try again");
    set_checkpoint_clock(run);
    return EXIT_OK;
}

// Clears `*is_sound` if the device fails, which leaves no state to save.
static exit_status run_stretches(struct run *run, bool *is_sound) {
    const struct state *state = &run->state;
    int64_t saving_steps = run->options->checkpoint_steps;
    if (run->every) TRY(snapshots_take(&run->snapshots, state));
    if (run->watched.symbol) TRY(show_view(run));
    while (!is_finished(state) && !is_interrupted()) {
        int64_t steps = steps_until_due(state, run->every, state->last_step - state->step);
        *is_sound = false;
        TRY(advance(run, steps_until_due(state, saving_steps, steps)));
        *is_sound = true;
        TRY(run->snapshots.status);
        if (is_due(state, run->every) || (run->every && is_finished(state)))
            TRY(snapshots_take(&run->snapshots, state));
        if (run->watched.symbol && (clock_seconds() >= run->view_at || is_finished(state))) TRY(show_view(run));
        if (is_finished(state) || is_interrupted()) break;
        if (is_due(state, saving_steps) || clock_seconds() >= run->checkpoint_at) TRY(save_on_the_way(run));
        progress_show(&run->progress, state->step);
    }
    return EXIT_OK;
}

exit_status run_to_end(struct run *run) {
    run->snapshots.outputs = &run->outputs;
    run->progress = progress_start(run->state.last_step, grid_cells(&run->state));
    set_checkpoint_clock(run);
    catch_interrupts();
    bool is_sound = true;
    exit_status stepped = run_stretches(run, &is_sound);
    show_status_line("");
    exit_status settled = snapshots_settle(&run->snapshots, true);
    run->is_saved = run->options->checkpoint && is_sound && !checkpoint_save(&run->checkpoint, &run->state);
    return stepped ? stepped : settled;
}
