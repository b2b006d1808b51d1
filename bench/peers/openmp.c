// A double-buffered time loop in C and OpenMP, with the sizes known to the compiler.
#include "cells.h"

#include <stdbool.h>

#define AT(f, dz, dy, dx) ROW(f, dz, dy)[edge ? FOLD(x + dx, NX) : x + dx]
#define OUT(f) to[f * CELLS + (z * NY + y) * NX + x]
#define OLD_OUT OUT

static void update_row(const T *restrict from, T *restrict to, long z, long y, long first, long end) {
    bool is_border = !PERIODIC && !(WITHIN(z, NZ, REACH) && WITHIN(y, NY, REACH));
    long inner_first = is_border ? end : first > REACH ? first : REACH;
    long inner_end = is_border ? end : end < NX - REACH ? end : NX - REACH;
    for (long x = first; x < inner_first; x++) {
        const bool edge = true;
        UPDATE
    }
#pragma omp simd
    for (long x = inner_first; x < inner_end; x++) {
        const bool edge = false;
        UPDATE
    }
    for (long x = inner_end; x < end; x++) {
        const bool edge = true;
        UPDATE
    }
}

void run(T *a, T *b, int steps, int threads) {
    long pieces = NZ == 1 ? threads : 1;
#pragma omp parallel num_threads(threads)
    for (int step = 0; step < steps; step++) {
#pragma omp for schedule(static)
        for (long i = 0; i < (long)NZ * NY * pieces; i++) {
            long row = i / pieces, piece = i % pieces;
            update_row(step % 2 ? b : a, step % 2 ? a : b, row / NY, row % NY, piece * NX / pieces, (piece + 1) * NX / pieces);
        }
    }
}
