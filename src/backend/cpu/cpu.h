// The CPU back end's parts.
#pragma once
#include "backend/backend.h"

struct grid_worker;

struct cpu_kernel {
    void *library;
    void (*advance)(const word *arguments, word *state);
    void (*task)(const word *arguments, word *state, char *scratch, int64_t task);
    void (*run_worker)(struct grid_worker *worker); // Of a portable kernel: up to its next sync, or its end.
};

/* compiler.c */

gstep_status cpu_find_compiler(gstep_device *device);
gstep_status cpu_compile(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out);
gstep_status cpu_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out);
void cpu_unload(gstep_device *device, void *pointer);

/* workers.c */

gstep_status cpu_run_user(gstep_device *device, void *queue, const struct user_launch *launch);

/* lockstep.c */

// Runs all the workers from sync to sync, on up to `threads` threads, until some have left. Returns how many.
int lockstep_run(const struct cpu_kernel *kernel, struct grid_worker *workers, int threads, bool starts_alone);
