// Launches users' kernels on OpenCL.
#include "backend/opencl/opencl.h"

#include "support/integers.h"

constexpr int USUAL_THREADS = 256;
constexpr int GROUPS_PER_UNIT = 8;
constexpr int LANES = 32;

gstep_status opencl_find_kernel(gstep_device *device, const struct code *code, void *program, cl_kernel *kernel) {
    TRY(require_same_process(device));
    cl_int result;
    *kernel = cl.clCreateKernel(program, code->origin == ORIGIN_PORTABLE ? "gridstep" : code->name, &result);
    if (result != CL_INVALID_KERNEL_NAME) return opencl_check(result, "to find a kernel");
    return FAIL(GSTEP_ERROR_SOURCE, "%s has no kernel `%s`; name a function that is declared __kernel", code->file_name,
                code->name);
}

static void describe(const gstep_device *device, cl_kernel kernel, cl_kernel_work_group_info which, void *answer,
                     size_t bytes) {
    const struct opencl_device *own = device->driver;
    cl.clGetKernelWorkGroupInfo(kernel, own->id, which, bytes, answer, nullptr);
}

static int64_t most_threads(const gstep_device *device, cl_kernel kernel) {
    size_t threads = 1;
    describe(device, kernel, CL_KERNEL_WORK_GROUP_SIZE, &threads, sizeof threads);
    return (int64_t)threads;
}

// On a CPU each worker is a work-group, so that it walks its own run of memory.
static gstep_grid spread_work(const gstep_device *device, const struct user_launch *launch, cl_kernel kernel) {
    const struct opencl_device *own = device->driver;
    bool syncs = launch->code->syncs;
    int64_t threads = min_i64(most_threads(device, kernel), syncs ? device->target.block_threads : USUAL_THREADS);
    if (launch->work < threads) threads = min_i64(threads, round_up(launch->work, LANES));
    if (own->is_cpu) threads = 1;
    int64_t groups = min_i64(ceil_div(launch->work, threads), GROUPS_PER_UNIT * device->target.processors);
    return (gstep_grid){{syncs ? 1 : groups, 1, 1}, {threads, 1, 1}};
}

static gstep_status check_shape(const gstep_device *device, const struct code *code, cl_kernel kernel,
                                const gstep_grid *grid) {
    const struct opencl_device *own = device->driver;
    size_t limits[16] = {}, required[3] = {};
    if (grid->shared_bytes)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "OpenCL has no dynamic shared memory; give gstep_local_value() for a __local parameter");
    describe(device, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required, sizeof required);
    for (int axis = 0; axis < 3 && required[0]; axis++)
        if ((size_t)grid->threads[axis] != required[axis])
            return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` requires blocks of %zux%zux%zu threads; use those", code->name,
                        required[0], required[1], required[2]);
    // A driver may run larger groups than it promises for the kernel, so that limit only explains a failed launch.
    size_t threads = 0;
    cl.clGetDeviceInfo(own->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof limits, limits, nullptr);
    cl.clGetDeviceInfo(own->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads, nullptr);
    return check_block(code, grid, (int64_t[]){(int64_t)limits[0], (int64_t)limits[1], (int64_t)limits[2]},
                       (int64_t)threads);
}

// Some drivers abort the process if local memory runs out.
static gstep_status check_local_memory(const gstep_device *device, const struct user_launch *launch, cl_kernel kernel) {
    const struct opencl_device *own = device->driver;
    cl_ulong used = 0, most = 0;
    describe(device, kernel, CL_KERNEL_LOCAL_MEM_SIZE, &used, sizeof used);
    cl.clGetDeviceInfo(own->id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most, &most, nullptr);
    for (int i = 0; i < launch->count; i++)
        if (launch->parameters[i].kind == GSTEP_KIND_LOCAL) used += launch->sizes[i];
    if (used <= most) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` would use %llu bytes of local memory, and %s has %llu; use less",
                launch->code->name, (unsigned long long)used, device->info.id, (unsigned long long)most);
}

static gstep_status set_arguments(const struct user_launch *launch, cl_kernel kernel) {
    for (int i = 0; i < launch->count; i++) {
        cl_int result = cl.clSetKernelArg(kernel, (cl_uint)i, launch->sizes[i], launch->values[i]);
        if (result == CL_INVALID_ARG_SIZE)
            return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` of `%s` does not take %zu bytes; give a value of its size",
                        launch->parameters[i].name, launch->code->name, launch->sizes[i]);
        TRY(opencl_check(result, "to set an argument"));
    }
    if (launch->code->origin != ORIGIN_PORTABLE) return GSTEP_OK;
    return opencl_check(cl.clSetKernelArg(kernel, (cl_uint)launch->count, sizeof(cl_mem), &launch->workspace),
                        "to set an argument");
}

static cl_int enqueue(const struct user_launch *launch, cl_kernel kernel, const gstep_grid *grid,
                      cl_command_queue queue) {
    size_t threads[3], all_threads[3], missed_at = sizeof(uint64_t) * GRID_MISSED;
    cl_uint axes = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        threads[axis] = (size_t)grid->threads[axis];
        all_threads[axis] = threads[axis] * (size_t)grid->blocks[axis];
        if (all_threads[axis] > 1) axes = axis + 1;
    }
    cl_int result = launch->code->syncs
                        ? cl.clEnqueueFillBuffer(queue, launch->workspace, &(uint64_t){}, sizeof(uint64_t), missed_at,
                                                 sizeof(uint64_t), 0, nullptr, nullptr)
                        : CL_SUCCESS;
    if (!result)
        result = cl.clEnqueueNDRangeKernel(queue, kernel, axes, nullptr, all_threads, threads, 0, nullptr, nullptr);
    if (result || !launch->code->syncs) return result;
    return cl.clEnqueueReadBuffer(queue, launch->workspace, CL_TRUE, missed_at, sizeof *launch->missed_sync,
                                  launch->missed_sync, 0, nullptr, nullptr);
}

static gstep_status launch_kernel(gstep_device *device, void *queue, const struct user_launch *launch,
                                  cl_kernel kernel) {
    bool is_portable = launch->code->origin == ORIGIN_PORTABLE;
    gstep_grid grid = is_portable ? spread_work(device, launch, kernel) : launch->grid;
    if (!is_portable) TRY(check_shape(device, launch->code, kernel, &grid));
    if (!is_portable) TRY(check_local_memory(device, launch, kernel));
    TRY(set_arguments(launch, kernel));
    struct opencl_call call;
    TRY(opencl_enter(device, queue, &call));
    cl_int result = enqueue(launch, kernel, &grid, call.queue);
    gstep_status status = opencl_leave(&call, result, "to run a kernel");
    int64_t sure = most_threads(device, kernel);
    if (result && grid.threads[0] * grid.threads[1] * grid.threads[2] > sure)
        return check_block(launch->code, &grid, grid.threads, sure);
    return status;
}

gstep_status opencl_run_user(gstep_device *device, void *queue, const struct user_launch *launch) {
    cl_kernel kernel;
    TRY(opencl_find_kernel(device, launch->code, launch->kernel, &kernel));
    gstep_status status = launch_kernel(device, queue, launch, kernel);
    cl.clReleaseKernel(kernel);
    return status;
}

gstep_status opencl_count_resident(gstep_device *device, const struct code *code, void *program, const gstep_grid *grid,
                                   int64_t *blocks) {
    cl_kernel kernel;
    TRY(opencl_find_kernel(device, code, program, &kernel));
    gstep_status status = check_shape(device, code, kernel, grid);
    cl.clReleaseKernel(kernel);
    *blocks = 1;
    return status;
}
