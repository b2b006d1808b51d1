// A cell's share of the two passes of conjugate gradients, one for each sum. The operator is applied in both, and the
// new direction is worked out again by each neighbour, which is cheaper than another trip to memory.
// sums[2*step] is r.r before that step, and the next entry its p.Ap.
#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#else
#define INLINE static inline __attribute__((always_inline))
#endif

struct vectors {
    T *x, *r, *old_p, *p;
};

#define NORTH ((z ? z - 1 : NZ - 1) * (long)NX)
#define SOUTH ((z + 1 < NZ ? z + 1 : 0) * (long)NX)
#define ROW (z * (long)NX)
#define APPLY(P) ((T)4.0001 * P(ROW + x) - (P(NORTH + x) + P(SOUTH + x) + P(ROW + west) + P(ROW + east)))
#define TURNED(i) (v->r[i] + beta * v->old_p[i])
#define STORED(i) v->p[i]

INLINE T beta(const T *sums, int step) { return step ? sums[2 * step] / sums[2 * step - 2] : 0; }
INLINE T alpha(const T *sums, int step) { return sums[2 * step] / sums[2 * step + 1]; }

INLINE T turn(const struct vectors *v, T beta, int z, int x, int west, int east) {
    T p = TURNED(ROW + x), ap = APPLY(TURNED);
    v->p[ROW + x] = p;
    return p * ap;
}

INLINE T descend(const struct vectors *v, T alpha, int z, int x, int west, int east) {
    T r = v->r[ROW + x] - alpha * APPLY(STORED), next = v->x[ROW + x] + alpha * STORED(ROW + x);
    v->x[ROW + x] = next, v->r[ROW + x] = r;
    return r * r;
}
