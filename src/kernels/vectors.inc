// On a CPU, a run of RUN cells is a vector. Vectors of narrow types fill only part of a register, and a bool is a
// mask that fills all of it.
#define VECTOR(T, name) typedef T name __attribute__((vector_size(RUN * sizeof(T)), aligned(1)))
VECTOR(u8, vu8);
VECTOR(signed char, vi8);
VECTOR(unsigned short, vu16);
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
// gcc fills a vector that is wider than a register through memory, a lane at a time, and loading it then stalls.
#define SPLAT_IN_HALVES(T)                                                                                             \
    INLINE v##T splat_##T(T value) {                                                                                   \
        typedef T half __attribute__((vector_size(VECTOR_BYTES)));                                                     \
        const half same = value - (half){0};                                                                           \
        return (union { half halves[2]; v##T whole; }){{same, same}}.whole;                                            \
    }
SPLAT(u8) SPLAT(i32) SPLAT(u32) SPLAT(f32)
#if 8 * RUN == 2 * VECTOR_BYTES
SPLAT_IN_HALVES(i64) SPLAT_IN_HALVES(f64)
#else
SPLAT(i64) SPLAT(f64)
#endif
INLINE vb8 splat_b8(b8 value) { return (vb8){0} - (int)value; }

#define CAST __builtin_convertvector
#define X86(T, instruction, ...) ({ T result; __asm__(instruction ", %0" : "=v"(result) : __VA_ARGS__); result; })
#define MASK(comparison) CAST(comparison, vb8)
#define PICK(T, S, mask, p, q) ({ const S otherwise = (S)(q); (T)(otherwise ^ (((S)(p) ^ otherwise) & (S)(mask))); })
#define BLEND(T, S, mask, p, q) PICK(T, S, CONVERT(S, mask), p, q)
#define LANEWISE(T, expression)                                                                                        \
    ({                                                                                                                 \
        T result;                                                                                                      \
        FOR(lane, 0, RUN) result[lane] = expression;                                                                   \
        result;                                                                                                        \
    })

// In one conversion, gcc goes between bytes and words a lane at a time on the oldest x86-64.
INLINE vi32 from_bytes(vu8 p) { return CAST(CAST(p, vu16), vi32); }
INLINE vu8 to_bytes(vi32 p) { return CAST(CAST(p, vu16), vu8); }
#define TOWARDS(T, p) __builtin_choose_expr(sizeof(T) == RUN, to_bytes(CAST(p, vi32)), p)
#define CONVERT(T, p) CAST(__builtin_choose_expr(sizeof(p) == RUN, from_bytes(CAST(p, vu8)), TOWARDS(T, p)), T)
