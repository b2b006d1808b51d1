// The object behind a user's kernel.
#pragma once
#include "runtime/runtime.h"

struct gstep_kernel {
    struct arena arena;
    gstep_device *device;
    gstep_language language;
    struct code code; // Its text and options are gone once it is loaded.
    struct kernel *compiled;
    gstep_parameter *parameters;
    int parameter_count, threads;
};

/* user_values.c */

// A launch's values, as a back end takes them, and the arrays among them.
struct packed_values {
    uint64_t numbers[MOST_KERNEL_PARAMETERS];
    void *addresses[MOST_KERNEL_PARAMETERS + 2];
    size_t sizes[MOST_KERNEL_PARAMETERS];
    struct use uses[MOST_KERNEL_PARAMETERS];
    int use_count;
};

gstep_status pack_values(const gstep_kernel *kernel, const gstep_value *values, int count, struct packed_values *out);
