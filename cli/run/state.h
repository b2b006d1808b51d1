// A run's simulation, with what the library does not keep for it.
#pragma once
#include "files/result.h"
#include "files/source.h"

struct state {
    char *text;
    gstep_program *program;
    gstep_device *device;
    gstep_options settings;
    gstep_simulation *simulation;

    // These have an entry for each symbol, in order.
    int symbol_count;
    gstep_array **arrays;
    gstep_record *earlier; // The rows that a record had before the run was resumed.

    int64_t step, last_step;
    bool stopped; // By `until`.
};

static inline bool is_finished(const struct state *state) { return state->stopped || state->step == state->last_step; }

// The caller calls state_close() even if this fails.
exit_status state_open(struct state *state, const char *program_path);
// Makes room for the data of a field or a table.
exit_status state_expect(struct state *state, const gstep_symbol *symbol, const struct source *source);
// Binds the arrays that are set, and fills in the others.
exit_status state_create_simulation(struct state *state);
int symbol_number(const struct state *state, const gstep_symbol *symbol);
// A symbol's value as it is now. A field's is not a copy. The caller frees the result even if this fails.
exit_status state_take(const struct state *state, const gstep_symbol *symbol, struct result *result);
void state_close(struct state *state);
