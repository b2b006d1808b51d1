// OpenCL C 1.2.
#pragma OPENCL FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Weverything" // Some drivers ignore -w, and print a count of warnings.
#ifndef WITHOUT_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define INLINE static inline __attribute__((always_inline))
#define RARE static __attribute__((noinline))
#define SEPARATE static
#define GLOBAL __global
#define LOCAL __local
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(count)
#define MATH_f32(name) name
#define MATH_f64(name) name

#if IS_DIRECT
#define ARGUMENTS __private
#else
#define ARGUMENTS __global
#endif
#define PARAMETERS ARGUMENTS const word *a, __global word *s, __local char *scratch, __global char **buffers
#define CONTEXT a, s, scratch, buffers
#define BUFFER(number) buffers[number]
#define THREAD ((int)get_local_id(0))
#define BLOCK ((int)get_group_id(0))
#define BLOCKS ((int)get_num_groups(0))
#define BLOCK_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define TEAM_BARRIER BLOCK_BARRIER
#define WARP_UNIFORM(value) (value)
#define PREFETCH(address) // Not every compiler takes the built-in one.
#define WARP_BARRIER() // Only CUDA stages its stores.
#define FORGET(index)
#define WARP_ALL(condition) (condition)
// Compilers that turn a work-group into loops fail on barriers under branches, or take exponential time.
#define BRANCHES_AROUND_BARRIERS 0
#define CONTROL static __attribute__((noinline))
