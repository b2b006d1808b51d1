// The OpenCL back end's devices, memory and queues.
#include "backend/opencl/opencl.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct opencl_driver cl;

static const struct import imports[] = {
#define IMPORT(name) {#name, offsetof(struct opencl_driver, name)},
    OPENCL_FUNCTIONS(IMPORT)};

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NVIDIA_CAPABILITY_MAJOR = 0x4000 };

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;
static cl_device_id device_ids[MOST_DEVICES];
static cl_uint device_count;

gstep_status opencl_check(cl_int result, const char *doing) {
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
            cl.clGetDeviceInfo(found[i], CL_DEVICE_TYPE, sizeof type, &type, nullptr);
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
    cl.clGetDeviceInfo(id, which, sizeof value, &value, nullptr);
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
    cl_device_id in_context[MOST_DEVICES];
    if (device->is_wrapped)
        TRY(opencl_check(
            cl.clGetContextInfo(device->context, CL_CONTEXT_DEVICES, sizeof in_context, in_context, nullptr),
            "to find the context's device"));
    cl_device_id id = device->is_wrapped ? in_context[0] : device_ids[index];
    char platform[128] = "", version[128] = "";
    cl.clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->info.name, device->info.name, nullptr);
    cl.clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof version, version, nullptr);
    cl.clGetPlatformInfo((cl_platform_id)(uintptr_t)property(id, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME, sizeof platform,
                         platform, nullptr);
    snprintf(device->info.driver, sizeof device->info.driver, "%s (%s)", os_library_path(library), platform);
    device->target = describe_target(id);
    if (!strncmp(version, "OpenCL 1.0", 10) || !strncmp(version, "OpenCL 1.1", 10) || device->target.block_threads < 16)
        return FAIL(GSTEP_ERROR_DEVICE, "%s needs OpenCL 1.2 and work-groups of 16 threads; update its driver",
                    device->info.name);

    struct opencl_device *own = calloc(1, sizeof *own);
    if (!own) return OUT_OF_MEMORY();
    cl_int result = CL_SUCCESS;
    own->id = id;
    if (!device->is_wrapped) device->context = cl.clCreateContext(nullptr, 1, &id, nullptr, nullptr, &result);
    own->rounds_correctly = property(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    own->is_cpu = (property(id, CL_DEVICE_TYPE) & ~(uint64_t)CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU;
    device->macros = own->is_cpu ? "#define GRID_ON_CPU 1"
                     : strstr(platform, "NVIDIA") && property(id, NVIDIA_CAPABILITY_MAJOR) >= 7
                         ? "#define GRID_HAS_PTX 1"
                         : nullptr;
    own->total_bytes = property(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    pthread_mutex_init(&own->queues.mutex, nullptr);
    if (result) free(own);
    device->driver = result ? nullptr : own;
    return opencl_check(result, "to open the device");
}

static void close_device(gstep_device *device) {
    struct opencl_device *own = device->driver;
    for (cl_command_queue queue; !require_same_process(device) && (queue = take_queue(&own->queues));)
        cl.clReleaseCommandQueue(queue);
    free(own);
}

/* Queues and events */

static gstep_status open_queue(gstep_device *device, bool is_wrapped, void **queue) {
    struct opencl_device *own = device->driver;
    TRY(require_same_process(device));
    cl_int result = CL_SUCCESS;
    if (!is_wrapped) {
        if (!(*queue = take_queue(&own->queues)))
            *queue = cl.clCreateCommandQueue(device->context, own->id, 0, &result);
        return opencl_check(result, "to create a queue");
    }
    cl_context context = nullptr;
    cl_command_queue_properties properties = 0;
    if (*queue) cl.clGetCommandQueueInfo(*queue, CL_QUEUE_CONTEXT, sizeof context, &context, nullptr);
    if (*queue) cl.clGetCommandQueueInfo(*queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    if (context == device->context && !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "an OpenCL queue to wrap must run in order, in the device's context; wrap its context first");
}

static void close_queue(gstep_device *device, void *queue) {
    struct opencl_device *own = device->driver;
    if (!require_same_process(device) && !keep_queue(&own->queues, queue)) cl.clReleaseCommandQueue(queue);
}

static gstep_status finish(gstep_device *device, void *queue) {
    TRY(require_same_process(device));
    return opencl_check(cl.clFinish(queue), "in queued work");
}

gstep_status opencl_enter(gstep_device *device, void *queue, struct opencl_call *call) {
    bool is_borrowed = !queue;
    TRY(is_borrowed ? open_queue(device, false, &queue) : require_same_process(device));
    *call = (struct opencl_call){device, queue, is_borrowed};
    return GSTEP_OK;
}

gstep_status opencl_leave(const struct opencl_call *call, cl_int result, const char *doing) {
    cl_int finished = call->is_borrowed ? cl.clFinish(call->queue) : cl.clFlush(call->queue);
    if (call->is_borrowed) close_queue(call->device, call->queue);
    return opencl_check(result ? result : finished, doing);
}

static gstep_status record_event(gstep_device *device, void *queue, void **event) {
    struct opencl_call call;
    TRY(opencl_enter(device, queue, &call));
    return opencl_leave(&call, cl.clEnqueueMarkerWithWaitList(queue, 0, nullptr, (cl_event *)event),
                        "to record an event");
}

static gstep_status await_event(gstep_device *device, void *queue, void *pointer) {
    cl_event event = pointer;
    TRY(require_same_process(device));
    return opencl_check(queue ? cl.clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr)
                              : cl.clWaitForEvents(1, &event),
                        "to wait for an event");
}

static void release_event(gstep_device *device, void *event) {
    if (!require_same_process(device)) cl.clReleaseEvent(event);
}

/* Memory */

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

static gstep_status zero_memory(gstep_device *device, void *memory, size_t bytes) {
    struct opencl_call call;
    TRY(opencl_enter(device, nullptr, &call));
    return opencl_leave(
        &call,
        cl.clEnqueueFillBuffer(call.queue, memory, &(uint64_t){}, sizeof(uint64_t), 0, bytes, 0, nullptr, nullptr),
        "to clear memory");
}

// Always filled, because drivers find out only at a buffer's first use that it does not fit.
static gstep_status allocate(gstep_device *device, size_t bytes, void **memory, bool *is_zeroed) {
    struct opencl_device *own = device->driver;
    TRY(require_same_process(device));
    cl_int result = CL_INVALID_BUFFER_SIZE;
    *memory = bytes + own->allocated_bytes > own->total_bytes
                  ? nullptr
                  : cl.clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, nullptr, &result);
    *is_zeroed = true;
    if (*memory) own->allocated_bytes += bytes;
    gstep_status status = *memory ? zero_memory(device, *memory, bytes) : opencl_check(result, "to allocate");
    if (status && *memory) release(device, *memory, bytes);
    return status == GSTEP_ERROR_MEMORY ? fail_allocation(device, bytes) : status;
}

static gstep_status check_memory(gstep_device *device, void *memory, size_t bytes) {
    cl_context context = nullptr;
    size_t size = 0;
    TRY(require_same_process(device));
    cl.clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof context, &context, nullptr);
    cl.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, nullptr);
    if (context == device->context && size >= bytes) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "a cl_mem to wrap must be in the device's context and hold %zu bytes; wrap its context first, or "
                "correct the shape",
                bytes);
}

static gstep_status write_memory(gstep_device *device, void *queue, struct buffer to, const void *from, size_t bytes) {
    struct opencl_call call;
    TRY(opencl_enter(device, queue, &call));
    return opencl_leave(
        &call, cl.clEnqueueWriteBuffer(call.queue, to.memory, CL_FALSE, to.offset, bytes, from, 0, nullptr, nullptr),
        "to copy to the device");
}

static gstep_status read_memory(gstep_device *device, void *queue, void *to, struct buffer from, size_t bytes) {
    struct opencl_call call;
    TRY(opencl_enter(device, queue, &call));
    return opencl_leave(
        &call, cl.clEnqueueReadBuffer(call.queue, from.memory, CL_FALSE, from.offset, bytes, to, 0, nullptr, nullptr),
        "to copy from the device");
}

static gstep_status copy_memory(gstep_device *device, void *queue, struct buffer to, struct buffer from, size_t bytes) {
    struct opencl_call call;
    TRY(opencl_enter(device, queue, &call));
    return opencl_leave(
        &call,
        cl.clEnqueueCopyBuffer(call.queue, from.memory, to.memory, from.offset, to.offset, bytes, 0, nullptr, nullptr),
        "to copy");
}

const struct backend opencl_backend = {
    .name = "opencl",
    .is_numbered = true,
    .count = count_devices,
    .open = open_device,
    .close = close_device,
    .measure_memory = measure_memory,
    .allocate = allocate,
    .release = release,
    .check_memory = check_memory,
    .zero = zero_memory,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .finish = finish,
    .record_event = record_event,
    .await_event = await_event,
    .release_event = release_event,
    .load = opencl_load,
    .unload = opencl_unload,
    .advance = opencl_advance,
    .run_direct = opencl_run_direct,
    .run_user = opencl_run_user,
    .list_parameters = opencl_list_parameters,
    .count_resident = opencl_count_resident,
};
