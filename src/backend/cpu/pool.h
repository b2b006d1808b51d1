// The threads that all CPU work shares.
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct job {
    void (*run)(void *context, int64_t task, int worker); // Workers count from 0, which is the caller.
    void *context;
    int64_t tasks;
    int workers; // The most to use. Threads that other callers have are left to them.
    bool flush;
};

// Returns when every task is done. The caller works too, and never waits for a thread that has not started.
void pool_run(const struct job *job);
