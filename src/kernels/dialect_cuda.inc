// CUDA C++, with no headers.
#define IS_CUDA 1
#define INLINE static __device__ __forceinline__
#define RARE static __device__ __noinline__
#define SEPARATE static __device__ __noinline__
#define CONTROL INLINE
#define BRANCHES_AROUND_BARRIERS 1
#define GLOBAL
#define LOCAL
#define ALIGNED(bytes) __align__(bytes)
#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(count) PRAGMA(unroll count)
#define MATH_f32(name) name##f
#define MATH_f64(name) name
#define HAS_FAST_F64 (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define HAS_NAN_MINIMUM (__CUDA_ARCH__ >= 800)

extern __shared__ __align__(16) char scratch[];
#define PARAMETERS const word *a, word *s
#define CONTEXT a, s
#define BUFFER(number) ((char *)__cvta_global_to_generic(a[BUFFER_ARGUMENT + (number)].bits))
#define THREAD ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
#define BLOCKS ((int)gridDim.x)
#define BLOCK_BARRIER() __syncthreads()
// Warps at a wall run other code than the rest, so theirs is the barrier that need not be one instruction for all.
#define TEAM_BARRIER() asm volatile("barrier.sync 1;" ::: "memory")
// These show the compiler that a warp stays together. Otherwise it guards every shuffle against divergence.
#define WARP_UNIFORM(value) __shfl_sync(~0U, value, 0)
#define PREFETCH(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)))
#define WARP_BARRIER() __syncwarp()
#define WARP_ALL(condition) __all_sync(~0U, condition)
// The value that the thread `distance` further on holds. Beyond the warp's ends it is the thread's own.
#define LANE_SHIFT(value, distance)                                                                                    \
    ((distance) < 0 ? __shfl_up_sync(~0U, value, -(distance)) : __shfl_down_sync(~0U, value, distance))
#define LANE_SWAP(value, bits) __shfl_xor_sync(~0U, value, bits)
#define FORGET(index) asm volatile("" : "+r"(index)) // The compiler no longer knows its value.
