// What the planner knows about a device.
#pragma once
#include "gridstep.h"

enum family { FAMILY_CPU, FAMILY_CUDA, FAMILY_OPENCL };

struct target {
    enum family family;
    int processors; // CPU threads, or GPU multiprocessors.
    double hertz, bytes_per_second;
    int64_t cache_bytes; // The last level that all processors share.
    bool has_f64, has_libmvec;

    int vector_bytes, vector_registers, l1_bytes, l2_bytes; // Of a CPU core.

    int registers, resident_threads; // Of a multiprocessor.
    int block_threads, shared_bytes; // The most for one block.
    int most_buffers;                // 0 if there is no limit.
};
