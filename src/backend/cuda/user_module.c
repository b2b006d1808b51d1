// Loads users' kernels on CUDA, and finds their limits.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int FIRST_WITH_CLUSTERS = 90;
constexpr int INVALID_IMAGE = 200;
constexpr int OTHER_ARCHITECTURE = 209;
constexpr int INVALID_PTX = 218;
constexpr int NEWER_PTX = 222;
constexpr int INVALID_SOURCE = 300;

// The string that ends just before `end`.
static const char *string_before(const char *end) {
    const char *start = end - 1;
    while (start[-1]) start--;
    return start;
}

// Finds the block that keeps most threads resident, and how many of those fit the device and a cluster.
static cu_result measure_portable(const gstep_device *device, const struct code *code, struct cuda_kernel *kernel) {
    cu_result result = cu.cuOccupancyMaxPotentialBlockSize(&kernel->resident_blocks, &kernel->threads, kernel->function,
                                                           nullptr, 0, code->syncs ? 0 : CUDA_USUAL_THREADS);
    if (result || !code->syncs) return result;
    kernel->resident_blocks = min_int(kernel->resident_blocks, GRID_MOST_PARTIALS);
    struct cu_launch launch = {{1, 1, 1}, {(unsigned)kernel->threads, 1, 1}};
    if (device->architecture < FIRST_WITH_CLUSTERS ||
        cu.cuFuncSetAttribute(kernel->function, CU_FUNCTION_LARGE_CLUSTERS, 1) ||
        cu.cuOccupancyMaxPotentialClusterSize(&kernel->cluster_blocks, kernel->function, &launch))
        kernel->cluster_blocks = 1;
    return 0;
}

// The limit on dynamic shared memory belongs to the function, not to a launch, so it is raised once and for all.
static cu_result prepare_function(const gstep_device *device, const struct code *code, struct cuda_kernel *kernel) {
    int static_bytes = 0;
    cu_result result = cu.cuFuncGetAttribute(&static_bytes, CU_FUNCTION_STATIC_SHARED_BYTES, kernel->function);
    if (!result) result = cu.cuFuncGetAttribute(&kernel->threads, CU_FUNCTION_THREADS, kernel->function);
    kernel->shared_bytes = device->target.shared_bytes - static_bytes;
    if (result) return result;
    if (code->origin == ORIGIN_PORTABLE) return measure_portable(device, code, kernel);
    return cu.cuFuncSetAttribute(kernel->function, CU_FUNCTION_DYNAMIC_SHARED_BYTES, kernel->shared_bytes);
}

static gstep_status load_function(gstep_device *device, const struct code *code, const void *image, const char *name,
                                  struct cuda_kernel *kernel) {
    char log[1024] = "";
    struct cuda_call call;
    TRY(cuda_enter(device, nullptr, &call));
    cu_result result = cu.cuModuleLoadDataEx(&kernel->module, image, 2, (int[]){CU_JIT_LOG, CU_JIT_LOG_BYTES},
                                             (void *[]){log, (void *)(sizeof log - 1)});
    if (result) kernel->module = nullptr;
    if (!result) result = cu.cuModuleGetFunction(&kernel->function, kernel->module, name);
    if (!result) result = prepare_function(device, code, kernel);
    gstep_status status = cuda_leave(&call, result, "to load a kernel");
    if (code->origin != ORIGIN_BINARY) return status;
    if (kernel->module && result == CU_NOT_FOUND)
        return FAIL(GSTEP_ERROR_SOURCE, "%s has no kernel `%s`; give its linker name, or declare it extern \"C\"",
                    code->file_name, name);
    bool blames_image = result == INVALID_IMAGE || result == OTHER_ARCHITECTURE || result == INVALID_PTX ||
                        result == NEWER_PTX || result == INVALID_SOURCE;
    if (!blames_image) return status;
    return FAIL(GSTEP_ERROR_SOURCE, "%s: %s; give PTX or a cubin that this driver can load for sm_%d\n%s",
                code->file_name, gstep_last_error(), device->architecture, log);
}

gstep_status cuda_load_user(gstep_device *device, const struct code *code, struct bytes image, void **out) {
    if (!cu.cuLaunchKernelEx || !cu.cuOccupancyMaxPotentialClusterSize)
        return FAIL(GSTEP_ERROR_DEVICE, "this driver is too old for users' kernels; install one for CUDA 12 or later");
    if (code->origin == ORIGIN_BINARY) TRY(cuda_check_image(image));
    bool is_native = code->origin == ORIGIN_NATIVE;
    const char *signature = is_native ? string_before(image.data + image.count) : "",
               *name = is_native                       ? string_before(signature)
                       : code->origin == ORIGIN_BINARY ? code->name
                                                       : "gridstep";
    struct cuda_kernel *kernel = calloc(1, sizeof *kernel + strlen(signature) + 1);
    if (!kernel) return OUT_OF_MEMORY();
    memcpy(kernel->signature, signature, strlen(signature) + 1);
    gstep_status status = load_function(device, code, image.data, name, kernel);
    if (status) cuda_unload(device, kernel);
    *out = status ? nullptr : kernel;
    return status;
}
