// A whole run in a .npz file. docs/checkpoints.md gives the format.
#pragma once
#include "files/format.h"
#include "run/state.h"

constexpr int CHECKPOINT_VERSION = 1;

// What is not a symbol's has a dot in its name, which no symbol has.
#define PROGRAM_MEMBER "gridstep.program"
#define STEPS_ENDING ".steps"

enum fact {
    FACT_VERSION,
    FACT_STEP,
    FACT_LAST_STEP,
    FACT_STOPPED,
    FACT_SEED,
    FACT_REAL_BITS,
    FACT_STRICT,
    FACT_FLUSH,
    FACT_COUNT
};
extern const char *const fact_members[FACT_COUNT]; // Each holds one i64.

struct checkpoint {
    struct target target;
    bool keeps_earlier; // The file that is there belongs to another run, and is set aside by the first save.
};

// The caller calls target_close() even if this fails.
exit_status checkpoint_plan(struct checkpoint *checkpoint, const struct options *options);
exit_status checkpoint_save(struct checkpoint *checkpoint, const struct state *state);

// Makes the state's simulation from the file. The program and the device must be set, and the settings must be those
// that the user gave.
exit_status checkpoint_restore(const struct options *options, struct state *state);
