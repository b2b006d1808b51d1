// OpenCL promises nothing between work-groups, so a kernel that syncs runs as one.
enum { GRID_MOST_WORKERS = 1024, GRID_FOLDERS = 32 };

struct grid_group {
    uint64_t values[GRID_MOST_WORKERS], partials[GRID_FOLDERS];
    volatile uint32_t departures[2]; // For odd and even turns, since the next may start before all have looked.
};

struct grid_worker {
    __local struct grid_group *group;
    __global uint64_t *workspace;
    int turn; // 0 or 1. Each sync is a turn, and so is leaving the kernel.
    int has_failed, loop_line;
};

#if GRID_ON_CPU
// A CPU runs a work-group on one thread, so a single worker loses nothing, and needs no barrier. Nobody is left waiting
// for it, but if it returns from a grid_for that a sync follows, it has done what would leave others waiting.
#define grid_for(i, first, end) \
    for (grid_->loop_line = __LINE__; grid_->loop_line; grid_->loop_line = 0) GRID_LOOP(i, first, end)
#define GRID_REDUCTION(name, T, combine) GRID_FUNCTION T name(struct grid_worker *worker, T value) { return value; }
GRID_FUNCTION void grid_enter(struct grid_worker *worker) {}
GRID_FUNCTION void grid_wait(struct grid_worker *worker) {}
GRID_FUNCTION void grid_leave(struct grid_worker *worker) {
    if (worker->loop_line >= GRID_FIRST_LINE && worker->loop_line <= GRID_LAST_SYNC_LINE)
        worker->workspace[GRID_MISSED] = 1;
}
#else

// OpenCL does not define a barrier that workers reach by different paths. NVIDIA's own one does, and there a worker
// can also end on the spot. Elsewhere it runs on, with its loops empty.
#if GRID_HAS_PTX
#define GRID_BARRIER(worker) __asm__ volatile("barrier.sync 0;" ::: "memory")
#define GRID_GIVE_UP(worker) __asm__ volatile("exit;" ::: "memory")
#else
#define GRID_BARRIER(worker) if (!worker->has_failed) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define GRID_GIVE_UP(worker) worker->has_failed = 1
#define grid_for(i, first, end) GRID_LOOP(i, first, grid_->has_failed ? LONG_MIN : (long)(end))
#endif

GRID_FUNCTION void grid_enter(struct grid_worker *worker) {
    if (GRID_INDEX == 0) worker->group->departures[0] = worker->group->departures[1] = 0;
    GRID_BARRIER(worker);
}

GRID_FUNCTION void grid_wait(struct grid_worker *worker) {
    worker->turn ^= 1;
    GRID_BARRIER(worker);
    if (!worker->group->departures[worker->turn]) return;
    worker->workspace[GRID_MISSED] = 1;
    GRID_GIVE_UP(worker);
}

GRID_FUNCTION void grid_leave(struct grid_worker *worker) {
    if (!worker->has_failed) atomic_inc(&worker->group->departures[worker->turn ^ 1]);
    GRID_BARRIER(worker);
}

#define GRID_REDUCTION(name, T, combine)                                                         \
    GRID_FUNCTION T name(struct grid_worker *worker, T value) {                                  \
        __local uint64_t *values = worker->group->values, *partials = worker->group->partials;   \
        int index = GRID_INDEX, count = GRID_COUNT;                                              \
        *(__local T *)&values[index] = value;                                                    \
        grid_wait(worker);                                                                       \
        if (index < GRID_FOLDERS) {                                                              \
            for (int i = index + GRID_FOLDERS; i < count; i += GRID_FOLDERS)                     \
                value = combine(value, *(__local T *)&values[i]);                                \
            *(__local T *)&partials[index] = value;                                              \
        }                                                                                        \
        grid_wait(worker);                                                                       \
        if (worker->has_failed) return 0;                                                        \
        value = *(__local T *)&partials[0];                                                      \
        for (int i = 1; i < GRID_FOLDERS && i < count; i++)                                      \
            value = combine(value, *(__local T *)&partials[i]);                                  \
        return value;                                                                            \
    }
#endif
