// The NAME=FILE and NAME=NUMBER arguments.
#pragma once
#include "files/source.h"

struct input {
    const gstep_symbol *symbol;
    const char *text; // After the `=`.
    bool is_file;
    struct source source;
    long double number;
    bool is_integer; // As it is written.
};

struct inputs {
    struct input *at;
    int count;
};

// Cuts the word at its `=`, and sets `*text` to what follows.
exit_status split_input(char *word, const char **text);
// Reads the number, or opens the file. The symbol and the text must be set; a field of no axes takes any shape.
exit_status input_open(struct input *input, char decimal_mark);

// Finds each word's symbol, and opens nothing. The caller calls inputs_close() even if this fails.
exit_status inputs_name(const gstep_program *program, struct words words, struct inputs *inputs);
// f64 if any file for a `real` array holds f64 or text, so that no digits are lost.
gstep_type inputs_real(const struct inputs *inputs);
// Into its array, or to the ranks that it is spread over.
exit_status load_symbol(const gstep_symbol *symbol, struct source *source, const gstep_device *device,
                        gstep_array *array);
// Gives the value to a simulation, in which a file's array has been bound, and closes the file.
exit_status input_load(struct input *input, const gstep_device *device, gstep_simulation *simulation);
void inputs_close(struct inputs *inputs);
