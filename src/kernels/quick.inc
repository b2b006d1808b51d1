// Division, square root and folding on a GPU. The built-in forms branch to slow paths, so no two of them overlap.
// These give the same bits with no branch, or with one for many.

// Even zero takes the slow path. The stand-in's quotient has the right sign, and is infinite only if the divisor is zero.
#define DIVISION(T)                                                                                                    \
    INLINE T divide_##T(T p, T q) {                                                                                    \
        const T quotient = (p == 0 ? (T)0x1p-60F : p) / q;                                                             \
        return p == 0 ? p * quotient : quotient;                                                                       \
    }
#ifndef WITHOUT_F64
DIVISION(f64)
#endif

#if HAS_FAST_F64
// No quotient of f32s is near the ends of f64's range, and rounding twice is harmless when the first time keeps twice
// the bits. The rough reciprocal has 21 bits, so the estimate is exact. It is a little small, so that the series
// that corrects it is positive and leaves zeros and infinities alone.
INLINE f32 divide_f32(f64 p, f64 q) {
    f64 rough;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(q * (1 + 0x1p-18)));
    const f64 error = fma(rough, -q, 1.0), series = fma(fma(error, error, error), error, error), estimate = p * rough;
    return (f32)fma(estimate, series > 0 ? series : 1, estimate);
}
#else
DIVISION(f32)
#endif

#if IS_CUDA
INLINE f32 root_f32(f32 p) {
    const bool is_tiny = p < 0x1p-100F;
    const f32 scaled = p * (is_tiny ? 0x1p50F : 1);
    f32 rough;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(scaled));
    const f32 estimate = scaled * rough, root = fmaf(fmaf(-estimate, estimate, scaled), 0.5F * rough, estimate);
    return (p == 0) | (p > 0x1.FFFFFEp127F) ? p : root * (is_tiny ? 0x1p-25F : 1);
}

// A quick form clears `*fits` where it might be wrong. The code after this then runs again, `carefully`.
#define UNTIL_IT_FITS bool fits[] = {true}; FOR(carefully, 0, 2) if (!carefully || __builtin_expect(!*fits, 0))

RARE f64 divide_carefully(f64 p, f64 q) { return p / q; }

// For a divisor that is the same in every cell. One correction is enough, unless the remainder underflows.
INLINE f64 divide_quickly(f64 p, f64 q, const bool carefully, bool *fits) {
    if (carefully) return divide_carefully(p, q);
    const f64 reciprocal = 1 / q, estimate = p * reciprocal, least = fmax(fabs(q), 1.0) * 0x1p-960;
    *fits &= (fabs(q) <= 0x1p1021) & (fabs(estimate) <= 0x1p1021) & ((fabs(p) >= least) | (p == 0));
    return copysign(fma(fma(-estimate, q, p), reciprocal, estimate), estimate);
}

INLINE i64 fold_quickly(i64 i, i64 size, int low, int high, const bool carefully, bool *fits) {
    if (carefully) return fold(i, size, low, high);
    const int near = (int)i, count = (int)size & 0x3FFFFFFF;
    const u32 folded = fold_once(near, count, low, high);
    *fits &= (near == i) & (count == size) & (folded < count);
    return folded < count ? folded : 0;
}
#else
#define root_f32 sqrt
#endif
