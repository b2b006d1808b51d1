// Turns a user's text into what a device compiles. Its lines keep their numbers.
#pragma once
#include "plan/target.h"
#include "user/parameter.h"
#include "user/tokens.h"

struct translation {
    struct text code;
    bool syncs, reads_files;
    gstep_parameter *parameters; // With room for MOST_KERNEL_PARAMETERS.
    int parameter_count;
};

/* portable.c */

// `macros` may be null.
gstep_status translate_portable(const struct user_text *text, const char *name, const struct target *target,
                                const char *macros, struct translation *out);

/* native.c */

// Finds no parameters, which are the compiler's to tell.
gstep_status translate_native(const struct user_text *text, const gstep_source *source, struct translation *out);
// Adds to those of a loaded kernel what only its text tells: names in CUDA C++, and types in PTX.
void name_cuda_parameters(const struct user_text *text, const char *name, struct translation *out);
void type_ptx_parameters(const struct user_text *text, const char *name, struct translation *out);
