// The end of a launch is the only barrier across work-groups, so the host launches these two in turn, without waiting
// to learn which pass is due. Once the run has finished, they do nothing.
#define ENTER                                                                                                          \
    __local uint4 aligned_scratch[SCRATCH_BYTES / 16];                                                                 \
    __local char *scratch = (__local char *)aligned_scratch;                                                           \
    __global word *s = control + CONTROL_HEADER_WORDS;                                                                 \
    __global const word *a = s + 2 * STATE_WORDS;                                                                      \
    __global char *buffers[BUFFER_COUNT] = {$buffers};                                                                 \
    const int pass = s[STATE_PASS].as_i32

// One work-group.
__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gridstep_control(__global word *control$parameters) {
    ENTER;
    finish_pass(CONTEXT, pass);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (THREAD == 0) advance(CONTEXT);
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gridstep_pass(__global word *control$parameters) {
    ENTER;
    run_pass(CONTEXT, pass);
}
