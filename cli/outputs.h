// The -o arguments of a run.
#pragma once
#include "draft.h"

struct output {
    const gstep_symbol *symbol; // NULL for a .npz file of all results.
    struct draft draft;
};

struct outputs {
    const gstep_program *program;
    struct output *at;
    int count;
};

// Finds an unwritable destination before the run. The caller calls outputs_close() even if this fails.
exit_status outputs_plan(const gstep_program *program, struct words words, struct outputs *outputs);
// No file is replaced until all have been written.
exit_status outputs_write(struct outputs *outputs, gstep_simulation *simulation);
void outputs_close(struct outputs *outputs);

// The same for one array.
exit_status output_plan_array(struct draft *draft, const char *path);
exit_status output_write_array(struct draft *draft, gstep_array *array);
