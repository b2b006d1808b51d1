// Orders the work on each array: a write comes after all earlier work, and a read after all earlier writes.
#include "runtime/runtime.h"

#include <stdlib.h>

static bool overlap(const gstep_array *a, const gstep_array *b) {
    const struct backend *backend = a->storage.device->backend;
    uintptr_t first = (uintptr_t)a->storage.memory, second = (uintptr_t)b->storage.memory;
    if (!backend->has_addresses || !b->storage.device->backend->has_addresses) return first == second;
    return first < second + array_bytes(b) && second < first + array_bytes(a);
}

static gstep_status refuse_overlaps(const struct use *uses, int count) {
    for (int i = 0; i < count; i++)
        for (int other = 0; other < count && uses[i].array->is_wrapped; other++)
            if (other != i && (uses[i].access || uses[other].access) && overlap(uses[i].array, uses[other].array))
                return FAIL(GSTEP_ERROR_ARGUMENT,
                            "two arrays share memory, and one is written; give the same array for both, or copy one");
    return GSTEP_OK;
}

gstep_status uses_arrange(struct use *uses, int *count) {
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        struct use use = uses[i];
        int place = 0;
        while (place < kept && (uintptr_t)uses[place].array < (uintptr_t)use.array) place++;
        if (place < kept && uses[place].array == use.array) {
            if (uses[place].access != use.access) uses[place].access = ACCESS_WRITE;
            continue;
        }
        for (int later = kept++; later > place; later--) uses[later] = uses[later - 1];
        uses[place] = use;
    }
    *count = kept;
    return refuse_overlaps(uses, kept);
}

static gstep_status zero_once(gstep_array *array) {
    gstep_device *device = array->storage.device;
    pthread_mutex_lock(&array->mutex);
    gstep_status status =
        array->needs_zeroing ? device->backend->zero(device, array->storage.memory, array->storage.bytes) : GSTEP_OK;
    if (!status) array->needs_zeroing = false;
    pthread_mutex_unlock(&array->mutex);
    return status;
}

static gstep_status prepare(struct use use, gstep_queue *queue) {
    gstep_array *array = use.array;
    if (queue && queue->device != array->storage.device)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the queue is on %s, but an array is on %s; use a queue of that device",
                    queue->device->info.id, array->storage.device->info.id);
    if (array->needs_zeroing && use.access != ACCESS_OVERWRITE) TRY(zero_once(array));
    TRY(mark_await(array->writer, queue));
    for (int i = 0; use.access != ACCESS_READ && i < array->reader_count; i++)
        TRY(mark_await(array->readers[i], queue));
    return stage_prepare(use);
}

static void unlock_all(const struct use *uses, int count) {
    for (int i = 0; i < count; i++) pthread_rwlock_unlock(&uses[i].array->lock);
}

gstep_status uses_begin(const struct use *uses, int count, gstep_queue *queue) {
    gstep_status status = GSTEP_OK;
    for (int i = 0; i < count; i++)
        (uses[i].access == ACCESS_READ ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&uses[i].array->lock);
    for (int i = 0; i < count && !status; i++) status = prepare(uses[i], queue);
    if (status) unlock_all(uses, count);
    return status;
}

// There is one mark for each queue that may still be reading. False if there was no memory for it.
static bool note_reader(gstep_array *array, gstep_queue *queue, uint64_t ticket) {
    pthread_mutex_lock(&array->mutex);
    int place = 0;
    while (place < array->reader_count && array->readers[place].queue != queue && is_pending(array->readers[place]))
        place++;
    struct mark *readers =
        place < array->reader_count ? array->readers : realloc(array->readers, sizeof *readers * ((size_t)place + 1));
    if (readers && place == array->reader_count) readers[array->reader_count++] = (struct mark){};
    if (readers) array->readers = readers;
    if (readers && (readers[place].queue != queue || readers[place].ticket < ticket))
        mark_set(&readers[place], queue, ticket);
    pthread_mutex_unlock(&array->mutex);
    return readers;
}

static void forget_readers(gstep_array *array) {
    for (int i = 0; i < array->reader_count; i++) mark_set(&array->readers[i], nullptr, 0);
}

gstep_status uses_end(const struct use *uses, int count, gstep_queue *queue, gstep_status status) {
    if (!native_queue(queue)) queue = nullptr;
    uint64_t ticket = queue ? ++queue->issued : 0;
    for (int i = 0; i < count; i++) {
        gstep_array *array = uses[i].array;
        if (uses[i].access == ACCESS_READ) {
            if (queue && !note_reader(array, queue, ticket)) gstep_queue_finish(queue);
            continue;
        }
        if (!status && array->needs_zeroing) array->needs_zeroing = false;
        mark_set(&array->writer, queue, ticket);
        forget_readers(array);
    }
    unlock_all(uses, count);
    return status;
}

void array_settle(gstep_array *array) {
    mark_await(array->writer, nullptr);
    for (int i = 0; i < array->reader_count; i++) mark_await(array->readers[i], nullptr);
    mark_set(&array->writer, nullptr, 0);
    forget_readers(array);
    free(array->readers);
}
