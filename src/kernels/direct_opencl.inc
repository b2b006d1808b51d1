struct arguments {
    word at[ARGUMENT_WORDS];
};

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gridstep_pass(struct arguments given$parameters) {
    __private const word *a = given.at;
    __global char *buffers[BUFFER_COUNT] = {$buffers};
    pass0(a, 0, 0, buffers);
}
