// Queues and events.
//
// Queued work leaves only a ticket on its arrays. An event is made later, and only if another queue needs one.
#include "runtime/runtime.h"

#include <stdlib.h>

struct gstep_event {
    gstep_device *device;
    void *native; // Null if it had happened when it was made.
};

static gstep_status make_queue(gstep_device *device, bool is_wrapped, void *native, gstep_queue **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(device);
    if (is_wrapped && !device->backend->open_queue)
        return FAIL(GSTEP_ERROR_ARGUMENT, "%s has no queues of its own to wrap; create one", device->info.id);
    gstep_queue *queue = malloc(sizeof *queue);
    if (!queue) return OUT_OF_MEMORY();
    gstep_status status =
        device->backend->open_queue ? device->backend->open_queue(device, is_wrapped, &native) : GSTEP_OK;
    if (status) {
        free(queue);
        return status;
    }
    *queue = (gstep_queue){.references = 1,
                           .device = device_retain(device),
                           .native = native,
                           .is_wrapped = is_wrapped,
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    COUNT_USAGE(queues, 1);
    *out = queue;
    return GSTEP_OK;
}

gstep_status gstep_queue_create(gstep_device *device, gstep_queue **out) {
    return make_queue(device, false, nullptr, out);
}
gstep_status gstep_queue_wrap(gstep_device *device, void *native, gstep_queue **out) {
    return make_queue(device, true, native, out);
}
void *gstep_queue_native(const gstep_queue *queue) { return native_queue(queue); }

gstep_status gstep_queue_finish(gstep_queue *queue) {
    REQUIRE(queue);
    uint64_t ticket = queue->issued, finished = queue->finished;
    if (queue->native) TRY(queue->device->backend->finish(queue->device, queue->native));
    while (finished < ticket && !atomic_compare_exchange_weak(&queue->finished, &finished, ticket)) continue;
    return GSTEP_OK;
}

static void drop_reference(gstep_queue *queue) {
    if (!queue || !is_last_reference(&queue->references)) return;
    pthread_mutex_destroy(&queue->mutex);
    free(queue);
}

void gstep_queue_release(gstep_queue *queue) {
    if (!queue) return;
    pthread_mutex_lock(&queue->mutex);
    gstep_queue_finish(queue);
    queue->finished = UINT64_MAX; // Even after a failure, no mark may lead to the native queue again.
    pthread_mutex_unlock(&queue->mutex);
    if (queue->native && !queue->is_wrapped) queue->device->backend->close_queue(queue->device, queue->native);
    gstep_device_release(queue->device);
    COUNT_USAGE(queues, -1);
    drop_reference(queue);
}

void mark_set(struct mark *mark, gstep_queue *queue, uint64_t ticket) {
    if (queue != mark->queue) {
        if (queue) retain(&queue->references);
        drop_reference(mark->queue);
    }
    *mark = (struct mark){queue, ticket};
}

static gstep_status follow(gstep_queue *later, gstep_queue *earlier) {
    gstep_event *event;
    TRY(gstep_event_record(earlier, &event));
    gstep_status status = gstep_event_wait(event, later);
    gstep_event_release(event);
    return status;
}

gstep_status mark_await(struct mark mark, gstep_queue *queue) {
    if (mark.queue == queue || !is_pending(mark)) return GSTEP_OK;
    pthread_mutex_lock(&mark.queue->mutex);
    gstep_status status = !is_pending(mark) ? GSTEP_OK
                          : queue           ? follow(queue, mark.queue)
                                            : gstep_queue_finish(mark.queue);
    pthread_mutex_unlock(&mark.queue->mutex);
    return status;
}

gstep_status gstep_event_record(gstep_queue *queue, gstep_event **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(queue);
    gstep_event *event = calloc(1, sizeof *event);
    if (!event) return OUT_OF_MEMORY();
    gstep_status status =
        queue->native ? queue->device->backend->record_event(queue->device, queue->native, &event->native) : GSTEP_OK;
    if (status) {
        free(event);
        return status;
    }
    event->device = device_retain(queue->device);
    COUNT_USAGE(events, 1);
    *out = event;
    return GSTEP_OK;
}

// Another device's queue cannot wait for it, so the caller does.
gstep_status gstep_event_wait(gstep_event *event, gstep_queue *queue) {
    REQUIRE(event);
    if (!event->native) return GSTEP_OK;
    return event->device->backend->await_event(
        event->device, queue && queue->device == event->device ? queue->native : nullptr, event->native);
}

void gstep_event_release(gstep_event *event) {
    if (!event) return;
    if (event->native) event->device->backend->release_event(event->device, event->native);
    gstep_device_release(event->device);
    COUNT_USAGE(events, -1);
    free(event);
}
