struct arguments {
    word at[ARGUMENT_WORDS];
};

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR) gridstep(const __grid_constant__ arguments given) {
    pass0(given.at, 0);
}
