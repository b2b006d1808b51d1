// Runs up to `passes` passes. Each block has its own copy of the state, and runs the same control code on it.
ENTRY {
    ENTER;
    word *s = (word *)(scratch + SCRATCH_BYTES);
    UNROLL_BY(1) for (int i = THREAD; i < STATE_WORDS; i += THREADS) s[i] = old_state[i];
    // Nothing stays in a register from one pass to the next, since the passes can use them all.
    int *passes_done = &s[STATE_WORDS].as_i32;
    if (THREAD == 0) *passes_done = 0;

    for (;;) {
        BLOCK_BARRIER();
        const int done = WARP_UNIFORM(*passes_done), ended = CONTROL_READS_RESULTS ? WARP_UNIFORM(s[STATE_PASS].as_i32) : NO_PASS;
        if (done == passes) break;
        if (THREAD == 0) {
            const bool waits = done > 0 && BLOCKS > 1;
            if (waits) arrive(arrivals);
            if (!CONTROL_READS_RESULTS) advance(CONTEXT);
            if (waits) await_all(arrivals, done);
        }
        BLOCK_BARRIER();
        if (THREAD == 0) *passes_done = done + 1;
        if (CONTROL_READS_RESULTS) {
            finish_pass(CONTEXT, ended);
            if (THREAD == 0) advance(CONTEXT);
            BLOCK_BARRIER();
        }
        const int pass = WARP_UNIFORM(s[STATE_PASS].as_i32);
        if (pass == NO_PASS) break;
        run_pass(CONTEXT, pass);
    }
    if (BLOCK == 0)
        UNROLL_BY(1) for (int i = THREAD; i < STATE_WORDS; i += THREADS) new_state[i] = s[i];
}
