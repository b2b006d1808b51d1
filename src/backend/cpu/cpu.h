// The CPU back end's parts.
#pragma once
#include "backend/backend.h"

struct cpu_kernel {
    void *library;
    void (*advance)(const word *arguments, word *state);
    void (*task)(const word *arguments, word *state, char *scratch, int64_t task);
};

/* compiler.c */

gstep_status cpu_find_compiler(gstep_device *device);
gstep_status cpu_compile(gstep_device *device, const char *source, struct arena *arena, struct binary *out);
gstep_status cpu_load(gstep_device *device, const struct binary *binary, void **out);
void cpu_unload(gstep_device *device, void *pointer);
