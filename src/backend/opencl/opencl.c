// The OpenCL back end, for version 1.2 and later, through the ICD loader.
#include "backend/backend.h"

#include "support/integers.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPENCL_FUNCTIONS(F)                                                                                            \
    F(clGetPlatformIDs)                                                                                                \
    F(clGetPlatformInfo)                                                                                               \
    F(clGetDeviceIDs)                                                                                                  \
    F(clGetDeviceInfo)                                                                                                 \
    F(clCreateContext) F(clCreateCommandQueue) F(clReleaseCommandQueue) F(clFinish) F(clCreateBuffer)                  \
        F(clReleaseMemObject) F(clEnqueueFillBuffer) F(clEnqueueWriteBuffer) F(clEnqueueReadBuffer)                    \
            F(clEnqueueCopyBuffer) F(clCreateProgramWithSource) F(clBuildProgram) F(clGetProgramBuildInfo)             \
                F(clReleaseProgram) F(clCreateKernel) F(clReleaseKernel) F(clSetKernelArg) F(clEnqueueNDRangeKernel)

static struct driver {
#define DECLARE(name) __typeof__(name) *name;
    OPENCL_FUNCTIONS(DECLARE)
} cl;

static const struct import imports[] = {
#define IMPORT(name) {#name, offsetof(struct driver, name)},
    OPENCL_FUNCTIONS(IMPORT)};

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, GROUPS_PER_UNIT = 8, FIRST_BATCH = 4, LARGEST_BATCH = 512 };

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;
static cl_device_id device_ids[MOST_DEVICES];
static cl_uint device_count;

struct opencl_device {
    cl_device_id id;
    cl_context context;
    struct queues queues;
    bool rounds_correctly;
    uint64_t total_bytes;
    _Atomic uint64_t allocated_bytes;
};

static gstep_status check(cl_int result, const char *doing) {
    if (!result) return GSTEP_OK;
    bool is_memory = result == CL_OUT_OF_HOST_MEMORY || result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                     result == CL_INVALID_BUFFER_SIZE;
    return FAIL(is_memory ? GSTEP_ERROR_MEMORY : GSTEP_ERROR_DEVICE, "OpenCL failed %s: %serror %d", doing,
                is_memory ? "out of memory, " : "", result);
}

// Devices are listed once, since PoCL's first listing is not safe from several threads. GPUs come first.
static gstep_status open_driver(void) {
    library = os_library_open("libOpenCL.so.1");
    if (!library) return FAIL(GSTEP_ERROR_DEVICE, "there is no OpenCL loader (%s)", os_library_error());
    TRY(load_functions(library, imports, COUNT_OF(imports), &cl));
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    cl_device_id found[MOST_DEVICES];
    cl_uint found_count = 0;
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS && found_count < MOST_DEVICES; i++) {
        cl_uint count = 0;
        if (!cl.clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - found_count, found + found_count,
                               &count))
            found_count = (cl_uint)min_i64(found_count + count, MOST_DEVICES);
    }
    for (int wants_gpu = 1; wants_gpu >= 0; wants_gpu--) {
        for (cl_uint i = 0; i < found_count; i++) {
            cl_device_type type = 0;
            cl.clGetDeviceInfo(found[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
            if (!!(type & CL_DEVICE_TYPE_GPU) == wants_gpu) device_ids[device_count++] = found[i];
        }
    }
    return device_count ? GSTEP_OK
                        : FAIL(GSTEP_ERROR_DEVICE,
                               "the OpenCL loader finds no device; install a driver, such as pocl-opencl-icd");
}

static void open_and_note(void) { note_loading(&loading, open_driver()); }
static void load(void) { os_call_keeping_signals(open_and_note); } // PoCL takes over many.

static gstep_status count_devices(int *count) {
    TRY(load_once(&loading, load));
    *count = (int)device_count;
    return require_same_process(&(gstep_device){.backend = &opencl_backend, .process = loading.process});
}

// Narrower answers fill the low bytes.
static uint64_t property(cl_device_id id, cl_device_info which) {
    uint64_t value = 0;
    cl.clGetDeviceInfo(id, which, sizeof value, &value, NULL);
    return value;
}

// OpenCL tells nothing of registers or bandwidth, so those are a typical GPU's.
static struct target describe_target(cl_device_id id) {
    int units = (int)property(id, CL_DEVICE_MAX_COMPUTE_UNITS), threads = 1024;
    while ((uint64_t)threads > property(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)) threads /= 2;
    return (struct target){
        .family = FAMILY_OPENCL,
        .processors = units,
        .hertz = 1e6 * (double)max_i64((int64_t)property(id, CL_DEVICE_MAX_CLOCK_FREQUENCY), 500),
        .bytes_per_second = 20e9 * units,
        .cache_bytes = (int64_t)property(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .has_f64 = property(id, CL_DEVICE_DOUBLE_FP_CONFIG) && !os_environment("GRIDSTEP_OPENCL_NO_F64"),
        .registers = 64 << 10,
        .resident_threads = 2048,
        .block_threads = threads,
        .shared_bytes = (int)min_i64((int64_t)property(id, CL_DEVICE_LOCAL_MEM_SIZE), 256 << 10),
        .most_buffers = (int)(property(id, CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(cl_mem)) - 2,
    };
}

static gstep_status open_device(int index, gstep_device *device) {
    cl_device_id id = device_ids[index];
    char platform[128] = "", version[128] = "";
    cl.clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->info.name, device->info.name, NULL);
    cl.clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof version, version, NULL);
    cl.clGetPlatformInfo((cl_platform_id)(uintptr_t)property(id, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME, sizeof platform,
                         platform, NULL);
    snprintf(device->info.driver, sizeof device->info.driver, "%s (%s)", os_library_path(library), platform);
    device->target = describe_target(id);
    if (!strncmp(version, "OpenCL 1.0", 10) || !strncmp(version, "OpenCL 1.1", 10) || device->target.block_threads < 16)
        return FAIL(GSTEP_ERROR_DEVICE, "%s needs OpenCL 1.2 and work-groups of 16 threads; update its driver",
                    device->info.name);

    struct opencl_device *own = calloc(1, sizeof *own);
    if (!own) return OUT_OF_MEMORY();
    cl_int result;
    own->id = id;
    own->context = cl.clCreateContext(NULL, 1, &id, NULL, NULL, &result);
    own->rounds_correctly = property(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    own->total_bytes = property(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    pthread_mutex_init(&own->queues.mutex, NULL);
    if (result) free(own);
    device->driver = result ? NULL : own;
    return check(result, "to open the device");
}

static gstep_status enter(gstep_device *device, cl_command_queue *queue) {
    struct opencl_device *own = device->driver;
    TRY(require_same_process(device));
    cl_int result = CL_SUCCESS;
    *queue = take_queue(&own->queues);
    if (!*queue) *queue = cl.clCreateCommandQueue(own->context, own->id, 0, &result);
    return check(result, "to create a queue");
}

static gstep_status leave(gstep_device *device, cl_command_queue queue, cl_int result, const char *doing) {
    struct opencl_device *own = device->driver;
    cl_int finished = cl.clFinish(queue);
    if (!keep_queue(&own->queues, queue)) cl.clReleaseCommandQueue(queue);
    return check(result ? result : finished, doing);
}

// OpenCL does not say what other programs use.
static gstep_status measure_memory(gstep_device *device, uint64_t *free_bytes, uint64_t *total_bytes) {
    const struct opencl_device *own = device->driver;
    *total_bytes = own->total_bytes;
    *free_bytes = (uint64_t)max_i64((int64_t)own->total_bytes - (int64_t)own->allocated_bytes, 0);
    return GSTEP_OK;
}

static void release(gstep_device *device, void *memory, size_t bytes) {
    struct opencl_device *own = device->driver;
    if (require_same_process(device)) return;
    cl.clReleaseMemObject(memory);
    own->allocated_bytes -= bytes;
}

// Always filled, because drivers find out only at a buffer's first use that it does not fit.
static gstep_status allocate(gstep_device *device, size_t bytes, bool zeroed, void **memory) {
    (void)zeroed;
    struct opencl_device *own = device->driver;
    cl_command_queue queue;
    TRY(enter(device, &queue));
    cl_int result = CL_INVALID_BUFFER_SIZE;
    cl_mem buffer = bytes + own->allocated_bytes > own->total_bytes
                        ? NULL
                        : cl.clCreateBuffer(own->context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    if (buffer) own->allocated_bytes += bytes;
    if (buffer)
        result = cl.clEnqueueFillBuffer(queue, buffer, &(uint64_t){0}, sizeof(uint64_t), 0, bytes, 0, NULL, NULL);
    gstep_status status = leave(device, queue, result, "to allocate");
    if (status && buffer) release(device, buffer, bytes);
    *memory = status ? NULL : buffer;
    return status == GSTEP_ERROR_MEMORY ? fail_allocation(device, bytes) : status;
}

static gstep_status write_memory(gstep_device *device, struct buffer to, const void *from, size_t bytes) {
    cl_command_queue queue;
    TRY(enter(device, &queue));
    return leave(device, queue,
                 cl.clEnqueueWriteBuffer(queue, to.memory, CL_TRUE, to.offset, bytes, from, 0, NULL, NULL),
                 "to copy to the device");
}

static gstep_status read_memory(gstep_device *device, void *to, struct buffer from, size_t bytes) {
    cl_command_queue queue;
    TRY(enter(device, &queue));
    return leave(device, queue,
                 cl.clEnqueueReadBuffer(queue, from.memory, CL_TRUE, from.offset, bytes, to, 0, NULL, NULL),
                 "to copy from the device");
}

static gstep_status copy_memory(gstep_device *device, struct buffer to, struct buffer from, size_t bytes) {
    cl_command_queue queue;
    TRY(enter(device, &queue));
    return leave(device, queue,
                 cl.clEnqueueCopyBuffer(queue, from.memory, to.memory, from.offset, to.offset, bytes, 0, NULL, NULL),
                 "to copy");
}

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

static gstep_status load_program(gstep_device *device, const struct binary *binary, void **out) {
    struct build build = {.own = device->driver};
    const char *source = binary->code.data;
    cl_int result;
    TRY(require_same_process(device));
    build.program = cl.clCreateProgramWithSource(build.own->context, 1, &source, NULL, &result);
    TRY(check(result, "to create a program"));
    gstep_status status = os_call_on_large_stack(build_program, &build);
    if (status) cl.clReleaseProgram(build.program);
    *out = status ? NULL : build.program;
    return status;
}

static void unload_program(gstep_device *device, void *program) {
    if (!require_same_process(device)) cl.clReleaseProgram(program);
}

static cl_int create_kernel(const struct launch *launch, const char *name, cl_kernel *kernel) {
    cl_int result;
    *kernel = cl.clCreateKernel(launch->kernel, name, &result);
    if (!result) result = cl.clSetKernelArg(*kernel, 0, sizeof(cl_mem), &launch->workspace);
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
static gstep_status advance(gstep_device *device, const struct launch *launch, int passes) {
    const struct plan *plan = launch->plan;
    for (int i = 0; i < plan->buffer_count; i++)
        launch->arguments[plan->buffer_argument + i].bits = launch->buffers[i].offset;
    if (!launch->number) {
        word *control = pack_control(launch);
        gstep_status status =
            control ? write_memory(device, (struct buffer){launch->workspace, 0}, control, workspace_bytes(plan))
                    : OUT_OF_MEMORY();
        free(control);
        TRY(status);
    }
    cl_command_queue queue;
    TRY(enter(device, &queue));
    cl_kernel control = NULL, pass = NULL;
    cl_int result = create_kernel(launch, "gridstep_control", &control);
    if (!result) result = create_kernel(launch, "gridstep_pass", &pass);
    gstep_status status = leave(device, queue, result ? result : enqueue(device, launch, passes, control, pass, queue),
                                "to run a kernel");
    if (control) cl.clReleaseKernel(control);
    if (pass) cl.clReleaseKernel(pass);
    return status;
}

const struct backend opencl_backend = {
    .name = "opencl",
    .is_numbered = true,
    .count = count_devices,
    .open = open_device,
    .measure_memory = measure_memory,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .load = load_program,
    .unload = unload_program,
    .advance = advance,
};
