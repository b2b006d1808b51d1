// On a CPU, a run of RUN cells is a vector. Vectors of narrow types fill only part of a register, and a bool is a
// mask that fills all of it.
#define VECTOR(T, name) typedef T name __attribute__((vector_size(RUN * sizeof(T)), aligned(1)))
VECTOR(u8, vu8);
VECTOR(signed char, vi8);
VECTOR(i32, vi32);
VECTOR(u32, vu32);
VECTOR(i64, vi64);
VECTOR(u64, vu64);
VECTOR(f32, vf32);
VECTOR(f64, vf64);
VECTOR(index_t, lane_index);
#if VECTOR_BYTES / RUN == 8
typedef vi64 vb8;
#else
typedef vi32 vb8;
#endif

#define LANES_2(F, at) F(at), F((at + 1))
#define LANES_4(F, at) LANES_2(F, at), LANES_2(F, (at + 2))
#define LANES_8(F, at) LANES_4(F, at), LANES_4(F, (at + 4))
#define LANES_16(F, at) LANES_8(F, at), LANES_8(F, (at + 8))
#define LANES_OF(count, F) LANES_##count(F, 0)
#define LANES_EXPANDED(count, F) LANES_OF(count, F)
#define LANES(F) LANES_EXPANDED(RUN, F)
#define LANE_NUMBER(lane) lane
#define LANE_VALUE(lane) value

#define SPLAT(T) \
    INLINE v##T splat_##T(T value) { return (v##T){LANES(LANE_VALUE)}; }
SPLAT(u8) SPLAT(i32) SPLAT(u32) SPLAT(i64) SPLAT(f32) SPLAT(f64)
INLINE vb8 splat_b8(b8 value) { return (vb8){0} - (int)value; }

#define MASK(comparison) __builtin_convertvector(comparison, vb8)
#define PICK(T, S, mask, p, q) ((T)(((S)(mask) & (S)(p)) | (~(S)(mask) & (S)(q))))
#define BLEND(T, S, mask, p, q) PICK(T, S, __builtin_convertvector(mask, S), p, q)
#define LANEWISE(T, expression)                                                                                        \
    ({                                                                                                                 \
        T result;                                                                                                      \
        FOR(lane, 0, RUN) result[lane] = expression;                                                                   \
        result;                                                                                                        \
    })

#define VECTOR_FUNCTIONS(T, S, sign)                                                                                   \
    INLINE T abs_##T(T p) { return (T)((S)p & ~sign); }                                                                \
    INLINE T minimum_##T(T p, T q) { return (T)((S)PICK(T, S, p < q, p, q) | (S)PICK(T, S, q < p, q, p)); }            \
    INLINE T maximum_##T(T p, T q) { return -minimum_##T(-p, -q); }
VECTOR_FUNCTIONS(vf32, vi32, (-0x7FFFFFFF - 1))
VECTOR_FUNCTIONS(vf64, vi64, (-0x7FFFFFFFFFFFFFFF - 1))

// Compilers do not reliably put a loop of scalar fused operations back together.
#if defined __AVX512F__ && RUN == 16
#define fma_vf32(p, q, r) __builtin_ia32_vfmaddps512_mask(p, q, r, -1, 4)
#elif defined __FMA__ && RUN == 8
#define fma_vf32 __builtin_ia32_vfmaddps256
#elif defined __FMA__ && RUN == 4
#define fma_vf32 __builtin_ia32_vfmaddps
#else
#define fma_vf32(p, q, r) LANEWISE(vf32, __builtin_fmaf((p)[lane], (q)[lane], (r)[lane]))
#endif
#if defined __AVX512F__ && RUN == 8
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

/* Passes over cells */

#define RUN_OF(T, name) v##T name
#define EACH_LANE
#define LANE_X (first + (lane_index){LANES(LANE_NUMBER)})
#define AT(run) run
#define EACH_CELL_OF_RUN for (int lane = 0; lane < RUN; lane++)
#define CELL_OF(T, value) PACK_##T(value)[lane]

// In memory a bool is a byte.
#define PACK_b8(mask) (__builtin_convertvector(mask, vu8) & 1)
#define UNPACK_b8(bytes) MASK((bytes) != 0)
typedef vu8 packed_b8;
#define AS_IN_MEMORY(T)                                                                                                \
    typedef v##T packed_##T;                                                                                           \
    INLINE v##T PACK_##T(v##T value) { return value; }                                                                 \
    INLINE v##T UNPACK_##T(v##T value) { return value; }
AS_IN_MEMORY(u8) AS_IN_MEMORY(i32) AS_IN_MEMORY(u32) AS_IN_MEMORY(i64) AS_IN_MEMORY(f32) AS_IN_MEMORY(f64)

#define GATHER(T)                                                                                                      \
    SEPARATE void gather_##T(packed_##T *to, const T *row, index_t first, index_t size, int low, int high) {           \
        int from = (int)least(greatest(-first, 0), RUN), end = (int)greatest(least(size - first, RUN), from);          \
        for (int lane = 0; lane < from; lane++) (*to)[lane] = row[fold_outside(first + lane, size, low)];              \
        for (int lane = from; lane < end; lane++) (*to)[lane] = row[first + lane];                                     \
        for (int lane = end; lane < RUN; lane++) (*to)[lane] = row[fold_outside(first + lane, size, high)];            \
    }
GATHER(b8) GATHER(u8) GATHER(i32) GATHER(u32) GATHER(i64) GATHER(f32) GATHER(f64)

// A `whole` run has all of its reads inside the row.
#define LOAD(T, to, array, view, dz, dy, dx)                                                                           \
    {                                                                                                                  \
        const T *row = array + locate_row(CONTEXT, view, z + dz, y + dy);                                              \
        index_t at = first + dx + VIEW_PAD(view, X), size = VIEW_SIZE(view, X);                                        \
        if (HAS(view, X)) {                                                                                            \
            to = splat_##T(*row);                                                                                      \
        } else if (whole || (at >= 0 && at + RUN <= size)) {                                                           \
            to = UNPACK_##T(*(const packed_##T *)(row + at));                                                          \
        } else {                                                                                                       \
            packed_##T cells;                                                                                          \
            gather_##T(&cells, row, at, size, VIEW_RULE(view, X, 0), VIEW_RULE(view, X, 1));                           \
            to = UNPACK_##T(cells);                                                                                    \
        }                                                                                                              \
    }
#define STORE(T, array, view, from)                                                                                    \
    {                                                                                                                  \
        T *cell = array + locate_row(CONTEXT, view, z, y) + first + VIEW_PAD(view, X);                                 \
        index_t count = SIZE(X) + VIEW_PAD(view, X) - first;                                                           \
        packed_##T cells = PACK_##T(from);                                                                             \
        if (whole || count >= RUN)                                                                                     \
            *(packed_##T *)cell = cells;                                                                               \
        else                                                                                                           \
            for (int lane = 0; lane < count; lane++) cell[lane] = cells[lane];                                         \
    }
