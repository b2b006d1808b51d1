// Loads and launches CUDA kernels.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdlib.h>

void cuda_unload(gstep_device *device, void *pointer) {
    struct cuda_kernel *kernel = pointer;
    struct cuda_call call;
    if (kernel->module && !cuda_enter(device, nullptr, &call))
        cuda_leave(&call, cu.cuModuleUnload(kernel->module), "to unload a kernel");
    free(kernel);
}

gstep_status cuda_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out) {
    if (code->origin != ORIGIN_GENERATED) return cuda_load_user(device, code, binary->code, out);
    struct cuda_call call;
    struct cuda_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) return OUT_OF_MEMORY();
    gstep_status status = cuda_enter(device, nullptr, &call);
    if (!status) {
        cu_result result = cu.cuModuleLoadData(&kernel->module, binary->code.data);
        if (!result) result = cu.cuModuleGetFunction(&kernel->function, kernel->module, "gridstep");
        if (!result)
            result =
                cu.cuFuncSetAttribute(kernel->function, CU_FUNCTION_DYNAMIC_SHARED_BYTES, device->target.shared_bytes);
        status = cuda_leave(&call, result, "to load a kernel");
    }
    if (status) cuda_unload(device, kernel);
    *out = status ? nullptr : kernel;
    return status;
}

// A grid barrier is safe only if every block is resident, so no more are launched than fit.
static cu_result enqueue(const gstep_device *device, const struct launch *launch, int passes, void *stream) {
    const struct plan *plan = launch->plan;
    const struct cuda_kernel *kernel = launch->kernel;
    size_t shared_bytes = (size_t)plan_shared_bytes(plan);
    int resident = 0, number = launch->number;
    cu_result result =
        cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel->function, plan->threads, shared_bytes);
    int blocks = min_int(plan->blocks, resident * device->target.processors);

    void *workspace = launch->workspace, *parameters[] = {launch->arguments, &workspace, &number, &passes};
    if (!result)
        result = cu.cuLaunchCooperativeKernel(kernel->function, (unsigned)blocks, 1, 1, (unsigned)plan->threads, 1, 1,
                                              (unsigned)shared_bytes, stream, parameters);
    if (result) return result;
    return cu.cuMemcpyDtoHAsync_v2(launch->state, (uintptr_t)workspace + state_offset_after(launch, number + 1),
                                   sizeof(word) * (size_t)plan->state_words, stream);
}

gstep_status cuda_advance(gstep_device *device, const struct launch *launch, int passes) {
    address_buffers(launch);
    word *control = launch->number ? nullptr : pack_control(launch);
    if (!launch->number && !control) return OUT_OF_MEMORY();
    struct cuda_call call;
    gstep_status status = cuda_enter(device, nullptr, &call);
    if (!status) {
        cu_result result = control ? cu.cuMemcpyHtoDAsync_v2((uintptr_t)launch->workspace, control,
                                                             workspace_bytes(launch->plan), call.stream)
                                   : 0;
        status = cuda_leave(&call, result ? result : enqueue(device, launch, passes, call.stream), "to run a kernel");
    }
    free(control);
    return status;
}

gstep_status cuda_run_direct(gstep_device *device, void *queue, const struct launch *launch) {
    const struct cuda_kernel *kernel = launch->kernel;
    const struct plan *plan = launch->plan;
    struct cuda_call call;
    address_buffers(launch);
    TRY(cuda_enter(device, queue, &call));
    void *parameters[] = {launch->arguments};
    return cuda_leave(&call,
                      cu.cuLaunchKernel(kernel->function, (unsigned)plan->blocks, 1, 1, (unsigned)plan->threads, 1, 1,
                                        0, call.stream, parameters, nullptr),
                      "to run a kernel");
}
