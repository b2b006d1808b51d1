// What several back ends share.
#include "backend/backend.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t workspace_bytes(const struct plan *plan) {
    if (plan->target.family == FAMILY_CPU) return (size_t)plan->scratch_bytes * (size_t)plan->workers;
    return sizeof(word) * (size_t)(CONTROL_HEADER_WORDS + 2 * plan->state_words + plan->arguments.count);
}

word *pack_control(const struct launch *launch) {
    const struct plan *plan = launch->plan;
    word *control = calloc(1, workspace_bytes(plan));
    if (!control) return nullptr;
    word *state = control + CONTROL_HEADER_WORDS;
    memcpy(state, launch->state, sizeof(word) * (size_t)plan->state_words);
    memcpy(state + 2 * (size_t)plan->state_words, launch->arguments, sizeof(word) * (size_t)plan->arguments.count);
    return control;
}

size_t state_offset_after(const struct launch *launch, int launches) {
    return sizeof(word) * (size_t)(CONTROL_HEADER_WORDS + launches % 2 * launch->plan->state_words);
}

gstep_status require_same_process(const gstep_device *device) {
    if (device->process == os_process_id()) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_DEVICE,
                "%s was in use before a fork, and its driver does not work in the child; use the CPU there, or start "
                "processes with exec",
                device->backend->name);
}

gstep_status fail_allocation(gstep_device *device, size_t bytes) {
    constexpr int MEBIBYTE = 1 << 20;
    uint64_t free_bytes = 0, total_bytes = 0;
    device->backend->measure_memory(device, &free_bytes, &total_bytes);
    return FAIL(
        GSTEP_ERROR_MEMORY,
        "%s has no room for another %zu MiB (%llu MiB of %llu are free); use a smaller grid or type, or another device",
        device->info.id, (bytes + MEBIBYTE - 1) / MEBIBYTE, (unsigned long long)free_bytes / MEBIBYTE,
        (unsigned long long)total_bytes / MEBIBYTE);
}

gstep_status fail_user_code(const char *log) {
    return FAIL(GSTEP_ERROR_SOURCE, "the kernel does not compile:\n%s", log);
}

gstep_status check_block(const struct code *code, const gstep_grid *grid, const int64_t *limits, int64_t most_threads) {
    const int64_t *threads = grid->threads;
    for (int axis = 0; axis < 3; axis++)
        if (threads[axis] > limits[axis])
            return FAIL(GSTEP_ERROR_ARGUMENT, "a block has at most %lld threads along %c, not %lld; use smaller blocks",
                        (long long)limits[axis], "xyz"[axis], (long long)threads[axis]);
    if (threads[0] * threads[1] * threads[2] <= most_threads) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "a block of `%s` has at most %lld threads, not %lld; use smaller blocks",
                code->name, (long long)most_threads, (long long)(threads[0] * threads[1] * threads[2]));
}

void address_buffers(const struct launch *launch) {
    bool has_addresses = launch->plan->target.family != FAMILY_OPENCL;
    for (int i = 0; i < launch->plan->buffer_count; i++)
        launch->arguments[launch->plan->buffer_argument + i].bits =
            (has_addresses ? (uintptr_t)launch->buffers[i].memory : 0) + launch->buffers[i].offset;
}

gstep_status load_functions(void *library, const struct import *imports, int count, void *table) {
    for (int i = 0; i < count; i++)
        if (!os_library_function(library, imports[i].name, (char *)table + imports[i].offset))
            return FAIL(GSTEP_ERROR_DEVICE, "%s has no function %s; install a newer one", os_library_path(library),
                        imports[i].name);
    return GSTEP_OK;
}

void note_loading(struct loading *loading, gstep_status status) {
    loading->status = status;
    loading->process = os_process_id();
    snprintf(loading->reason, sizeof loading->reason, "%.500s", status ? gstep_last_error() : "");
}

gstep_status load_once(struct loading *loading, void (*load)(void)) {
    pthread_once(&loading->once, load);
    return loading->status ? FAIL(loading->status, "%s", loading->reason) : GSTEP_OK;
}

void *take_queue(struct queues *queues) {
    pthread_mutex_lock(&queues->mutex);
    void *queue = queues->count ? queues->idle[--queues->count] : nullptr;
    pthread_mutex_unlock(&queues->mutex);
    return queue;
}

bool keep_queue(struct queues *queues, void *queue) {
    pthread_mutex_lock(&queues->mutex);
    bool has_room = queues->count < COUNT_OF(queues->idle);
    if (has_room) queues->idle[queues->count++] = queue;
    pthread_mutex_unlock(&queues->mutex);
    return has_room;
}
