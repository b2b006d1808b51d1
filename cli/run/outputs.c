#include "run/outputs.h"

#include <stdlib.h>

exit_status choice_take(const struct choice *choice, const struct state *state, bool is_drawn, struct result *result) {
    TRY(state_take(state, choice->symbol, result));
    result->part = choice->part;
    TRY(result_select(result, &choice->selection));
    return is_drawn ? result_select_plane(result) : EXIT_OK;
}

exit_status output_take(struct output *output, const struct state *state) {
    struct target *target = &output->target;
    if (!(output->results = calloc((size_t)output->count, sizeof *output->results))) return OUT_OF_MEMORY();
    target->results = output->results, target->count = output->count, target->step = state->step;
    for (int i = 0; i < output->count; i++)
        TRY(choice_take(&output->choices[i], state, target->format->is_drawn, &output->results[i]));
    return EXIT_OK;
}

void output_drop(struct output *output) {
    for (int i = 0; output->results && i < output->count; i++) result_free(&output->results[i]);
    free(output->results);
    output->results = nullptr;
}

exit_status outputs_check(struct outputs *outputs, const struct state *state) {
    exit_status status = EXIT_OK;
    for (struct output *output = outputs->at; output < outputs->at + outputs->count && !status; output++) {
        status = output_take(output, state);
        if (!status) status = target_check(&output->target);
        output_drop(output);
    }
    return status;
}

exit_status outputs_write(struct outputs *outputs, const struct state *state) {
    for (int i = 0; i < outputs->count; i++) {
        struct output *output = &outputs->at[i];
        if (takes_snapshots(output)) continue;
        exit_status status = output_take(output, state);
        if (!status) status = target_write(&output->target);
        output_drop(output);
        TRY(status);
    }
    for (int i = 0; i < outputs->count; i++)
        if (!takes_snapshots(&outputs->at[i])) TRY(draft_commit(&outputs->at[i].target.draft));
    return EXIT_OK;
}

void outputs_close(struct outputs *outputs) {
    for (int i = 0; i < outputs->count; i++) {
        output_drop(&outputs->at[i]);
        target_close(&outputs->at[i].target);
        free(outputs->at[i].choices);
    }
    free(outputs->at);
}
