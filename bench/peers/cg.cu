// Conjugate gradients in two launches a step. A block adds its share of a sum with one atomic operation. See cg.h.
#include "cg.h"

INLINE T warp_sum(T value) {
    for (int distance = 16; distance; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
    return value;
}

template <T cell(const vectors *, T, int, int, int, int)> INLINE void add_cells(const vectors &v, T factor, T *sum) {
    __shared__ T warps[32];
    T mine = 0;
#pragma unroll 4
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < NZ * NX; i += gridDim.x * blockDim.x) {
        const int x = i % NX;
        mine += cell(&v, factor, i / NX, x, x ? x - 1 : NX - 1, x + 1 < NX ? x + 1 : 0);
    }
    mine = warp_sum(mine);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = mine;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    mine = warp_sum(threadIdx.x < blockDim.x / 32 ? warps[threadIdx.x] : 0);
    if (threadIdx.x == 0) atomicAdd(sum, mine);
}

extern "C" __global__ void first(T *__restrict__ x, T *__restrict__ r, T *__restrict__ old_p, T *__restrict__ p,
                                 T *sums, int step) {
    add_cells<turn>({x, r, old_p, p}, beta(sums, step), sums + 2 * step + 1);
}

extern "C" __global__ void second(T *__restrict__ x, T *__restrict__ r, T *__restrict__ old_p, T *__restrict__ p,
                                  T *sums, int step) {
    add_cells<descend>({x, r, old_p, p}, alpha(sums, step), sums + 2 * step + 2);
}
