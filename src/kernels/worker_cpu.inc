// A portable kernel's worker on the CPU, as the host and the kernel both see it.
struct grid_worker {
    long index, count;
    void *const *arguments;

    // One that syncs has its own stack, so that any thread can take it up, and one thread can serve many.
    char *stack_top;
    void *paused_at, *resumed_from; // Stack pointers: its own, and the thread's.
    int has_left, reductions;

    // Its share of a reduction. The next reduction may start before all have read it, so two take turns.
    _Alignas(64) unsigned long partials[2];
};
