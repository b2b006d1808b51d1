// The dialect of gcc and clang, for CPUs. One thread does a whole task, so a block is one thread.
#include <stdbool.h>
#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline, const, unused))
#define SEPARATE static __attribute__((noinline, unused))
#define CONTROL INLINE
#define BRANCHES_AROUND_BARRIERS 1
#define GLOBAL
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(GCC unroll count)
#ifdef __clang__
#define UNROLL PRAGMA(unroll)
#else
#define UNROLL UNROLL_BY(128)
#endif
#define MATH_f32(name) __builtin_##name##f
#define MATH_f64(name) __builtin_##name

#define PARAMETERS const word *restrict a, word *restrict s, char *scratch
#define CONTEXT a, s, scratch
#define BUFFER(number) ((char *)a[BUFFER_ARGUMENT + (number)].bits)
#define THREAD 0
#define BLOCK 0
