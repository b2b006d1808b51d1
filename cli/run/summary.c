// What a run says when it ends.
#include "run/run.h"

#include <string.h>

double grid_cells(const struct state *state) {
    int number = 0;
    while (gstep_program_symbol(state->program, number)->kind != GSTEP_FIELD) number++;
    const gstep_symbol *field = gstep_program_symbol(state->program, number);
    gstep_layout layout = cluster ? cluster->layout(field) : gstep_array_layout(state->arrays[number]);
    return (double)layout_count(&layout) / (field->items ? field->items : 1);
}

static void print_speed(const struct run *run) {
    const gstep_report *report = &run->report;
    printf("%lld step%s", (long long)report->steps, report->steps == 1 ? "" : "s");
    if (run->options->resume) printf(" from step %lld", (long long)(run->state.step - report->steps));
    printf("%s on %s in %.3g s: %.3g GCells/s (%s, depth %d; %.2g s to compile)\n",
           report->stopped ? ", ended by `until`," : "", gstep_device_id(run->state.device), report->run_seconds,
           report->steps ? 1e-9 * grid_cells(&run->state) * (double)report->steps / report->run_seconds : 0,
           report->schedule, report->depth, report->compile_seconds);
    if (cluster) cluster->print_division(false);
}

static void print_range(const struct result *result, const struct range *range, int name_width) {
    char text[SHAPE_BYTES];
    int digits = element_of(result->layout.type).kind == 'f' ? 6 : 15;
    printf("  %-*s  %-4s %-14s ", name_width, result->name, gstep_type_name(result->layout.type),
           result->layout.rank ? shape_text(result->layout.rank, result->layout.shape, text) : "");
    if (!result->layout.rank) {
        puts(element_text(result->layout.type, result->values, text));
        return;
    }
    if (range->low < range->high) printf("%.*g to %.*g", digits, range->low, digits, range->high);
    if (range->low == range->high) printf("%s%.*g", range->nans || range->infinities ? "" : "all ", digits, range->low);
    if (*nonfinite_text(range, text)) printf("%s%s", range->low <= range->high ? ", and " : "only ", text);
    puts(layout_count(&result->layout) ? "" : "empty");
}

// Values that are not finite are also reported on the standard error, where neither --json nor a pipe hides them.
static exit_status print_ranges(const struct run *run) {
    const gstep_symbol *symbol;
    int name_width = 0;
    for (int i = 0; (symbol = gstep_program_symbol(run->state.program, i)); i++)
        if (is_among(symbol, RESULT_KINDS) && (int)strlen(symbol->name) > name_width)
            name_width = (int)strlen(symbol->name);
    char findings[512] = "", text[SHAPE_BYTES];
    for (int i = 0; (symbol = gstep_program_symbol(run->state.program, i)); i++) {
        if (!is_among(symbol, RESULT_KINDS)) continue;
        struct result result;
        struct range range = empty_range();
        exit_status status = state_take(&run->state, symbol, &result);
        if (!status) status = range_extend(&range, &result);
        if (!status && run->is_talkative) print_range(&result, &range, name_width);
        result_free(&result);
        TRY(status);
        if (*nonfinite_text(&range, text)) append(findings, sizeof findings, "`%s` holds %s; ", symbol->name, text);
    }
    fflush(stdout);
    if (*findings)
        complain("%s--stop-at-nonfinite%s finds where the first one arises", findings,
                 cluster ? ", in one process," : "");
    return EXIT_OK;
}

static void print_files(const struct run *run) {
    for (const struct output *output = run->outputs.at; output < run->outputs.at + run->outputs.count; output++) {
        const char *label = *output->pattern ? output->pattern : output->target.draft.label;
        if (takes_snapshots(output))
            printf("wrote %s (%lld snapshot%s)\n", label, (long long)output->snapshots,
                   output->snapshots == 1 ? "" : "s");
        else if (is_finished(&run->state))
            printf("wrote %s\n", label);
    }
    if (run->is_saved) printf("wrote %s (checkpoint)\n", run->options->checkpoint);
    if (!run->outputs.count && !run->options->checkpoint) puts("nothing was saved; add -o out/ to keep the results");
}

exit_status print_summary(const struct run *run) {
    if (run->is_talkative) print_speed(run);
    // After an interrupt a scheduler's patience is short, and the fields may be large.
    if (is_finished(&run->state)) TRY(print_ranges(run));
    if (run->is_talkative) print_files(run);
    if (run->options->json) print_json_report(run->state.device, &run->report);
    return EXIT_OK;
}
