// The CUDA back end, on the driver API and each device's primary context.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>

static struct driver {
#define DECLARE(name, ...) cu_result (*name)(__VA_ARGS__);
    CUDA_FUNCTIONS(DECLARE)
} cu;

static const struct import imports[] = {
#define IMPORT(name, ...) {#name, offsetof(struct driver, name)},
    CUDA_FUNCTIONS(IMPORT)};

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;

struct cuda_device {
    void *context;
    struct queues streams;
};

struct cuda_kernel {
    void *module, *function;
};

static gstep_status check(cu_result result, const char *doing) {
    if (!result) return GSTEP_OK;
    const char *text = NULL;
    cu.cuGetErrorString(result, &text);
    return FAIL(result == CU_OUT_OF_MEMORY ? GSTEP_ERROR_MEMORY : GSTEP_ERROR_DEVICE, "CUDA failed %s: %s (error %d)",
                doing, text ? text : "unknown", result);
}

static gstep_status open_driver(void) {
    library = os_library_open("libcuda.so.1");
    if (!library) return FAIL(GSTEP_ERROR_DEVICE, "there is no NVIDIA driver (%s)", os_library_error());
    TRY(load_functions(library, imports, COUNT_OF(imports), &cu));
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

static gstep_status open_device(int index, gstep_device *device) {
    int handle;
    TRY(check(cu.cuDeviceGet(&handle, index), "to find the device"));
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

    struct cuda_device *own = calloc(1, sizeof *own);
    if (!own) return OUT_OF_MEMORY();
    pthread_mutex_init(&own->streams.mutex, NULL);
    gstep_status status = check(cu.cuDevicePrimaryCtxRetain(&own->context, handle), "to open the device");
    if (status) free(own);
    device->driver = status ? NULL : own;
    return status;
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

/* Each call makes the context current, borrows a stream, and leaves both as it found them. */

static gstep_status enter(gstep_device *device, void **stream) {
    struct cuda_device *own = device->driver;
    TRY(require_same_process(device));
    TRY(check(cu.cuCtxPushCurrent_v2(own->context), "to enter its context"));
    *stream = take_queue(&own->streams);
    cu_result result = *stream ? 0 : cu.cuStreamCreate(stream, CU_NON_BLOCKING);
    if (result) cu.cuCtxPopCurrent_v2(&(void *){NULL});
    return check(result, "to create a stream");
}

static gstep_status leave(gstep_device *device, void *stream, cu_result result, const char *doing) {
    struct cuda_device *own = device->driver;
    cu_result finished = cu.cuStreamSynchronize(stream);
    if (!keep_queue(&own->streams, stream)) cu.cuStreamDestroy_v2(stream);
    cu.cuCtxPopCurrent_v2(&(void *){NULL});
    return check(result ? result : finished, doing);
}

static cu_pointer address(struct buffer buffer) { return (uintptr_t)buffer.memory + buffer.offset; }

static gstep_status measure_memory(gstep_device *device, uint64_t *free_bytes, uint64_t *total_bytes) {
    void *stream;
    TRY(enter(device, &stream));
    return leave(device, stream, cu.cuMemGetInfo_v2(free_bytes, total_bytes), "to measure memory");
}

static gstep_status allocate(gstep_device *device, size_t bytes, bool zeroed, void **memory) {
    void *stream;
    cu_pointer pointer = 0;
    TRY(enter(device, &stream));
    cu_result result = cu.cuMemAlloc_v2(&pointer, bytes);
    if (!result && zeroed) result = cu.cuMemsetD8Async(pointer, 0, bytes, stream);
    if (result && pointer) cu.cuMemFree_v2(pointer);
    gstep_status status = leave(device, stream, result, "to allocate");
    *memory = status ? NULL : (void *)(uintptr_t)pointer;
    return status == GSTEP_ERROR_MEMORY ? fail_allocation(device, bytes) : status;
}

static void release(gstep_device *device, void *memory, size_t bytes) {
    (void)bytes;
    void *stream;
    if (!enter(device, &stream)) leave(device, stream, cu.cuMemFree_v2((uintptr_t)memory), "to free");
}

static gstep_status write_memory(gstep_device *device, struct buffer to, const void *from, size_t bytes) {
    void *stream;
    TRY(enter(device, &stream));
    return leave(device, stream, cu.cuMemcpyHtoDAsync_v2(address(to), from, bytes, stream), "to copy to the device");
}

static gstep_status read_memory(gstep_device *device, void *to, struct buffer from, size_t bytes) {
    void *stream;
    TRY(enter(device, &stream));
    return leave(device, stream, cu.cuMemcpyDtoHAsync_v2(to, address(from), bytes, stream), "to copy from the device");
}

static gstep_status copy_memory(gstep_device *device, struct buffer to, struct buffer from, size_t bytes) {
    void *stream;
    TRY(enter(device, &stream));
    return leave(device, stream, cu.cuMemcpyDtoDAsync_v2(address(to), address(from), bytes, stream), "to copy");
}

static void unload(gstep_device *device, void *pointer) {
    struct cuda_kernel *kernel = pointer;
    void *stream;
    if (kernel->module && !enter(device, &stream))
        leave(device, stream, cu.cuModuleUnload(kernel->module), "to unload a kernel");
    free(kernel);
}

static gstep_status load_kernel(gstep_device *device, const struct binary *binary, void **out) {
    void *stream;
    struct cuda_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) return OUT_OF_MEMORY();
    gstep_status status = enter(device, &stream);
    if (!status) {
        cu_result result = cu.cuModuleLoadData(&kernel->module, binary->code.data);
        if (!result) result = cu.cuModuleGetFunction(&kernel->function, kernel->module, "gridstep");
        if (!result)
            result =
                cu.cuFuncSetAttribute(kernel->function, CU_FUNCTION_DYNAMIC_SHARED_BYTES, device->target.shared_bytes);
        status = leave(device, stream, result, "to load a kernel");
    }
    if (status) unload(device, kernel);
    *out = status ? NULL : kernel;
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

static gstep_status advance(gstep_device *device, const struct launch *launch, int passes) {
    address_buffers(launch);
    word *control = launch->number ? NULL : pack_control(launch);
    if (!launch->number && !control) return OUT_OF_MEMORY();
    void *stream;
    gstep_status status = enter(device, &stream);
    if (!status) {
        cu_result result = control ? cu.cuMemcpyHtoDAsync_v2((uintptr_t)launch->workspace, control,
                                                             workspace_bytes(launch->plan), stream)
                                   : 0;
        status = leave(device, stream, result ? result : enqueue(device, launch, passes, stream), "to run a kernel");
    }
    free(control);
    return status;
}

const struct backend cuda_backend = {
    .name = "cuda",
    .is_numbered = true,
    .count = count_devices,
    .open = open_device,
    .measure_memory = measure_memory,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .compile = nvrtc_compile,
    .load = load_kernel,
    .unload = unload,
    .advance = advance,
};
