// Functions on a CPU's vectors that a compiler would not find by itself.

#if defined __AVX__ && RUN > 2
#define LESSER(T, S, suffix, p, q) X86(T, "vminp" suffix " %2, %1", "v"(p), "v"(q))
#define GREATER(T, S, suffix, p, q) X86(T, "vmaxp" suffix " %2, %1", "v"(p), "v"(q))
#define WIDE_PRODUCT(p, q) X86(__typeof__(p), "vpmuludq %2, %1", "v"(p), "v"(q))
#else
#define LESSER(T, S, suffix, p, q) PICK(T, S, p < q, p, q)
#define GREATER(T, S, suffix, p, q) PICK(T, S, p > q, p, q)
#define WIDE_PRODUCT(p, q) ((p & 0xFFFFFFFF) * q)
#endif

#if defined __AVX512VL__ && RUN > 2
#define MAJORITY(S, p, q, r) X86(S, "vpternlogd $0xE8, %3, %2", "0"(p), "v"(q), "v"(r))
#else
#define MAJORITY(S, p, q, r) ((p & q) | ((p | q) & r))
#endif

// Taken both ways round, the two differ only for NaN and for zeros. Or-ing their bits keeps a NaN.
#define VECTOR_FUNCTIONS(T, S, suffix, sign)                                                                           \
    INLINE T abs_##T(T p) { return (T)((S)p & ~sign); }                                                                \
    INLINE T minimum_##T(T p, T q) { return (T)((S)LESSER(T, S, suffix, p, q) | (S)LESSER(T, S, suffix, q, p)); }      \
    INLINE T maximum_##T(T p, T q) {                                                                                   \
        const S one = (S)GREATER(T, S, suffix, p, q), other = (S)GREATER(T, S, suffix, q, p);                          \
        return (T)MAJORITY(S, one, other, ((S){0} + ~sign));                                                           \
    }                                                                                                                  \
    INLINE T at_most_##T(T bound, T p) { return LESSER(T, S, suffix, bound, p); }                                      \
    INLINE T at_least_##T(T bound, T p) { return GREATER(T, S, suffix, bound, p); }
VECTOR_FUNCTIONS(vf32, vi32, "s", (-0x7FFFFFFF - 1))
#if VECTOR_BYTES / RUN == 8
VECTOR_FUNCTIONS(vf64, vi64, "d", (-0x7FFFFFFFFFFFFFFF - 1))
#else
#define at_most_vf64 minimum_vf64
#define at_least_vf64 maximum_vf64
#define minimum_vf64(p, q) LANEWISE(vf64, minimum_f64((p)[lane], (q)[lane]))
#define maximum_vf64(p, q) LANEWISE(vf64, maximum_f64((p)[lane], (q)[lane]))
#endif

INLINE bool any_cell(vb8 mask) {
    typedef int words __attribute__((vector_size(VECTOR_BYTES)));
    typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
#if defined __AVX512F__ && VECTOR_BYTES == 64
    return __builtin_ia32_cmpd512_mask((words)mask, (words){0}, 4, -1);
#elif defined __AVX__ && VECTOR_BYTES == 32
    return __builtin_ia32_movmskps256((floats)mask);
#elif defined __SSE__ && VECTOR_BYTES == 16
    return __builtin_ia32_movmskps((floats)mask);
#else
    i64 any = 0;
    FOR(lane, 0, RUN) any |= mask[lane];
    return any;
#endif
}
#define any_lane(comparison) any_cell(MASK(comparison))

#define FOLD_FUNCTIONS(T, U)                                                                                           \
    INLINE v##T fold_once_##T(v##T i, T size, int low, int high) {                                                     \
        const v##T none = {0}, last = none + (size - 1);                                                               \
        const v##T below = low == RULE_PERIODIC ? i + size : low == RULE_SYMMETRIC ? -1 - i : low == RULE_REFLECT ? -i : none; \
        const v##T above = high == RULE_PERIODIC ? i - size : high == RULE_SYMMETRIC ? last - (i - size) : high == RULE_REFLECT ? last - (i - last) : last; \
        return PICK(v##T, v##T, i < 0, below, PICK(v##T, v##T, i > last, above, i));                                   \
    }                                                                                                                  \
    SEPARATE void fold_each_##T(v##T *i, T size, int low, int high) {                                                  \
        for (int lane = 0; lane < RUN; lane++) (*i)[lane] = (T)fold((*i)[lane], size, low, high);                      \
    }                                                                                                                  \
    INLINE v##T fold_v##T(v##T i, T size, int low, int high) {                                                         \
        const v##T folded = fold_once_##T(i, size, low, high);                                                         \
        if (__builtin_expect(!any_lane((v##U)folded >= (U)size), 1)) return folded;                                    \
        v##T each = i;                                                                                                 \
        fold_each_##T(&each, size, low, high);                                                                         \
        return each;                                                                                                   \
    }
FOLD_FUNCTIONS(i32, u32) FOLD_FUNCTIONS(i64, u64)


// philox() for every lane. Each word needs room for its product, so lanes that fill a register go as even and odd.
INLINE void philox_lanes(i64 seed, i64 step, i64 draw, vu32 cell, vu32 cell_high, int half_block, vu32 *high, vu32 *low) {
    typedef u64 words __attribute__((vector_size(VECTOR_BYTES)));
#if VECTOR_BYTES / RUN == 8
#define WORDS_OF(lanes) CAST(lanes, words)
#define LANES_FROM(halves) CAST(halves, vu32)
#else
#define WORDS_OF(lanes) ((words)(lanes) >> 32 * odd)
#define LANES_FROM(halves) (vu32)(halves)
#endif
    const words none = {0}, first_factor = none + 0xD2511F53U, second_factor = none + 0xCD9E8D57U;
    words highs = none, lows = none;
    FOR(odd, 0, 8 * RUN / VECTOR_BYTES) {
        words a = WORDS_OF(cell), b = WORDS_OF(cell_high | (u32)((u64)step >> 32) << 16);
        words c = none + (u64)step, d = none + (u64)draw;
        FOR(round, 0, 10) {
            const words first = WIDE_PRODUCT(a, first_factor), second = WIDE_PRODUCT(c, second_factor);
            a = second >> 32 ^ b ^ ((u64)seed + round * 0x9E3779B9UL), b = second;
            c = first >> 32 ^ d ^ (((u64)seed >> 32) + round * 0xBB67AE85UL), d = first;
        }
        highs |= ((half_block ? c : a) & 0xFFFFFFFF) << 32 * odd;
        lows |= ((half_block ? d : b) & 0xFFFFFFFF) << 32 * odd;
    }
    *high = LANES_FROM(highs), *low = LANES_FROM(lows);
}

#define DRAW_LANES(T, seed, step, draw, cell, half_block)                                                              \
    ({                                                                                                                 \
        vu32 high, low, cell_high = sizeof(cell) > sizeof high ? CAST(cell >> 16 >> 16, vu32) : (vu32){0};             \
        philox_lanes(seed, step, draw, CAST(cell, vu32), cell_high, half_block, &high, &low);                          \
        uniform_##T(high, low);                                                                                        \
    })
#define FRACTION(T, bits, scale) (CAST((vi32)(bits), T) * scale)
#define uniform_vf32(high, low) FRACTION(vf32, high >> 8, 0x1p-24F)
#define uniform_vf64(high, low) (FRACTION(vf64, high >> 1, 0x1p-31) + FRACTION(vf64, (high & 1) << 21 | low >> 11, 0x1p-53))

// Compilers do not reliably put a loop of scalar fused operations back together.
#ifdef __clang__
#define fma_vf32 __builtin_elementwise_fma
#elif defined __AVX512F__ && RUN == 16
#define fma_vf32(p, q, r) __builtin_ia32_vfmaddps512_mask(p, q, r, -1, 4)
#elif defined __FMA__ && RUN == 8
#define fma_vf32 __builtin_ia32_vfmaddps256
#elif defined __FMA__ && RUN == 4
#define fma_vf32 __builtin_ia32_vfmaddps
#else
#define fma_vf32(p, q, r) LANEWISE(vf32, __builtin_fmaf((p)[lane], (q)[lane], (r)[lane]))
#endif
#ifdef __clang__
#define fma_vf64 __builtin_elementwise_fma
#elif defined __AVX512F__ && RUN == 8
#define fma_vf64(p, q, r) __builtin_ia32_vfmaddpd512_mask(p, q, r, -1, 4)
#elif defined __FMA__ && RUN == 4
#define fma_vf64 __builtin_ia32_vfmaddpd256
#else
#define fma_vf64(p, q, r) LANEWISE(vf64, __builtin_fma((p)[lane], (q)[lane], (r)[lane]))
#endif

// glibc's vector maths library has every function from 2.35 on. Its names give the instruction set and the lanes.
#if HAS_LIBMVEC && RUN == 16 && defined __AVX512F__
#define ROUTINE_vf32(arguments, name) _ZGVeN16##arguments##_##name##f
#elif HAS_LIBMVEC && RUN == 8 && defined __AVX2__
#define ROUTINE_vf32(arguments, name) _ZGVdN8##arguments##_##name##f
#elif HAS_LIBMVEC && RUN == 4
#define ROUTINE_vf32(arguments, name) _ZGVbN4##arguments##_##name##f
#endif
#if HAS_LIBMVEC && RUN == 8 && defined __AVX512F__
#define ROUTINE_vf64(arguments, name) _ZGVeN8##arguments##_##name
#elif HAS_LIBMVEC && RUN == 4 && defined __AVX2__
#define ROUTINE_vf64(arguments, name) _ZGVdN4##arguments##_##name
#elif HAS_LIBMVEC && RUN == 2
#define ROUTINE_vf64(arguments, name) _ZGVbN2##arguments##_##name
#endif
#define CALL_ROUTINE(T, routine, parameters, ...)                                                                      \
    ({                                                                                                                 \
        extern T routine parameters __attribute__((const));                                                            \
        routine(__VA_ARGS__);                                                                                          \
    })
#ifdef ROUTINE_vf32
#define UNARY_vf32(name, p) CALL_ROUTINE(vf32, ROUTINE_vf32(v, name), (vf32), p)
#define BINARY_vf32(name, p, q) CALL_ROUTINE(vf32, ROUTINE_vf32(vv, name), (vf32, vf32), p, q)
#else
#define UNARY_vf32(name, p) LANEWISE(vf32, MATH_f32(name)((p)[lane]))
#define BINARY_vf32(name, p, q) LANEWISE(vf32, MATH_f32(name)((p)[lane], (q)[lane]))
#endif
#ifdef ROUTINE_vf64
#define UNARY_vf64(name, p) CALL_ROUTINE(vf64, ROUTINE_vf64(v, name), (vf64), p)
#define BINARY_vf64(name, p, q) CALL_ROUTINE(vf64, ROUTINE_vf64(vv, name), (vf64, vf64), p, q)
#else
#define UNARY_vf64(name, p) LANEWISE(vf64, MATH_f64(name)((p)[lane]))
#define BINARY_vf64(name, p, q) LANEWISE(vf64, MATH_f64(name)((p)[lane], (q)[lane]))
#endif
