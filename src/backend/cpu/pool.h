// The threads that all CPU work shares.
#pragma once
#include <stdint.h>

constexpr int MOST_WORKERS = 256;
constexpr int CACHE_LINE = 64;

struct job {
    void (*run)(void *context, int64_t task, int worker); // Workers count from 0, which is the caller.
    void *context;
    int64_t tasks;
    int workers; // The most to use. Threads that other callers have are left to them.
    bool flush;
    // Every thread that can be had makes one call, and all run at once. In place of a task they get their number.
    bool is_joint;
};

// Returns when every task is done. The caller works too, and only in a joint job waits for a thread to start.
void pool_run(const struct job *job);
void pool_pause(int turn); // One turn of a wait for another thread. Late ones give up the core.
