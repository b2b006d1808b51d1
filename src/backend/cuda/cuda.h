// The CUDA back end's parts. Both libraries are loaded at run time, so building needs no toolkit.
#pragma once
#include "backend/backend.h"

typedef int cu_result;
typedef unsigned long long cu_pointer;

struct cu_attribute {
    int id;
    alignas(8) unsigned values[16];
};

struct cu_launch {
    unsigned blocks[3], threads[3], shared_bytes;
    void *stream;
    struct cu_attribute *attributes;
    unsigned attribute_count;
};

// The names carry their versions, since the bare ones are exported too, with older signatures.
#define CUDA_FUNCTIONS(F)                                                                                              \
    F(cuInit, unsigned flags)                                                                                          \
    F(cuGetErrorString, cu_result error, const char **text)                                                            \
    F(cuDeviceGetCount, int *count)                                                                                    \
    F(cuDeviceGet, int *device, int index)                                                                             \
    F(cuDeviceGetName, char *name, int capacity, int device)                                                           \
    F(cuDeviceGetAttribute, int *value, int attribute, int device)                                                     \
    F(cuDevicePrimaryCtxRetain, void **context, int device)                                                            \
    F(cuCtxPushCurrent_v2, void *context)                                                                              \
    F(cuCtxPopCurrent_v2, void **context)                                                                              \
    F(cuMemGetInfo_v2, size_t *free_bytes, size_t *total_bytes)                                                        \
    F(cuMemAlloc_v2, cu_pointer *memory, size_t bytes)                                                                 \
    F(cuMemFree_v2, cu_pointer memory)                                                                                 \
    F(cuMemsetD8Async, cu_pointer to, unsigned char value, size_t bytes, void *stream)                                 \
    F(cuMemcpyHtoDAsync_v2, cu_pointer to, const void *from, size_t bytes, void *stream)                               \
    F(cuMemcpyDtoHAsync_v2, void *to, cu_pointer from, size_t bytes, void *stream)                                     \
    F(cuMemcpyDtoDAsync_v2, cu_pointer to, cu_pointer from, size_t bytes, void *stream)                                \
    F(cuStreamCreate, void **stream, unsigned flags)                                                                   \
    F(cuStreamDestroy_v2, void *stream)                                                                                \
    F(cuStreamSynchronize, void *stream)                                                                               \
    F(cuStreamWaitEvent, void *stream, void *event, unsigned flags)                                                    \
    F(cuEventCreate, void **event, unsigned flags)                                                                     \
    F(cuEventRecord, void *event, void *stream)                                                                        \
    F(cuEventSynchronize, void *event)                                                                                 \
    F(cuEventDestroy_v2, void *event)                                                                                  \
    F(cuCtxGetDevice, int *device)                                                                                     \
    F(cuMemHostAlloc, void **memory, size_t bytes, unsigned flags)                                                     \
    F(cuMemFreeHost, void *memory)                                                                                     \
    F(cuPointerGetAttribute, void *value, int attribute, cu_pointer memory)                                            \
    F(cuLaunchKernel, void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,     \
      unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream, void **parameters, void **extra)    \
    F(cuModuleLoadData, void **module, const void *image)                                                              \
    F(cuModuleUnload, void *module)                                                                                    \
    F(cuModuleGetFunction, void **function, void *module, const char *name)                                            \
    F(cuFuncSetAttribute, void *function, int attribute, int value)                                                    \
    F(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, void *function, int threads, size_t shared_bytes)      \
    F(cuLaunchCooperativeKernel, void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,              \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream,                 \
      void **parameters)

// Only users' kernels need these, so a driver may lack them.
#define CUDA_USER_FUNCTIONS(F)                                                                                         \
    F(cuModuleLoadDataEx, void **module, const void *image, unsigned option_count, int *options, void **values)        \
    F(cuFuncGetAttribute, int *value, int attribute, void *function)                                                   \
    F(cuLaunchKernelEx, const struct cu_launch *launch, void *function, void **parameters, void **extra)               \
    F(cuOccupancyMaxPotentialClusterSize, int *blocks, void *function, const struct cu_launch *launch)                 \
    F(cuOccupancyMaxPotentialBlockSize, int *blocks, int *threads, void *function, size_t (*shared_bytes_of)(int),     \
      size_t shared_bytes, int most_threads)                                                                           \
    F(cuFuncGetParamInfo, void *function, size_t index, size_t *offset, size_t *bytes)

constexpr int CU_INVALID_VALUE = 1;
constexpr int CU_OUT_OF_MEMORY = 2;
constexpr int CU_NOT_FOUND = 500;
constexpr int CU_JIT_LOG = 5;
constexpr int CU_JIT_LOG_BYTES = 6;
constexpr int CU_LAUNCH_COOPERATIVE = 2;
constexpr int CU_LAUNCH_CLUSTER = 4;
constexpr int CU_NON_BLOCKING = 1;
constexpr int CU_LEGACY_STREAM = 1;
constexpr int CU_EVENT_WITHOUT_TIMING = 2;
constexpr int CU_PINNED_FOR_ALL_CONTEXTS = 1;
constexpr int CU_POINTER_DEVICE_ADDRESS = 3;
constexpr int CU_FUNCTION_THREADS = 0;
constexpr int CU_FUNCTION_STATIC_SHARED_BYTES = 1;
constexpr int CU_FUNCTION_DYNAMIC_SHARED_BYTES = 8;
constexpr int CU_FUNCTION_LARGE_CLUSTERS = 14;
constexpr int CU_BLOCK_THREADS = 1;
constexpr int CU_CLOCK_KILOHERTZ = 13;
constexpr int CU_MULTIPROCESSORS = 16;
constexpr int CU_MEMORY_KILOHERTZ = 36;
constexpr int CU_MEMORY_BUS_BITS = 37;
constexpr int CU_L2_BYTES = 38;
constexpr int CU_RESIDENT_THREADS = 39;
constexpr int CU_CAPABILITY_MAJOR = 75;
constexpr int CU_CAPABILITY_MINOR = 76;
constexpr int CU_MULTIPROCESSOR_REGISTERS = 82;
constexpr int CU_COOPERATIVE_LAUNCH = 95;
constexpr int CU_BLOCK_SHARED_BYTES = 97;

extern struct cuda_driver {
#define DECLARE_CUDA_FUNCTION(name, ...) cu_result (*name)(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE_CUDA_FUNCTION)
    CUDA_USER_FUNCTIONS(DECLARE_CUDA_FUNCTION)
} cu;

/* device.c */

// A call makes the context current, and leaves it as it was. With no queue, it borrows a stream and waits for it.
struct cuda_call {
    gstep_device *device;
    void *stream;
    bool is_borrowed;
};

gstep_status cuda_enter(gstep_device *device, void *queue, struct cuda_call *call);
gstep_status cuda_leave(const struct cuda_call *call, cu_result result, const char *doing);

/* kernel.c */

struct cuda_kernel {
    void *module, *function;
    int shared_bytes;                    // The most that a launch can add.
    int threads;                         // The most of a block; for a portable kernel, the best.
    int resident_blocks, cluster_blocks; // The most of a portable kernel, with those threads.
    char signature[];                    // Of CUDA C++: see signature_cuda.inc.
};

gstep_status cuda_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out);
void cuda_unload(gstep_device *device, void *pointer);
gstep_status cuda_advance(gstep_device *device, const struct launch *launch, int passes);
gstep_status cuda_run_direct(gstep_device *device, void *queue, const struct launch *launch);

/* user_kernel.c */

constexpr int CUDA_USUAL_THREADS = 256;

gstep_status cuda_run_user(gstep_device *device, void *queue, const struct user_launch *launch);
gstep_status cuda_list_parameters(gstep_device *device, const struct code *code, void *pointer, struct arena *arena,
                                  gstep_parameter *parameters, int *count);
gstep_status cuda_count_resident(gstep_device *device, const struct code *code, void *pointer, const gstep_grid *grid,
                                 int64_t *blocks);

/* user_module.c */

gstep_status cuda_load_user(gstep_device *device, const struct code *code, struct bytes image, void **out);

/* image.c */

gstep_status cuda_check_image(struct bytes image);

/* nvrtc.c */

gstep_status nvrtc_find(gstep_device *device); // Fills in its compiler, given its architecture.
// The binary of CUDA C++ ends with two strings, each after a NUL: the kernel's linker name, and its signature.
gstep_status nvrtc_compile(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out);
