// Conjugate gradients in C and OpenMP, in two passes a step. See cg.h.
#include "cg.h"

// The ends of a row wrap around, and are kept out of the vector loop.
#define ADD_ROW(sum, cell)                                                                                             \
    {                                                                                                                  \
        sum += cell(&v, factor, z, 0, NX - 1, 1) + cell(&v, factor, z, NX - 1, NX - 2, 0);                             \
        T row = 0;                                                                                                     \
        _Pragma("omp simd reduction(+ : row)") for (int x = 1; x < NX - 1; x++) {                                      \
            row += cell(&v, factor, z, x, x - 1, x + 1);                                                               \
        }                                                                                                              \
        sum += row;                                                                                                    \
    }

// `sums` starts as the first r.r and then zeros.
void run(T *x, T *r, T *p, T *other_p, T *sums, int steps, int threads) {
#pragma omp parallel num_threads(threads)
    for (int step = 0; step < steps; step++) {
        const struct vectors v = {x, r, step % 2 ? other_p : p, step % 2 ? p : other_p};
        T *sum = sums + 2 * step, factor = beta(sums, step), mine = 0;
#pragma omp for schedule(static) nowait
        for (int z = 0; z < NZ; z++) ADD_ROW(mine, turn)
#pragma omp atomic
        sum[1] += mine;
#pragma omp barrier
        factor = alpha(sums, step), mine = 0;
#pragma omp for schedule(static) nowait
        for (int z = 0; z < NZ; z++) ADD_ROW(mine, descend)
#pragma omp atomic
        sum[2] += mine;
#pragma omp barrier
    }
}
