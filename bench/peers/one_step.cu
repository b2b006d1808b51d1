// One step per launch, and one run of cells per thread.
#include "cells.h"
#include "runs.h"

#define AT(f, dz, dy, dx) read(ROW(f, dz, dy), first, lane + dx)

extern "C" __global__ void step(const T *__restrict__ from, T *__restrict__ to) {
    unsigned cell = RUN * (blockIdx.x * blockDim.x + threadIdx.x);
    if (cell >= CELLS) return;
    const int first = cell % NX, y = cell / NX % NY, z = cell / NX / NY;
    UPDATE_RUN
}
