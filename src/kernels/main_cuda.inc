struct arguments {
    word at[ARGUMENTS_BY_VALUE ? ARGUMENT_WORDS : 1];
};

// Runs up to `passes` passes. The launch is cooperative, so every block is resident and the barrier cannot hang.
// Each block has its own copy of the state, and runs the same control code on it.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR)
    gridstep(const __grid_constant__ arguments given, word *control, int launch, int passes) {
    const word *a = ARGUMENTS_BY_VALUE ? given.at : control + CONTROL_HEADER_WORDS + 2 * STATE_WORDS;
    word *s = (word *)(scratch + SCRATCH_BYTES), *saved = control + CONTROL_HEADER_WORDS;
    for (int i = THREAD; i < STATE_WORDS; i += THREADS) s[i] = saved[launch % 2 * STATE_WORDS + i];
    BLOCK_BARRIER();
    int pass = s[STATE_PASS].as_i32;
    u32 *arrivals = &control[launch % 2].as_u32, expected = 0;
    if (THREAD == 0 && BLOCK == 0) control[1 - launch % 2].as_u32 = 0;

    for (int done = 0; done < passes; done++) {
        BLOCK_BARRIER();
        if (THREAD == 0) {
            const bool waits = done > 0 && BLOCKS > 1;
            if (waits) asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(arrivals) : "memory");
            if (!CONTROL_READS_RESULTS) advance(CONTEXT);
            expected += waits ? BLOCKS : 0;
            for (u32 seen = expected - waits; (int)(seen - expected) < 0;)
                asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
        }
        BLOCK_BARRIER();
        if (CONTROL_READS_RESULTS) {
            finish_pass(CONTEXT, pass);
            if (THREAD == 0) advance(CONTEXT);
            BLOCK_BARRIER();
        }
        pass = WARP_UNIFORM(s[STATE_PASS].as_i32);
        if (pass == NO_PASS) break;
        run_pass(CONTEXT, pass);
    }
    if (BLOCK == 0)
        for (int i = THREAD; i < STATE_WORDS; i += THREADS) saved[(1 - launch % 2) * STATE_WORDS + i] = s[i];
}
