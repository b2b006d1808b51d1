// Runs up to `passes` passes. Each block has its own copy of the state, and runs the same control code on it.
ENTRY {
    ENTER;
    word *s = (word *)(scratch + SCRATCH_BYTES);
    for (int i = THREAD; i < STATE_WORDS; i += THREADS) s[i] = old_state[i];
    BLOCK_BARRIER();
    int pass = s[STATE_PASS].as_i32;

    for (int done = 0; done < passes; done++) {
        BLOCK_BARRIER();
        if (THREAD == 0) {
            const bool waits = done > 0 && BLOCKS > 1;
            if (waits) arrive(&barrier);
            if (!CONTROL_READS_RESULTS) advance(CONTEXT);
            if (waits) await_all(&barrier);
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
        for (int i = THREAD; i < STATE_WORDS; i += THREADS) new_state[i] = s[i];
}
