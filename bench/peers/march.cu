// One step of a wide 3-D stencil. A thread marches along z with its column in registers, and a block covers a tile 32
// cells wide, whose other neighbours it finds in its cache. The launch's size sets the length of the march.
#include "cells.h"
#include "runs.h"

#define AT(f, dz, dy, dx)                                                                                              \
    (f || dy || lane + dx < 0 || lane + dx >= RUN ? read(ROW(f, dz, dy), first, lane + dx)                             \
                                                  : column[REACH + dz].at[(lane + dx) & (RUN - 1)])

extern "C" __global__ void step(const T *__restrict__ from, T *__restrict__ to) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x, across = 32 / RUN;
    const int length = CELLS / RUN / (gridDim.x * blockDim.x), start = thread / (NX / RUN * NY) * length;
    const int first = thread / across / NY % (NX / 32) * 32 + thread % across * RUN, y = thread / across % NY;
    Run column[2 * REACH + 1];
    int z = start;
#pragma unroll
    for (int i = 1; i <= 2 * REACH; i++) column[i] = *(const Run *)(ROW(0, i - REACH - 1, 0) + first);
    for (; z < start + length; z++) {
#pragma unroll
        for (int i = 0; i < 2 * REACH; i++) column[i] = column[i + 1];
        column[2 * REACH] = *(const Run *)(ROW(0, REACH, 0) + first);
        UPDATE_RUN
    }
}
