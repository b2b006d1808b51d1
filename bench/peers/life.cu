// Life with four cells to a word, since a GPU has no byte arithmetic. A thread takes 16 cells.
#include "cells.h"

struct __align__(16) Words {
    unsigned at[4];
};

extern "C" __global__ void step(const T *__restrict__ from, T *__restrict__ to) {
    const unsigned cell = 16 * (blockIdx.x * blockDim.x + threadIdx.x), ones = 0x01010101;
    if (cell >= CELLS) return;
    const int x = cell % NX, y = 0, z = cell / NX;
    unsigned columns[6] = {}; // Sums of three rows, with a word either side.
#pragma unroll
    for (int dz = -1; dz <= 1; dz++) {
        const T *row = ROW(0, dz, 0);
        const Words words = *(const Words *)(row + x);
        for (int i = 0; i < 4; i++) columns[i + 1] += words.at[i];
        columns[0] += (unsigned)row[FOLD(x - 1, NX)] << 24, columns[5] += row[FOLD(x + 16, NX)];
    }
    Words words = *(const Words *)(from + cell);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const unsigned west = __funnelshift_l(columns[i], columns[i + 1], 8);
        const unsigned east = __funnelshift_r(columns[i + 1], columns[i + 2], 8);
        // A cell lives if its neighbours' count, or'ed with itself, is 3.
        const unsigned miss = ((west + columns[i + 1] + east - words.at[i]) | words.at[i]) ^ 3 * ones;
        words.at[i] = ~(miss + 15 * ones) >> 4 & ones;
    }
    *(Words *)(to + cell) = words;
}
