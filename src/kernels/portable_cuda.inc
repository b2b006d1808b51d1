// Portable kernels for NVRTC, with no headers: those would take most of a second to compile.
#define KERNEL static __forceinline__
#define GLOBAL
#define CONSTANT static __constant__ const
#define restrict __restrict__
#define _Bool bool
#ifndef NULL
#define NULL nullptr
#endif

#define GRID_INDEX (blockIdx.x * blockDim.x + threadIdx.x)
#define GRID_COUNT (gridDim.x * blockDim.x)
#define GRID_FUNCTION static __forceinline__
#define GRID_NAME(name, T) name
#define GRID_EACH_TYPE(F) F(int32_t) F(uint32_t) F(int64_t) F(uint64_t) F(float) F(double)
#define GRID_PICK(name, value) name
#define GRID_PICK_INTEGER(name, value) name
// Unrolling would cost a division and half of the resident threads, and most workers have few items.
#define grid_for(i, first, end) _Pragma("unroll 1") GRID_LOOP(i, first, end)
#define GRID_FLOAT_OF(bits) __builtin_bit_cast(float, bits)

// As C's void pointer does, it converts to any other.
struct grid_pointer {
    void *address;
    template <class T> operator T *() const { return (T *)address; }
};

#define GRID_INTEGER_ATOMICS(T, BITS, ORDERED)      \
    GRID_ATOMIC_CAS(T, BITS, atomicCAS)              \
    GRID_ATOMIC(grid_add, T, BITS, atomicAdd)        \
    GRID_ATOMIC(grid_and, T, BITS, atomicAnd)        \
    GRID_ATOMIC(grid_or, T, BITS, atomicOr)          \
    GRID_ATOMIC(grid_xor, T, BITS, atomicXor)        \
    GRID_ATOMIC(grid_exchange, T, BITS, atomicExch)  \
    GRID_ATOMIC(grid_lower, T, ORDERED, atomicMin)   \
    GRID_ATOMIC(grid_raise, T, ORDERED, atomicMax)
GRID_INTEGER_ATOMICS(int32_t, int, int) GRID_INTEGER_ATOMICS(uint32_t, unsigned, unsigned)
GRID_INTEGER_ATOMICS(int64_t, unsigned long long, long long)
GRID_INTEGER_ATOMICS(uint64_t, unsigned long long, unsigned long long)
GRID_RETRIED_FLOAT(float, uint32_t) GRID_ATOMIC(grid_add, float, float, atomicAdd)
GRID_RETRIED_FLOAT(double, uint64_t) GRID_ATOMIC(grid_add, double, double, atomicAdd)
