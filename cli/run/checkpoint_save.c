#include "run/checkpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *const fact_members[FACT_COUNT] = {
    [FACT_VERSION] = "gridstep.version", [FACT_STEP] = "gridstep.step",  [FACT_LAST_STEP] = "gridstep.last_step",
    [FACT_STOPPED] = "gridstep.stopped", [FACT_SEED] = "gridstep.seed",  [FACT_REAL_BITS] = "gridstep.real_bits",
    [FACT_STRICT] = "gridstep.strict",   [FACT_FLUSH] = "gridstep.flush"};

exit_status checkpoint_plan(struct checkpoint *checkpoint, const struct options *options) {
    const struct format *named = find_format(options->checkpoint);
    if (named && named != &npz_format)
        return REFUSE("a checkpoint is a .npz file, so %s would mislead", options->checkpoint);
    TRY(target_plan(&checkpoint->target, &npz_format, options->checkpoint, &options->style));
    checkpoint->target.draft.is_durable = true;
    struct stat there, resumed;
    checkpoint->keeps_earlier = !stat(options->checkpoint, &there) && there.st_size > 0 &&
                                !(options->resume && !stat(options->resume, &resumed) &&
                                  resumed.st_ino == there.st_ino && resumed.st_dev == there.st_dev);
    return target_check(&checkpoint->target);
}

// Days of work are not to be lost to a forgotten --resume.
static exit_status set_earlier_aside(struct checkpoint *checkpoint) {
    const struct draft *draft = &checkpoint->target.draft;
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%s.old", draft->path);
    if (!rename(draft->path, path))
        complain("%s was there before this run, and is now %s", draft->label, path);
    else if (errno != ENOENT)
        return FAIL("cannot move the earlier %s to %s: %s", draft->label, path, strerror(errno));
    checkpoint->keeps_earlier = false;
    return EXIT_OK;
}

// A record's steps follow it, and own their name.
static exit_status add_steps(const struct result *record, struct result *steps) {
    *steps =
        (struct result){.layout = {GSTEP_I64, 1, {record->layout.shape[0]}}, .values = (const char *)record->steps};
    char *name;
    if (asprintf(&name, "%s" STEPS_ENDING, record->name) < 0) return OUT_OF_MEMORY();
    steps->name = steps->storage = name;
    return EXIT_OK;
}

static exit_status write_members(struct checkpoint *checkpoint, const struct state *state, struct result *results,
                                 int *count) {
    const gstep_options *settings = &state->settings;
    const int64_t facts[FACT_COUNT] = {
        [FACT_VERSION] = CHECKPOINT_VERSION,   [FACT_STEP] = state->step,
        [FACT_LAST_STEP] = state->last_step,   [FACT_STOPPED] = state->stopped,
        [FACT_SEED] = (int64_t)settings->seed, [FACT_REAL_BITS] = 8 * (int64_t)gstep_type_size(settings->real),
        [FACT_STRICT] = settings->strict,      [FACT_FLUSH] = settings->flush};
    for (int i = 0; i < FACT_COUNT; i++)
        results[(*count)++] =
            (struct result){fact_members[i], .layout = {GSTEP_I64}, .values = (const char *)&facts[i]};
    results[(*count)++] =
        (struct result){PROGRAM_MEMBER, .layout = {GSTEP_U8, 1, {(int64_t)strlen(state->text)}}, .values = state->text};
    for (int i = 0; i < state->symbol_count; i++) {
        struct result *result = &results[(*count)++];
        TRY(state_take(state, gstep_program_symbol(state->program, i), result));
        if (result->is_record) TRY(add_steps(result, &results[(*count)++]));
    }
    checkpoint->target.results = results, checkpoint->target.count = *count;
    TRY(target_write(&checkpoint->target));
    if (checkpoint->keeps_earlier) TRY(set_earlier_aside(checkpoint));
    return draft_commit(&checkpoint->target.draft);
}

exit_status checkpoint_save(struct checkpoint *checkpoint, const struct state *state) {
    struct result *results = calloc(FACT_COUNT + 1 + 2 * (size_t)state->symbol_count, sizeof *results);
    if (!results) return OUT_OF_MEMORY();
    int count = 0;
    exit_status status = write_members(checkpoint, state, results, &count);
    draft_discard(&checkpoint->target.draft);
    for (int i = 0; i < count; i++) result_free(&results[i]);
    free(results);
    return status;
}
