// The CUDA back end's devices, memory and streams. It uses each device's primary context, unless it is given another.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>

struct cuda_driver cu;

static const struct import imports[] = {
#define IMPORT(name, ...) {#name, offsetof(struct cuda_driver, name)},
    CUDA_FUNCTIONS(IMPORT)};

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;
static _Atomic cu_result fatal_result;

// After these the driver refuses all further work in the process.
static bool is_fatal(cu_result result) {
    return result == 226 || result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719) ||
           result == 721;
}

static gstep_status check(cu_result result, const char *doing) {
    if (!result) return GSTEP_OK;
    if (is_fatal(result)) fatal_result = result;
    const char *text = nullptr;
    cu.cuGetErrorString(result, &text);
    return FAIL(result == CU_OUT_OF_MEMORY ? GSTEP_ERROR_MEMORY : GSTEP_ERROR_DEVICE, "CUDA failed %s: %s (error %d)%s",
                doing, text ? text : "unknown", result,
                is_fatal(result) ? "; the device is lost to this process, so release its handles and restart" : "");
}

static gstep_status open_driver(void) {
    library = os_library_open("libcuda.so.1");
    if (!library) return FAIL(GSTEP_ERROR_DEVICE, "there is no NVIDIA driver (%s)", os_library_error());
    TRY(load_functions(library, imports, COUNT_OF(imports), &cu));
#define IMPORT_IF_THERE(name, ...) os_library_function(library, #name, &cu.name);
    CUDA_USER_FUNCTIONS(IMPORT_IF_THERE)
    return check(cu.cuInit(0), "to start");
}

static void load(void) { note_loading(&loading, open_driver()); }

static gstep_status count_devices(int *count) {
    TRY(load_once(&loading, load));
    TRY(require_same_process(&(gstep_device){.backend = &cuda_backend, .process = loading.process}));
    TRY(check(cu.cuDeviceGetCount(count), "to count devices"));
    return *count ? GSTEP_OK : FAIL(GSTEP_ERROR_DEVICE, "the NVIDIA driver finds no GPU");
}

static int attribute(int handle, int which) {
    int value = 0;
    cu.cuDeviceGetAttribute(&value, which, handle);
    return value;
}

static cu_result device_of_context(void *context, int *handle) {
    cu_result result = cu.cuCtxPushCurrent_v2(context);
    if (result) return result;
    result = cu.cuCtxGetDevice(handle);
    cu.cuCtxPopCurrent_v2(&context);
    return result;
}

static gstep_status open_device(int index, gstep_device *device) {
    int handle = 0;
    TRY(check(device->is_wrapped ? device_of_context(device->context, &handle) : cu.cuDeviceGet(&handle, index),
              "to find the device"));
    TRY(check(cu.cuDeviceGetName(device->info.name, sizeof device->info.name, handle), "to name the device"));
    snprintf(device->info.driver, sizeof device->info.driver, "%s", os_library_path(library));
    if (!attribute(handle, CU_COOPERATIVE_LAUNCH))
        return FAIL(GSTEP_ERROR_DEVICE, "%s has no cooperative launches; try the opencl back end", device->info.name);
    device->architecture = 10 * attribute(handle, CU_CAPABILITY_MAJOR) + attribute(handle, CU_CAPABILITY_MINOR);
    device->target = (struct target){
        .family = FAMILY_CUDA,
        .processors = attribute(handle, CU_MULTIPROCESSORS),
        .hertz = 1e3 * attribute(handle, CU_CLOCK_KILOHERTZ),
        .bytes_per_second =
            0.9 * 2e3 * attribute(handle, CU_MEMORY_KILOHERTZ) * attribute(handle, CU_MEMORY_BUS_BITS) / 8,
        .cache_bytes = attribute(handle, CU_L2_BYTES),
        .has_f64 = true,
        .registers = attribute(handle, CU_MULTIPROCESSOR_REGISTERS),
        .resident_threads = attribute(handle, CU_RESIDENT_THREADS),
        .block_threads = attribute(handle, CU_BLOCK_THREADS),
        .shared_bytes = attribute(handle, CU_BLOCK_SHARED_BYTES),
    };
    TRY(nvrtc_find(device));

    if (!device->is_wrapped) TRY(check(cu.cuDevicePrimaryCtxRetain(&device->context, handle), "to open the device"));
    struct queues *streams = device->driver = calloc(1, sizeof *streams);
    if (!streams) return OUT_OF_MEMORY();
    pthread_mutex_init(&streams->mutex, nullptr);
    return GSTEP_OK;
}

gstep_status cuda_imagine(int architecture, gstep_device *device) {
    // A T4, an A100 and an H100 SXM stand for their generations.
    static const struct target typical[] = {
        {.processors = 40,
         .hertz = 1.59e9,
         .bytes_per_second = 0.29e12,
         .cache_bytes = 4 << 20,
         .resident_threads = 1024,
         .shared_bytes = 64 << 10},
        {.processors = 108,
         .hertz = 1.41e9,
         .bytes_per_second = 1.8e12,
         .cache_bytes = 40 << 20,
         .resident_threads = 1536,
         .shared_bytes = 99 << 10},
        {.processors = 132,
         .hertz = 1.98e9,
         .bytes_per_second = 3.017e12,
         .cache_bytes = 50 << 20,
         .resident_threads = 2048,
         .shared_bytes = 227 << 10},
    };
    *device = (gstep_device){.backend = &cuda_backend,
                             .architecture = architecture,
                             .target = typical[architecture < 80                           ? 0
                                               : architecture == 90 || architecture == 100 ? 2
                                                                                           : 1]};
    device->target.family = FAMILY_CUDA;
    device->target.has_f64 = true;
    device->target.registers = 64 << 10;
    device->target.block_threads = 1024;
    return nvrtc_find(device);
}

static gstep_status push_context(const gstep_device *device) {
    TRY(require_same_process(device));
    return check(cu.cuCtxPushCurrent_v2(device->context), "to enter its context");
}

static gstep_status pop_context(cu_result result, const char *doing) {
    cu.cuCtxPopCurrent_v2(&(void *){nullptr});
    return check(result, doing);
}

static cu_result borrow_stream(const gstep_device *device, void **stream) {
    *stream = take_queue(device->driver);
    return *stream ? 0 : cu.cuStreamCreate(stream, CU_NON_BLOCKING);
}

gstep_status cuda_enter(gstep_device *device, void *queue, struct cuda_call *call) {
    TRY(push_context(device));
    *call = (struct cuda_call){device, queue, !queue};
    cu_result result = queue ? 0 : borrow_stream(device, &call->stream);
    return result ? pop_context(result, "to create a stream") : GSTEP_OK;
}

gstep_status cuda_leave(const struct cuda_call *call, cu_result result, const char *doing) {
    cu_result finished = call->is_borrowed ? cu.cuStreamSynchronize(call->stream) : 0;
    if (call->is_borrowed && !keep_queue(call->device->driver, call->stream)) cu.cuStreamDestroy_v2(call->stream);
    return pop_context(result ? result : finished, doing);
}

static void close_device(gstep_device *device) {
    if (!push_context(device)) {
        for (void *stream; (stream = take_queue(device->driver));) cu.cuStreamDestroy_v2(stream);
        pop_context(0, "");
    }
    free(device->driver);
}

/* Memory */

static cu_pointer address(struct buffer buffer) { return (uintptr_t)buffer.memory + buffer.offset; }

static gstep_status measure_memory(gstep_device *device, uint64_t *free_bytes, uint64_t *total_bytes) {
    TRY(push_context(device));
    return pop_context(cu.cuMemGetInfo_v2(free_bytes, total_bytes), "to measure memory");
}

static gstep_status allocate(gstep_device *device, size_t bytes, void **memory, bool *is_zeroed) {
    cu_pointer pointer = 0;
    TRY(push_context(device));
    gstep_status status = pop_context(cu.cuMemAlloc_v2(&pointer, bytes), "to allocate");
    *memory = (void *)(uintptr_t)pointer;
    *is_zeroed = false;
    return status == GSTEP_ERROR_MEMORY ? fail_allocation(device, bytes) : status;
}

static void release(gstep_device *device, void *memory, size_t) {
    if (!push_context(device)) pop_context(cu.cuMemFree_v2((uintptr_t)memory), "to free");
}

static gstep_status check_memory(gstep_device *device, void *memory, size_t bytes) {
    cu_pointer seen;
    if ((uintptr_t)memory % 16)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "CUDA memory to wrap must start on a multiple of 16 bytes; copy it to an array");
    TRY(push_context(device));
    cu_result result = cu.cuPointerGetAttribute(&seen, CU_POINTER_DEVICE_ADDRESS, (uintptr_t)memory);
    if (!result && bytes)
        result = cu.cuPointerGetAttribute(&seen, CU_POINTER_DEVICE_ADDRESS, (uintptr_t)memory + bytes - 1);
    if (!pop_context(result, "to find the memory")) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "%s cannot reach the %zu bytes to wrap; give a device pointer, and a shape that fits it",
                device->info.id, bytes);
}

static gstep_status zero_memory(gstep_device *device, void *memory, size_t bytes) {
    struct cuda_call call;
    TRY(cuda_enter(device, nullptr, &call));
    return cuda_leave(&call, cu.cuMemsetD8Async((uintptr_t)memory, 0, bytes, call.stream), "to clear memory");
}

static gstep_status write_memory(gstep_device *device, void *queue, struct buffer to, const void *from, size_t bytes) {
    struct cuda_call call;
    TRY(cuda_enter(device, queue, &call));
    return cuda_leave(&call, cu.cuMemcpyHtoDAsync_v2(address(to), from, bytes, call.stream), "to copy to the device");
}

static gstep_status read_memory(gstep_device *device, void *queue, void *to, struct buffer from, size_t bytes) {
    struct cuda_call call;
    TRY(cuda_enter(device, queue, &call));
    return cuda_leave(&call, cu.cuMemcpyDtoHAsync_v2(to, address(from), bytes, call.stream), "to copy from the device");
}

static gstep_status copy_memory(gstep_device *device, void *queue, struct buffer to, struct buffer from, size_t bytes) {
    struct cuda_call call;
    TRY(cuda_enter(device, queue, &call));
    return cuda_leave(&call, cu.cuMemcpyDtoDAsync_v2(address(to), address(from), bytes, call.stream), "to copy");
}

static gstep_status allocate_pinned(gstep_device *device, size_t bytes, void **memory) {
    TRY(push_context(device));
    return pop_context(cu.cuMemHostAlloc(memory, bytes, CU_PINNED_FOR_ALL_CONTEXTS), "to pin host memory");
}

static void release_pinned(gstep_device *device, void *memory) {
    if (!push_context(device)) pop_context(cu.cuMemFreeHost(memory), "to free pinned memory");
}

static gstep_status check_staging(gstep_device *device) {
    TRY(require_same_process(device));
    return check(fatal_result, "earlier");
}

/* Streams and events */

static gstep_status open_queue(gstep_device *device, bool is_wrapped, void **queue) {
    if (is_wrapped && !*queue) *queue = (void *)CU_LEGACY_STREAM;
    TRY(push_context(device));
    return pop_context(is_wrapped ? 0 : borrow_stream(device, queue), "to create a stream");
}

static void close_queue(gstep_device *device, void *queue) {
    if (!push_context(device))
        pop_context(keep_queue(device->driver, queue) ? 0 : cu.cuStreamDestroy_v2(queue), "to destroy a stream");
}

static gstep_status finish(gstep_device *device, void *queue) {
    TRY(push_context(device));
    return pop_context(cu.cuStreamSynchronize(queue), "in queued work");
}

static gstep_status record_event(gstep_device *device, void *queue, void **event) {
    TRY(push_context(device));
    cu_result result = cu.cuEventCreate(event, CU_EVENT_WITHOUT_TIMING);
    if (!result && (result = cu.cuEventRecord(*event, queue))) cu.cuEventDestroy_v2(*event);
    return pop_context(result, "to record an event");
}

static gstep_status await_event(gstep_device *device, void *queue, void *event) {
    TRY(push_context(device));
    return pop_context(queue ? cu.cuStreamWaitEvent(queue, event, 0) : cu.cuEventSynchronize(event),
                       "to wait for an event");
}

static void release_event(gstep_device *device, void *event) {
    if (!push_context(device)) pop_context(cu.cuEventDestroy_v2(event), "to destroy an event");
}

const struct backend cuda_backend = {
    .name = "cuda",
    .is_numbered = true,
    .has_addresses = true,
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
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .check_staging = check_staging,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .finish = finish,
    .record_event = record_event,
    .await_event = await_event,
    .release_event = release_event,
    .compile = nvrtc_compile,
    .load = cuda_load,
    .unload = cuda_unload,
    .advance = cuda_advance,
    .run_direct = cuda_run_direct,
    .run_user = cuda_run_user,
    .list_parameters = cuda_list_parameters,
    .count_resident = cuda_count_resident,
};
