// Portable kernels in OpenCL C 1.2, with clang's overloading.
#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything" // Some drivers ignore -w, and print a count of warnings.
#define KERNEL static
#define GLOBAL __global
#define CONSTANT static __constant
#ifndef NULL
#define NULL 0
#endif

// OpenCL's maths functions take any float, and have no names for one type.
#define sqrtf(x) sqrt((float)(x))
#define cbrtf(x) cbrt((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define ceilf(x) ceil((float)(x))
#define truncf(x) trunc((float)(x))
#define roundf(x) round((float)(x))
#define expf(x) exp((float)(x))
#define exp2f(x) exp2((float)(x))
#define logf(x) log((float)(x))
#define log2f(x) log2((float)(x))
#define sinf(x) sin((float)(x))
#define cosf(x) cos((float)(x))
#define tanf(x) tan((float)(x))
#define asinf(x) asin((float)(x))
#define acosf(x) acos((float)(x))
#define atanf(x) atan((float)(x))
#define tanhf(x) tanh((float)(x))
#define erff(x) erf((float)(x))
#define atan2f(y, x) atan2((float)(y), (float)(x))
#define hypotf(x, y) hypot((float)(x), (float)(y))
#define powf(x, y) pow((float)(x), (float)(y))
#define fmodf(x, y) fmod((float)(x), (float)(y))
#define fminf(x, y) fmin((float)(x), (float)(y))
#define fmaxf(x, y) fmax((float)(x), (float)(y))
#define copysignf(x, y) copysign((float)(x), (float)(y))
#define fmaf(x, y, z) fma((float)(x), (float)(y), (float)(z))

#define GRID_INDEX get_global_id(0)
#define GRID_COUNT get_global_size(0)
#define GRID_FUNCTION static inline __attribute__((overloadable, always_inline))
#define GRID_NAME(name, T) name
#define GRID_PICK(name, value) name
#define GRID_PICK_INTEGER(name, value) name
#if GRID_HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GRID_EACH_TYPE(F) F(int32_t) F(uint32_t) F(int64_t) F(uint64_t) F(float) F(double)
#else
#define GRID_EACH_TYPE(F) F(int32_t) F(uint32_t) F(int64_t) F(uint64_t) F(float)
#endif
struct grid_worker;

#define GRID_INTEGER_ATOMICS(T, prefix)             \
    GRID_ATOMIC_CAS(T, T, prefix##_cmpxchg)          \
    GRID_ATOMIC(grid_add, T, T, prefix##_add)        \
    GRID_ATOMIC(grid_and, T, T, prefix##_and)        \
    GRID_ATOMIC(grid_or, T, T, prefix##_or)          \
    GRID_ATOMIC(grid_xor, T, T, prefix##_xor)        \
    GRID_ATOMIC(grid_exchange, T, T, prefix##_xchg)  \
    GRID_ATOMIC(grid_lower, T, T, prefix##_min)      \
    GRID_ATOMIC(grid_raise, T, T, prefix##_max)
GRID_INTEGER_ATOMICS(int32_t, atomic) GRID_INTEGER_ATOMICS(uint32_t, atomic)
GRID_RETRIED_FLOAT(float, uint32_t) GRID_RETRIED(grid_add, float, uint32_t, GRID_SUM)
#if defined cl_khr_int64_base_atomics && defined cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
GRID_INTEGER_ATOMICS(int64_t, atom) GRID_INTEGER_ATOMICS(uint64_t, atom)
#if GRID_HAS_F64
GRID_RETRIED_FLOAT(double, uint64_t) GRID_RETRIED(grid_add, double, uint64_t, GRID_SUM)
#endif
#endif
