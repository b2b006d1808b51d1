// `gridstep run`
#pragma once
#include "inputs.h"
#include "pictures/live_view.h"
#include "run/checkpoint.h"
#include "run/progress.h"
#include "run/snapshots.h"

struct run {
    const struct options *options;
    struct state state;
    struct inputs inputs;
    struct outputs outputs;
    gstep_report report; // Of all stretches together.
    bool is_talkative;   // The standard output is for people, not for JSON or a result.

    struct snapshots snapshots;
    int64_t every; // 0 if no output takes snapshots.
    struct checkpoint checkpoint;
    bool is_saved;         // As it ended.
    struct choice watched; // Its symbol is null if there is no live view.
    struct live_view view;
    struct progress progress;
    double checkpoint_at, view_at; // When they are next due, by the clock.
};

/* stepping.c */

bool on_progress(void *context, int64_t steps_done);
exit_status advance(struct run *run, int64_t steps);
// Runs until the last step, `until` or an interrupt, and leaves the series and the checkpoint up to date.
exit_status run_to_end(struct run *run);

/* summary.c */

double grid_cells(const struct state *state);
exit_status print_summary(const struct run *run);
