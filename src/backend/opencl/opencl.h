// The OpenCL back end's parts, for version 1.2 and later. The ICD loader is loaded at run time.
#pragma once
#include "backend/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(F)                                                                                            \
    F(clGetPlatformIDs) F(clGetPlatformInfo) F(clGetDeviceIDs) F(clGetDeviceInfo)                                      \
    F(clCreateContext) F(clGetContextInfo)                                                          \
    F(clCreateCommandQueue) F(clGetCommandQueueInfo) F(clReleaseCommandQueue) F(clFinish) F(clFlush)                   \
    F(clEnqueueMarkerWithWaitList) F(clEnqueueBarrierWithWaitList) F(clWaitForEvents) F(clReleaseEvent)                \
    F(clCreateBuffer) F(clGetMemObjectInfo) F(clReleaseMemObject)                                                      \
    F(clEnqueueFillBuffer) F(clEnqueueWriteBuffer) F(clEnqueueReadBuffer) F(clEnqueueCopyBuffer)                       \
    F(clCreateProgramWithSource) F(clBuildProgram) F(clGetProgramBuildInfo) F(clReleaseProgram)                        \
    F(clCreateKernel) F(clReleaseKernel) F(clSetKernelArg) F(clEnqueueNDRangeKernel)                 \
    F(clGetKernelInfo) F(clGetKernelArgInfo) F(clGetKernelWorkGroupInfo)
// clang-format on

extern struct opencl_driver {
#define DECLARE_OPENCL_FUNCTION(name) typeof(name) *name;
    OPENCL_FUNCTIONS(DECLARE_OPENCL_FUNCTION)
} cl;

struct opencl_device {
    cl_device_id id;
    struct queues queues;
    bool rounds_correctly, is_cpu;
    uint64_t total_bytes;
    _Atomic uint64_t allocated_bytes;
};

/* device.c */

gstep_status opencl_check(cl_int result, const char *doing);

// With no queue, a call borrows one and waits for it.
struct opencl_call {
    gstep_device *device;
    cl_command_queue queue;
    bool is_borrowed;
};

gstep_status opencl_enter(gstep_device *device, void *queue, struct opencl_call *call);
gstep_status opencl_leave(const struct opencl_call *call, cl_int result, const char *doing);

/* kernel.c */

gstep_status opencl_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out);
void opencl_unload(gstep_device *device, void *program);
gstep_status opencl_advance(gstep_device *device, const struct launch *launch, int passes);
gstep_status opencl_run_direct(gstep_device *device, void *queue, const struct launch *launch);

/* user_kernel.c */

// The caller releases it. Setting arguments on a shared one would not be safe.
gstep_status opencl_find_kernel(gstep_device *device, const struct code *code, void *program, cl_kernel *kernel);
gstep_status opencl_run_user(gstep_device *device, void *queue, const struct user_launch *launch);
gstep_status opencl_count_resident(gstep_device *device, const struct code *code, void *program, const gstep_grid *grid,
                                   int64_t *blocks);

/* parameters.c */

gstep_status opencl_list_parameters(gstep_device *device, const struct code *code, void *program, struct arena *arena,
                                    gstep_parameter *parameters, int *count);
