// The -o arguments of a run.
#pragma once
#include "files/format.h"
#include "run/state.h"

#define STEP_PLACEHOLDER "{step}"

// A symbol, or a slice of it.
struct choice {
    const gstep_symbol *symbol;
    struct selection selection;
    const char *part;
};

// One file, or one series of them, and what goes into it.
struct output {
    char pattern[PATH_MAX]; // The path, in which each snapshot puts its step; empty if there is no place for one.
    struct target target;
    struct choice *choices;
    struct result *results;
    int count;
    int64_t snapshots; // Written so far.
    bool has_failed;
};

struct outputs {
    const gstep_program *program;
    const struct style *style;
    struct output *at;
    int count;
};

static inline bool takes_snapshots(const struct output *output) {
    return *output->pattern || output->target.format->add;
}

/* output_words.c */

// Finds an unwritable destination. The caller calls outputs_close() even if this fails.
exit_status outputs_plan(const gstep_program *program, const struct options *options, struct outputs *outputs);
// Reads NAME or NAME[INDICES] of one of the kinds, and moves `*text` past it.
exit_status parse_choice(const gstep_program *program, const char **text, int kinds, const char *what,
                         struct choice *choice);
exit_status fill_in_step(const char *pattern, int64_t step, char path[PATH_MAX]);

/* outputs.c */

// The caller frees the result even if this fails.
exit_status choice_take(const struct choice *choice, const struct state *state, bool is_drawn, struct result *result);
// Takes the output's results as they are now. output_drop() frees them, even if this fails.
exit_status output_take(struct output *output, const struct state *state);
void output_drop(struct output *output);

// Refuses, before the first step, a result that its format cannot hold.
exit_status outputs_check(struct outputs *outputs, const struct state *state);
// Writes those that take no snapshots. No file is replaced until all have been written.
exit_status outputs_write(struct outputs *outputs, const struct state *state);
void outputs_close(struct outputs *outputs);
