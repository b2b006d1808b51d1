// Builds and launches OpenCL kernels.
#include "backend/opencl/opencl.h"

#include "support/integers.h"

#include <stdlib.h>

enum { GROUPS_PER_UNIT = 8, FIRST_BATCH = 4, LARGEST_BATCH = 512 };

static gstep_status fail_build(const struct opencl_device *own, cl_program program, cl_int result) {
    size_t bytes = 0;
    cl.clGetProgramBuildInfo(program, own->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log) cl.clGetProgramBuildInfo(program, own->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    set_last_error("OpenCL failed on the generated kernel (error %d); try another schedule, and report this:\n%s",
                   result, log ? log : "");
    free(log);
    return GSTEP_ERROR_COMPILER;
}

struct build {
    const struct opencl_device *own;
    cl_program program;
};

static gstep_status build_program(void *pointer) {
    const struct build *build = pointer;
    const char *options = build->own->rounds_correctly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    cl_int result = cl.clBuildProgram(build->program, 1, &build->own->id, options, NULL, NULL);
    return result ? fail_build(build->own, build->program, result) : GSTEP_OK;
}

gstep_status opencl_load(gstep_device *device, const struct binary *binary, void **out) {
    struct build build = {.own = device->driver};
    const char *source = binary->code.data;
    cl_int result;
    TRY(require_same_process(device));
    build.program = cl.clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
    TRY(opencl_check(result, "to create a program"));
    gstep_status status = os_call_on_large_stack(build_program, &build);
    if (status) cl.clReleaseProgram(build.program);
    *out = status ? NULL : build.program;
    return status;
}

void opencl_unload(gstep_device *device, void *program) {
    if (!require_same_process(device)) cl.clReleaseProgram(program);
}

static cl_int create_kernel(const struct launch *launch, const char *name, cl_kernel *kernel) {
    cl_int result;
    *kernel = cl.clCreateKernel(launch->kernel, name, &result);
    if (result) return result;
    if (launch->plan->is_direct)
        result = cl.clSetKernelArg(*kernel, 0, sizeof(word) * (size_t)launch->plan->arguments.count, launch->arguments);
    else
        result = cl.clSetKernelArg(*kernel, 0, sizeof(cl_mem), &launch->workspace);
    for (int i = 0; i < launch->plan->buffer_count && !result; i++)
        result = cl.clSetKernelArg(*kernel, (cl_uint)i + 1, sizeof(cl_mem), &launch->buffers[i].memory);
    return result;
}

// Only the device knows how many passes are left, so batches grow, and few launches are wasted past the end.
static cl_int enqueue(const gstep_device *device, const struct launch *launch, int passes, cl_kernel control,
                      cl_kernel pass, cl_command_queue queue) {
    const struct plan *plan = launch->plan;
    size_t threads = (size_t)plan->threads,
           all_threads = threads * (size_t)min_int(plan->blocks, GROUPS_PER_UNIT * device->target.processors);
    int count = min_int(min_int(passes, LARGEST_BATCH), FIRST_BATCH << min_int(launch->number, 16));
    cl_int result = CL_SUCCESS;
    for (int i = 0; i < count && !result; i++) {
        result = cl.clEnqueueNDRangeKernel(queue, control, 1, NULL, &threads, &threads, 0, NULL, NULL);
        if (!result) result = cl.clEnqueueNDRangeKernel(queue, pass, 1, NULL, &all_threads, &threads, 0, NULL, NULL);
    }
    if (result) return result;
    return cl.clEnqueueReadBuffer(queue, launch->workspace, CL_TRUE, state_offset_after(launch, 0),
                                  sizeof(word) * (size_t)plan->state_words, launch->state, 0, NULL, NULL);
}

// Each call has its own kernel objects, since setting arguments on a shared one is not safe.
gstep_status opencl_advance(gstep_device *device, const struct launch *launch, int passes) {
    const struct plan *plan = launch->plan;
    address_buffers(launch);
    if (!launch->number) {
        word *control = pack_control(launch);
        gstep_status status = control ? device->backend->write(device, NULL, (struct buffer){launch->workspace, 0},
                                                               control, workspace_bytes(plan))
                                      : OUT_OF_MEMORY();
        free(control);
        TRY(status);
    }
    struct opencl_call call;
    TRY(opencl_enter(device, NULL, &call));
    cl_kernel control = NULL, pass = NULL;
    cl_int result = create_kernel(launch, "gridstep_control", &control);
    if (!result) result = create_kernel(launch, "gridstep_pass", &pass);
    gstep_status status = opencl_leave(
        &call, result ? result : enqueue(device, launch, passes, control, pass, call.queue), "to run a kernel");
    if (control) cl.clReleaseKernel(control);
    if (pass) cl.clReleaseKernel(pass);
    return status;
}

gstep_status opencl_run_direct(gstep_device *device, void *queue, const struct launch *launch) {
    size_t threads = (size_t)launch->plan->threads, all_threads = threads * (size_t)launch->plan->blocks;
    struct opencl_call call;
    address_buffers(launch);
    TRY(opencl_enter(device, queue, &call));
    cl_kernel kernel = NULL;
    cl_int result = create_kernel(launch, "gridstep_pass", &kernel);
    if (!result) result = cl.clEnqueueNDRangeKernel(call.queue, kernel, 1, NULL, &all_threads, &threads, 0, NULL, NULL);
    if (kernel) cl.clReleaseKernel(kernel);
    return opencl_leave(&call, result, "to run a kernel");
}
