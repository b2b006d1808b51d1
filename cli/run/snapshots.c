#include "run/snapshots.h"

static exit_status write_snapshot(struct output *output) {
    struct target *target = &output->target;
    if (!*output->pattern) return target_write(target);
    char path[PATH_MAX];
    TRY(fill_in_step(output->pattern, target->step, path));
    TRY(draft_plan(&target->draft, path));
    TRY(target_write(target));
    return draft_commit(&target->draft);
}

static void note_outcome(struct snapshots *snapshots, struct output *output, exit_status status) {
    if (!status) return;
    output->has_failed = true;
    target_close(&output->target); // The room that its draft took may let a checkpoint be written.
    snapshots->status = EXIT_FAILED_RUN;
}

static void *write_snapshots(void *context) {
    struct snapshots *snapshots = context;
    for (int i = 0; i < snapshots->outputs->count; i++) {
        struct output *output = &snapshots->outputs->at[i];
        if (takes_snapshots(output) && !snapshots->status) note_outcome(snapshots, output, write_snapshot(output));
        output->snapshots += takes_snapshots(output) && !snapshots->status;
        output_drop(output);
    }
    return nullptr;
}

static void wait_for_writer(struct snapshots *snapshots) {
    if (snapshots->is_writing) pthread_join(snapshots->writer, nullptr);
    snapshots->is_writing = false;
}

exit_status snapshots_take(struct snapshots *snapshots, const struct state *state) {
    wait_for_writer(snapshots);
    TRY(snapshots->status);
    for (int i = 0; i < snapshots->outputs->count; i++) {
        struct output *output = &snapshots->outputs->at[i];
        if (!takes_snapshots(output)) continue;
        TRY(output_take(output, state));
        for (int j = 0; j < output->count; j++) TRY(result_detach(&output->results[j]));
    }
    // What is spread over ranks is not copied, so they all wait until it is written.
    snapshots->is_writing = !cluster && !pthread_create(&snapshots->writer, nullptr, write_snapshots, snapshots);
    if (!snapshots->is_writing) write_snapshots(snapshots);
    return EXIT_OK;
}

exit_status snapshots_settle(struct snapshots *snapshots, bool is_complete) {
    wait_for_writer(snapshots);
    for (int i = 0; i < snapshots->outputs->count; i++) {
        struct output *output = &snapshots->outputs->at[i];
        const struct format *format = output->target.format;
        if (format->settle && !output->has_failed)
            note_outcome(snapshots, output, format->settle(&output->target, is_complete));
    }
    return snapshots->status;
}
