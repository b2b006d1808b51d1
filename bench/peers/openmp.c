// A double-buffered time loop in C and OpenMP, with the sizes known to the compiler.
#include "cells.h"

#define AT(f, dz, dy, dx) from[f * CELLS + planes[REACH + dz] + rows[REACH + dy] + (edge ? FOLD(x + dx, NX) : x + dx)]
#define OUT(f) to[f * CELLS + (z * NY + y) * NX + x]
#define OLD_OUT OUT

// The whole row is first treated as interior, which keeps the vector loop aligned, and its ends are then redone.
static void update_row(const T *restrict from, T *restrict to, long z, long y, long first, long end) {
    long planes[2 * REACH + 1], rows[2 * REACH + 1]; // Folding inside the loop would keep it from being vectorised.
    for (int d = -REACH; d <= REACH; d++) {
        planes[REACH + d] = FOLD(z + d, NZ) * NY * NX;
        rows[REACH + d] = FOLD(y + d, NY) * NX;
    }
    bool is_border = !PERIODIC && !(WITHIN(z, NZ, REACH) && WITHIN(y, NY, REACH));
    if (!is_border) {
#pragma omp simd
        for (long x = first; x < end; x++) {
            const bool edge = false;
            UPDATE
        }
    }
    const bool edge = true;
    for (long x = first; x < (is_border ? end : REACH); x++) {
        UPDATE
    }
    for (long x = NX - REACH; x < end; x++) {
        UPDATE
    }
}

// Both buffers need REACH spare cells before and after them.
void run(T *a, T *b, int steps, int threads) {
    long pieces = NZ == 1 ? threads : 1;
#pragma omp parallel num_threads(threads)
    for (int step = 0; step < steps; step++) {
#pragma omp for schedule(static)
        for (long i = 0; i < (long)NZ * NY * pieces; i++) {
            long row = i / pieces, piece = i % pieces;
            update_row(step % 2 ? b : a, step % 2 ? a : b, row / NY, row % NY, piece * NX / pieces,
                       (piece + 1) * NX / pieces);
        }
    }
}
