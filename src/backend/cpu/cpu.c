// The devices that use the host's memory: `cpu`, and `reference`, whose programs the runtime evaluates directly.
#include "backend/cpu/cpu.h"

#include "backend/cpu/pool.h"
#include "support/integers.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int CHECKED_BYTES = 32 << 20;
constexpr int COPY_TASK_BYTES = 1 << 20;

static _Atomic uint64_t allocated_bytes;

static gstep_status count_one(int *count) {
    *count = 1;
    return GSTEP_OK;
}

static gstep_status open_reference(int, gstep_device *device) {
    snprintf(device->info.name, sizeof device->info.name, "direct evaluation, for checking and debugging");
    device->target.processors = 1;
    return GSTEP_OK;
}

static int vector_bytes(void) {
    const char *limit = os_environment("GRIDSTEP_VECTOR_BITS");
    long bits = limit ? strtol(limit, nullptr, 10) : 512;
    return min_int(os_vector_bytes(), bits >= 512 ? 64 : bits >= 256 ? 32 : 16);
}

static gstep_status open_cpu(int, gstep_device *device) {
    int threads = os_cpu_count(), bytes = vector_bytes();
    device->target = (struct target){
        .family = FAMILY_CPU,
        .processors = threads,
        .hertz = 3e9,
        .bytes_per_second = 15e9 * min_int(threads, 8),
        .cache_bytes = 24 << 20,
        .has_f64 = true,
        .has_libmvec = os_has_libmvec(),
        .vector_bytes = bytes,
        .vector_registers = bytes == 64 ? 32 : 16,
        .l1_bytes = os_cache_bytes(1),
        .l2_bytes = os_cache_bytes(2),
    };
    char model[80];
    os_cpu_name(model, sizeof model);
    snprintf(device->info.name, sizeof device->info.name, "%s, %d threads, %d-bit vectors", model, threads, 8 * bytes);
    return cpu_find_compiler(device);
}

// The system lends memory that it does not have, so pages that are allocated but untouched count as taken.
static gstep_status measure_memory(gstep_device *, uint64_t *free_bytes, uint64_t *total_bytes) {
    os_memory(free_bytes, total_bytes);
    int64_t untouched = max_i64((int64_t)atomic_load(&allocated_bytes) - (int64_t)os_resident_bytes(), 0);
    *free_bytes = (uint64_t)max_i64((int64_t)*free_bytes - untouched, 0);
    return GSTEP_OK;
}

static gstep_status allocate(gstep_device *device, size_t bytes, void **memory, bool *is_zeroed) {
    *is_zeroed = true;
    uint64_t free_bytes = bytes, total_bytes;
    if (bytes >= CHECKED_BYTES) measure_memory(device, &free_bytes, &total_bytes);
    *memory = bytes <= free_bytes ? os_allocate_zeros(bytes) : nullptr;
    if (!*memory) return fail_allocation(device, bytes);
    atomic_fetch_add(&allocated_bytes, bytes);
    return GSTEP_OK;
}

static void release(gstep_device *, void *memory, size_t bytes) {
    os_free_zeros(memory, bytes);
    atomic_fetch_sub(&allocated_bytes, bytes);
}

struct transfer {
    char *to;
    const char *from; // Null for zeros.
    size_t bytes;
};

static void copy_part(void *context, int64_t task, int) {
    const struct transfer *transfer = context;
    int64_t first = task * COPY_TASK_BYTES;
    size_t bytes = (size_t)min_i64((int64_t)transfer->bytes - first, COPY_TASK_BYTES);
    if (transfer->from)
        memcpy(transfer->to + first, transfer->from + first, bytes);
    else
        memset(transfer->to + first, 0, bytes);
}

// Wrapped memory can overlap the caller's, and then only one thread may move it.
static gstep_status transfer(const gstep_device *device, struct transfer transfer) {
    uintptr_t to = (uintptr_t)transfer.to, from = (uintptr_t)transfer.from;
    if (from && (transfer.bytes <= COPY_TASK_BYTES || (to < from + transfer.bytes && from < to + transfer.bytes)))
        memmove(transfer.to, transfer.from, transfer.bytes);
    else
        pool_run(&(struct job){copy_part, &transfer, ceil_div((int64_t)transfer.bytes, COPY_TASK_BYTES),
                               device->target.processors, false});
    return GSTEP_OK;
}

static char *address(struct buffer buffer) { return (char *)buffer.memory + buffer.offset; }

// Vectors are loaded with no regard to alignment.
static gstep_status check_memory(gstep_device *, void *, size_t) { return GSTEP_OK; }

static gstep_status zero_memory(gstep_device *device, void *memory, size_t bytes) {
    return transfer(device, (struct transfer){memory, nullptr, bytes});
}

static gstep_status write_memory(gstep_device *device, void *, struct buffer to, const void *from, size_t bytes) {
    return transfer(device, (struct transfer){address(to), from, bytes});
}

static gstep_status read_memory(gstep_device *device, void *, void *to, struct buffer from, size_t bytes) {
    return transfer(device, (struct transfer){to, address(from), bytes});
}

static gstep_status copy_memory(gstep_device *device, void *queue, struct buffer to, struct buffer from, size_t bytes) {
    return write_memory(device, queue, to, address(from), bytes);
}

static void run_task(void *context, int64_t task, int worker) {
    const struct launch *launch = context;
    const struct cpu_kernel *kernel = launch->kernel;
    kernel->task(launch->arguments, launch->state,
                 launch->workspace ? (char *)launch->workspace + worker * launch->plan->scratch_bytes : nullptr, task);
}

static void run_pass(const struct launch *launch, int64_t tasks, int workers) {
    if (workers > 1)
        pool_run(&(struct job){run_task, (void *)launch, tasks, workers, launch->flush});
    else
        for (int64_t task = 0; task < tasks; task++) run_task((void *)launch, task, 0);
}

static gstep_status advance(gstep_device *, const struct launch *launch, int passes) {
    const struct cpu_kernel *kernel = launch->kernel;
    const word *state = launch->state;
    address_buffers(launch);
    uint64_t float_mode = os_enter_float_mode(launch->flush);
    for (int done = 0; done < passes; done++) {
        kernel->advance(launch->arguments, launch->state);
        if (state[STATE_PASS].as_i32 == NO_PASS) break;
        run_pass(launch, state[STATE_TASKS].as_i64, state[STATE_WORKERS].as_i32);
    }
    os_leave_float_mode(float_mode);
    return GSTEP_OK;
}

static gstep_status run_direct(gstep_device *, void *, const struct launch *launch) {
    const struct pass *pass = launch->plan->passes.at[0];
    address_buffers(launch);
    uint64_t float_mode = os_enter_float_mode(launch->flush);
    run_pass(launch, pass->tasks, pass->workers);
    os_leave_float_mode(float_mode);
    return GSTEP_OK;
}

#define HOST_MEMORY                                                                                                    \
    .has_addresses = true, .count = count_one, .measure_memory = measure_memory, .allocate = allocate,                 \
    .release = release, .check_memory = check_memory, .zero = zero_memory, .write = write_memory, .read = read_memory, \
    .copy = copy_memory

const struct backend cpu_backend = {.name = "cpu",
                                    HOST_MEMORY,
                                    .open = open_cpu,
                                    .compile = cpu_compile,
                                    .load = cpu_load,
                                    .unload = cpu_unload,
                                    .advance = advance,
                                    .run_direct = run_direct,
                                    .run_user = cpu_run_user};
const struct backend reference_backend = {.name = "reference", HOST_MEMORY, .open = open_reference};
