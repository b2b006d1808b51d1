// Copies between the host and arrays, and between arrays.
#include "runtime/runtime.h"

#include "gridstep_typed.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int RELAY_BYTES = 8 << 20;

static gstep_status check_range(const gstep_array *array, size_t first, size_t count, const void *data) {
    if (!array || (count && !data))
        return FAIL(GSTEP_ERROR_ARGUMENT, "copying needs an array and host memory, and one is NULL");
    if (first <= array->count && count <= array->count - first) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "cannot copy %zu elements from element %zu on: the array has %zu", count, first,
                array->count);
}

gstep_status check_bools(const uint8_t *values, size_t count) {
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= values[i];
    return bits <= 1 ? GSTEP_OK : FAIL(GSTEP_ERROR_ARGUMENT, "a bool array takes only the bytes 0 and 1");
}

gstep_status gstep_queue_write(gstep_queue *queue, gstep_array *array, size_t first, size_t count, const void *data) {
    TRY(check_range(array, first, count, data));
    if (!count) return GSTEP_OK;
    if (array->layout.type == GSTEP_BOOL) TRY(check_bools(data, count));
    gstep_device *device = array->storage.device;
    size_t size = gstep_type_size(array->layout.type);
    struct use use = {array, count == array->count ? ACCESS_OVERWRITE : ACCESS_WRITE, queue ? USER_DEVICE : USER_HOST};
    TRY(uses_begin(&use, 1, queue));
    gstep_status status = GSTEP_OK;
    if (array->is_staged)
        memcpy((char *)array->stage + first * size, data, count * size);
    else
        status = device->backend->write(device, native_queue(queue),
                                        (struct buffer){array->storage.memory, first * size}, data, count * size);
    return uses_end(&use, 1, queue, status);
}

gstep_status gstep_queue_read(gstep_queue *queue, gstep_array *array, size_t first, size_t count, void *data) {
    TRY(check_range(array, first, count, data));
    if (!count) return GSTEP_OK;
    gstep_device *device = array->storage.device;
    size_t size = gstep_type_size(array->layout.type);
    struct use use = {array, ACCESS_READ, queue ? USER_DEVICE : USER_HOST};
    TRY(uses_begin(&use, 1, queue));
    gstep_status status = GSTEP_OK;
    if (array->is_staged)
        memcpy(data, (char *)array->stage + first * size, count * size);
    else
        status = device->backend->read(device, native_queue(queue), data,
                                       (struct buffer){array->storage.memory, first * size}, count * size);
    return uses_end(&use, 1, queue, status);
}

gstep_status gstep_array_write(gstep_array *array, size_t first, size_t count, const void *data) {
    return gstep_queue_write(nullptr, array, first, count, data);
}
gstep_status gstep_array_read(gstep_array *array, size_t first, size_t count, void *data) {
    return gstep_queue_read(nullptr, array, first, count, data);
}

// Between two GPUs, the data passes through the host in pieces.
static gstep_status relay(const struct allocation *to, const struct allocation *from, size_t bytes) {
    char *piece = malloc((size_t)min_i64((int64_t)bytes, RELAY_BYTES));
    gstep_status status = piece ? GSTEP_OK : OUT_OF_MEMORY();
    for (size_t done = 0; done < bytes && !status; done += RELAY_BYTES) {
        size_t count = (size_t)min_i64((int64_t)(bytes - done), RELAY_BYTES);
        status = from->device->backend->read(from->device, nullptr, piece, (struct buffer){from->memory, done}, count);
        if (!status)
            status = to->device->backend->write(to->device, nullptr, (struct buffer){to->memory, done}, piece, count);
    }
    free(piece);
    return status;
}

static gstep_status transfer(const struct allocation *to, const struct allocation *from, size_t bytes,
                             gstep_queue *queue) {
    struct buffer target = {to->memory, 0}, source = {from->memory, 0};
    if (to->device == from->device)
        return to->device->backend->copy(to->device, native_queue(queue), target, source, bytes);
    if (from->device->target.family == FAMILY_CPU)
        return to->device->backend->write(to->device, nullptr, target, from->memory, bytes);
    if (to->device->target.family == FAMILY_CPU)
        return from->device->backend->read(from->device, nullptr, to->memory, source, bytes);
    return relay(to, from, bytes);
}

gstep_status gstep_array_copy(gstep_array *to, gstep_array *from, gstep_queue *queue) {
    REQUIRE(to);
    REQUIRE(from);
    if (to->layout.type != from->layout.type || to->count != from->count)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "cannot copy %zu elements of %s to %zu of %s; use arrays of one type and length", from->count,
                    gstep_type_name(from->layout.type), to->count, gstep_type_name(to->layout.type));
    if (to == from || !to->count) return GSTEP_OK;
    if (to->storage.device != from->storage.device) queue = nullptr;
    struct use uses[] = {{to, ACCESS_OVERWRITE}, {from, ACCESS_READ}};
    int count = COUNT_OF(uses);
    TRY(uses_arrange(uses, &count));
    TRY(uses_begin(uses, count, queue));
    return uses_end(uses, count, queue, transfer(&to->storage, &from->storage, array_bytes(to), queue));
}

gstep_status gstep_copy_sides_(gstep_queue *queue, gstep_side_ to, gstep_side_ from) {
    if (to.count != from.count)
        return FAIL(GSTEP_ERROR_ARGUMENT, "cannot copy %zu elements to %zu; use arrays of one length", from.count,
                    to.count);
    const gstep_array *array = to.array ? to.array : from.array;
    if (array && array->layout.type != to.type)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a device array of %s holds %s; give it an array of its own type",
                    gstep_type_name(to.type), gstep_type_name(array->layout.type));
    if (to.array)
        return from.array ? gstep_array_copy(to.array, from.array, queue)
                          : gstep_queue_write(queue, to.array, 0, to.count, from.host);
    if (from.array) return gstep_queue_read(queue, from.array, 0, to.count, to.host);
    if (!to.count) return GSTEP_OK;
    if (!to.host || !from.host) return FAIL(GSTEP_ERROR_ARGUMENT, "copying needs two arrays, and one is NULL");
    if (queue) TRY(gstep_queue_finish(queue));
    memmove(to.host, from.host, to.count * gstep_type_size(to.type));
    return GSTEP_OK;
}
