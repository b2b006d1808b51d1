// Runs one pass: the end of a launch is the only barrier across work-groups. Each group has its own copy of the
// state, and runs the same control code on it. Once the run has finished, a launch does nothing.
__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gridstep(__global word *control, int launch$parameters) {
    __local word s[STATE_WORDS];
    __local uint4 aligned_scratch[SCRATCH_BYTES / 16];
    __local char *scratch = (__local char *)aligned_scratch;
    __global char *__local buffers[BUFFER_COUNT];
    __global word *saved = control + CONTROL_HEADER_WORDS;
    __global const word *a = saved + 2 * STATE_WORDS;
    for (int i = THREAD; i < STATE_WORDS; i += THREADS) s[i].bits = saved[launch % 2 * STATE_WORDS + i].bits;
    if (THREAD == 0) {
        $buffers
    }
    BLOCK_BARRIER();
    finish_pass(CONTEXT, saved[launch % 2 * STATE_WORDS + STATE_PASS].as_i32);
    if (THREAD == 0) advance(CONTEXT);
    BLOCK_BARRIER();
    if (BLOCK == 0)
        for (int i = THREAD; i < STATE_WORDS; i += THREADS) saved[(1 - launch % 2) * STATE_WORDS + i].bits = s[i].bits;
    run_pass(CONTEXT, s[STATE_PASS].as_i32);
}
