// The NAME=FILE and NAME=NUMBER arguments of a run.
#pragma once
#include "npy.h"

struct input {
    const gstep_symbol *symbol;
    const char *text; // After the `=`.
    FILE *file;       // NULL for a number.
    struct npy_header header;
    long double number;
    bool is_integer; // As it is written.
};

struct inputs {
    struct input *at;
    gstep_binding *bindings;
    int count, binding_count;
};

// Reads the number, or opens the file and reads its header. The symbol and the text must be set.
exit_status input_open(struct input *input);
exit_status input_allocate(const struct input *input, gstep_device *device, gstep_type type, gstep_array **out);

// Opens the files and reads their headers. The caller calls inputs_close() even if this fails.
exit_status inputs_open(const gstep_program *program, struct words words, struct inputs *inputs);
// f64 if any file for a `real` array holds f64, so that no digits are lost.
gstep_type inputs_real(const struct inputs *inputs);
exit_status inputs_allocate(struct inputs *inputs, gstep_device *device, gstep_type real);
exit_status inputs_load(const struct inputs *inputs, gstep_simulation *simulation);
void inputs_close(struct inputs *inputs);

size_t layout_count(const gstep_layout *layout);
