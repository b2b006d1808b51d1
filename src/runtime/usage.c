// Counts of live objects and bytes.
#include "runtime/runtime.h"

#include <string.h>

enum { FIGURES = sizeof(gstep_usage) / sizeof(int64_t) };

static _Atomic int64_t figures[FIGURES];

void count_usage(size_t offset, int64_t change) {
    atomic_fetch_add_explicit(&figures[offset / sizeof(int64_t)], change, memory_order_relaxed);
}

gstep_usage gstep_get_usage(void) {
    int64_t now[FIGURES];
    for (int i = 0; i < FIGURES; i++) now[i] = atomic_load_explicit(&figures[i], memory_order_relaxed);
    gstep_usage usage;
    memcpy(&usage, now, sizeof usage);
    return usage;
}
