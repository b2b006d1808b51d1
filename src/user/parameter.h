// Parameters of users' kernels, from whichever compiler or text describes them.
#pragma once
#include "gridstep.h"

#include "kernels/user_layout.inc"

constexpr int MOST_KERNEL_PARAMETERS = 256;
constexpr int SYNC_WORKSPACE_BYTES = 8 * (GRID_HEADER_WORDS + 2 * GRID_MOST_PARTIALS);

gstep_parameter parameter_from_code(const char *name, unsigned code);
gstep_parameter parameter_of_size(const char *name, size_t size); // When nothing else is known.
// The code of a type that one word names, such as "float", "uint" or "int64_t". 0 if there is none.
unsigned code_of_type(const char *word, size_t length);
