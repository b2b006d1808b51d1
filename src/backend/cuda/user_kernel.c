// Users' kernels on CUDA: their launches and their parameters.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int WARP = 32;

struct spread {
    int scope, blocks, threads;
};

// The smallest scope that has a worker for each item has the cheapest barrier. Within it, the work is spread out.
static struct spread spread_work(const gstep_device *device, const struct user_launch *launch) {
    const struct cuda_kernel *kernel = launch->kernel;
    int64_t work = launch->work, blocks = device->target.processors;
    int scope = GRID_IN_DEVICE;
    if (launch->code->syncs && work <= (int64_t)kernel->threads * kernel->cluster_blocks) {
        scope = work <= kernel->threads ? GRID_IN_BLOCK : GRID_IN_CLUSTER;
        blocks = scope == GRID_IN_BLOCK ? 1 : kernel->cluster_blocks;
    }
    int64_t least = launch->code->syncs && scope != GRID_IN_BLOCK ? CUDA_USUAL_THREADS : WARP;
    int64_t threads = round_up(min_i64(max_i64(ceil_div(work, blocks), least), kernel->threads), WARP);
    return (struct spread){scope, (int)min_i64(ceil_div(work, threads), kernel->resident_blocks), (int)threads};
}

static cu_result run_portable(const gstep_device *device, const struct user_launch *launch, void *stream) {
    const struct cuda_kernel *kernel = launch->kernel;
    struct spread spread = spread_work(device, launch);
    struct cu_attribute together = {CU_LAUNCH_COOPERATIVE, {1}};
    if (spread.scope == GRID_IN_CLUSTER) together = (struct cu_attribute){CU_LAUNCH_CLUSTER, {spread.blocks, 1, 1}};
    bool syncs = launch->code->syncs;
    struct cu_launch shape = {{spread.blocks, 1, 1},     {spread.threads, 1, 1}, 0, stream, &together,
                              syncs && spread.blocks > 1};
    cu_pointer workspace = (uintptr_t)launch->workspace;
    launch->values[launch->count] = &workspace;
    launch->values[launch->count + 1] = &spread.scope;

    cu_result result = syncs ? cu.cuMemsetD8Async(workspace, 0, sizeof(uint64_t) * GRID_HEADER_WORDS, stream) : 0;
    if (!result) result = cu.cuLaunchKernelEx(&shape, kernel->function, launch->values, nullptr);
    launch->values[launch->count] = launch->values[launch->count + 1] = nullptr;
    if (result || !syncs) return result;
    // A copy to ordinary memory would hold up other threads' calls for as long as it waits for the kernel.
    result = cu.cuStreamSynchronize(stream);
    if (!result)
        result = cu.cuMemcpyDtoHAsync_v2(launch->missed_sync, workspace + sizeof(uint64_t) * GRID_MISSED,
                                         sizeof *launch->missed_sync, stream);
    return result ? result : cu.cuStreamSynchronize(stream);
}

static gstep_status check_shape(const struct code *code, const struct cuda_kernel *kernel, const gstep_grid *grid) {
    TRY(check_block(code, grid, (int64_t[]){1024, 1024, 64}, kernel->threads));
    if (grid->shared_bytes <= (size_t)kernel->shared_bytes) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "a block of `%s` has at most %d bytes of dynamic shared memory, not %zu; use less", code->name,
                kernel->shared_bytes, grid->shared_bytes);
}

gstep_status cuda_run_user(gstep_device *device, void *queue, const struct user_launch *launch) {
    const struct cuda_kernel *kernel = launch->kernel;
    const gstep_grid *grid = &launch->grid;
    bool is_portable = launch->code->origin == ORIGIN_PORTABLE;
    if (!is_portable) TRY(check_shape(launch->code, kernel, grid));
    if (grid->blocks[1] > UINT16_MAX || grid->blocks[2] > UINT16_MAX)
        return FAIL(GSTEP_ERROR_ARGUMENT, "CUDA has at most %d blocks along y and z; put the long axis on x",
                    UINT16_MAX);
    struct cuda_call call;
    TRY(cuda_enter(device, queue, &call));
    if (is_portable) return cuda_leave(&call, run_portable(device, launch, call.stream), "to run a kernel");
    struct cu_launch shape = {.shared_bytes = (unsigned)grid->shared_bytes,
                              .stream = call.stream,
                              .attributes = &(struct cu_attribute){CU_LAUNCH_COOPERATIVE, {1}},
                              .attribute_count = grid->cooperative};
    for (int axis = 0; axis < 3; axis++)
        shape.blocks[axis] = (unsigned)grid->blocks[axis], shape.threads[axis] = (unsigned)grid->threads[axis];
    return cuda_leave(&call, cu.cuLaunchKernelEx(&shape, kernel->function, launch->values, nullptr), "to run a kernel");
}

gstep_status cuda_count_resident(gstep_device *device, const struct code *code, void *pointer, const gstep_grid *grid,
                                 int64_t *blocks) {
    const struct cuda_kernel *kernel = pointer;
    TRY(check_shape(code, kernel, grid));
    struct cuda_call call;
    TRY(cuda_enter(device, nullptr, &call));
    int each = 0, threads = (int)(grid->threads[0] * grid->threads[1] * grid->threads[2]);
    cu_result result =
        cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel->function, threads, grid->shared_bytes);
    *blocks = (int64_t)each * device->target.processors;
    return cuda_leave(&call, result, "to count resident blocks");
}

// The driver knows only sizes, and shows the end of the list by refusing the next index.
static gstep_status ask_driver(gstep_device *device, void *function, gstep_parameter *parameters, int *count) {
    if (!cu.cuFuncGetParamInfo)
        return FAIL(GSTEP_ERROR_DEVICE, "this driver cannot tell a binary's parameters; install one for CUDA 12.4 or "
                                        "later, or give the kernel's source");
    struct cuda_call call;
    TRY(cuda_enter(device, nullptr, &call));
    cu_result result;
    for (size_t offset, size; !(result = cu.cuFuncGetParamInfo(function, (size_t)*count, &offset, &size)); ++*count)
        if (*count < MOST_KERNEL_PARAMETERS) parameters[*count] = parameter_of_size("", size);
    return cuda_leave(&call, result == CU_INVALID_VALUE ? 0 : result, "to list a kernel's parameters");
}

gstep_status cuda_list_parameters(gstep_device *device, const struct code *code, void *pointer, struct arena *,
                                  gstep_parameter *parameters, int *count) {
    struct cuda_kernel *kernel = pointer;
    *count = 0;
    if (code->origin == ORIGIN_BINARY) return ask_driver(device, kernel->function, parameters, count);
    // In a linker name, an unsigned template argument is Lj, its digits, and E.
    for (char *next = kernel->signature; (next = strstr(next, "Lj")); ++*count) {
        unsigned number = (unsigned)strtoul(next + 2, &next, 10);
        if (*count < MOST_KERNEL_PARAMETERS) parameters[*count] = parameter_from_code("", number);
    }
    return GSTEP_OK;
}
