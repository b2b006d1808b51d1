// What a kernel with a time loop starts from. The launch is cooperative, so every block is resident and the grid's
// barrier cannot hang. Launches use the two counters, and the two copies of the state, in turn.

struct arguments {
    word at[ARGUMENTS_BY_VALUE ? ARGUMENT_WORDS : 1];
};

#define ENTRY                                                                                                          \
    extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR)                                        \
        gridstep(const __grid_constant__ arguments given, word *control, int launch, int passes)
#define ENTER                                                                                                          \
    const word *a = ARGUMENTS_BY_VALUE ? given.at : control + CONTROL_HEADER_WORDS + 2 * STATE_WORDS;                  \
    word *old_state = control + CONTROL_HEADER_WORDS + launch % 2 * STATE_WORDS;                                       \
    word *new_state = control + CONTROL_HEADER_WORDS + (1 - launch % 2) * STATE_WORDS;                                 \
    u32 *arrivals = &control[launch % 2].as_u32;                                                                       \
    if (THREAD == 0 && BLOCK == 0) control[1 - launch % 2].as_u32 = 0

// One thread of each block calls these two, between barriers of its block. `meetings` counts this one too.
INLINE void arrive(u32 *arrivals) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
}

INLINE void await_all(const u32 *arrivals, u32 meetings) {
    for (u32 expected = meetings * BLOCKS, seen = expected - 1; (int)(seen - expected) < 0;)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
}
