// Runs a module by evaluating its nodes directly, one statement after another. It shares nothing with the planner or
// the emitter, so it is the oracle for both.
#pragma once
#include "lang/module.h"

struct reference_run {
    const struct module *module;
    struct evaluator *evaluator;
    void **arrays; // By variable. The evaluator keeps hidden ones itself.
    word *scalars; // By variable.
    int64_t step;
    bool stopped;
    void **records;              // Each record's rows, from the row after
    const int64_t *earlier_rows; // this many.
    bool stop_at_nonfinite;
};

// Runs `init:`, or `step:` until `last_step` steps are done or it stops.
gstep_status reference_advance(struct reference_run *run, const struct loop *block, int64_t last_step);
