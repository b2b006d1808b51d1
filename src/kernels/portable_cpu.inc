// Portable kernels for gcc and clang.
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <tgmath.h>
#undef I
#undef complex
int printf(const char *format, ...);
int abs(int value);

// Otherwise a user's function could be taken for the C library's of the same name.
#pragma GCC visibility push(hidden)
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#ifndef __clang__
#pragma GCC diagnostic error "-Wdiscarded-qualifiers"
#endif

#define KERNEL static
#define GLOBAL
#define CONSTANT static const

#define GRID_ON_CPU 1
#define GRID_INDEX grid_->index
#define GRID_COUNT grid_->count
#define GRID_FUNCTION static inline
#define GRID_NAME(name, T) name##_##T
#define GRID_EACH_TYPE(F) F(int32_t) F(uint32_t) F(int64_t) F(uint64_t) F(float) F(double)
#define GRID_INTEGERS(name) \
    int32_t: name##_int32_t, uint32_t: name##_uint32_t, int64_t: name##_int64_t, uint64_t: name##_uint64_t
#define GRID_PICK_INTEGER(name, value) _Generic(value, GRID_INTEGERS(name))
#define GRID_PICK(name, value) _Generic(value, GRID_INTEGERS(name), float: name##_float, double: name##_double)

#define GRID_EXCHANGE(place, value) __atomic_exchange_n(place, value, __ATOMIC_RELAXED)
#define GRID_INTEGER_ATOMICS(T)                       \
    GRID_ATOMIC_CAS(T, T, __sync_val_compare_and_swap) \
    GRID_ATOMIC(grid_add, T, T, __sync_fetch_and_add)  \
    GRID_ATOMIC(grid_and, T, T, __sync_fetch_and_and)  \
    GRID_ATOMIC(grid_or, T, T, __sync_fetch_and_or)    \
    GRID_ATOMIC(grid_xor, T, T, __sync_fetch_and_xor)  \
    GRID_ATOMIC(grid_exchange, T, T, GRID_EXCHANGE)    \
    GRID_RETRIED_EXTREMES(T, T)
GRID_INTEGER_ATOMICS(int32_t) GRID_INTEGER_ATOMICS(uint32_t) GRID_INTEGER_ATOMICS(int64_t) GRID_INTEGER_ATOMICS(uint64_t)
GRID_RETRIED_FLOAT(float, uint32_t) GRID_RETRIED(grid_add, float, uint32_t, GRID_SUM)
GRID_RETRIED_FLOAT(double, uint64_t) GRID_RETRIED(grid_add, double, uint64_t, GRID_SUM)

// Both GPU languages have these, and there a NaN loses.
#define GRID_EXTREMES(T)                                                           \
    GRID_FUNCTION T grid_smaller_##T(T a, T b) { return a < b || b != b ? a : b; } \
    GRID_FUNCTION T grid_larger_##T(T a, T b) { return a > b || b != b ? a : b; }
GRID_EACH_TYPE(GRID_EXTREMES)
#define min(a, b) GRID_PICK(grid_smaller, (a) + (b))(a, b)
#define max(a, b) GRID_PICK(grid_larger, (a) + (b))(a, b)
