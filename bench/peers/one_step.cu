// One step per launch. A thread takes RUN cells, with 16-byte loads where the rows are aligned.
#include "cells.h"

struct __align__(RUN * sizeof(T)) Run {
    T at[RUN];
};

static __device__ __forceinline__ T read(const T *row, int first, int lane) {
    if (lane < 0 || lane >= RUN) return row[FOLD(first + lane, NX)];
    Run run = *(const Run *)(row + first);
    return run.at[lane];
}

#define AT(f, dz, dy, dx) read(ROW(f, dz, dy), first, lane + dx)
#define OUT(f) results[f].at[lane]
#define OLD_OUT(f) read(to + f * CELLS + ((long)z * NY + y) * NX, first, lane)

extern "C" __global__ void step(const T *__restrict__ from, T *__restrict__ to) {
    unsigned cell = RUN * (blockIdx.x * blockDim.x + threadIdx.x);
    if (cell >= CELLS) return;
    const int first = cell % NX, y = cell / NX % NY, z = cell / NX / NY;
    const bool edge = true;
    Run results[WRITTEN];
#pragma unroll
    for (int lane = 0; lane < RUN; lane++) {
        const int x = first + lane;
        UPDATE
    }
#pragma unroll
    for (int f = 0; f < WRITTEN; f++) *(Run *)(to + f * CELLS + cell) = results[f];
}
