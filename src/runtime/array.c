// Arrays on devices.
#include "runtime/runtime.h"

#include <stdlib.h>

#define MOST_ELEMENTS 0x1p48

gstep_status count_elements(const int64_t *shape, int rank, size_t *count) {
    double bound = 1;
    *count = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0) return FAIL(GSTEP_ERROR_ARGUMENT, "a size of %lld is negative", (long long)shape[axis]);
        bound *= shape[axis] ? (double)shape[axis] : 1;
        *count *= (size_t)shape[axis];
    }
    return bound <= MOST_ELEMENTS
               ? GSTEP_OK
               : FAIL(GSTEP_ERROR_MEMORY, "an array is limited to 2^48 elements; use a smaller shape");
}

const char *shape_text(struct arena *arena, const int64_t *shape, int rank) {
    struct text text = {.arena = arena};
    for (int axis = 0; axis < rank; axis++) text_format(&text, "%s%lld", axis ? "x" : "", (long long)shape[axis]);
    return rank ? text_string(&text) : "()";
}

gstep_status gstep_array_create(gstep_device *device, const gstep_layout *layout, gstep_array **out) {
    REQUIRE(out);
    *out = NULL;
    REQUIRE(device);
    REQUIRE(layout);
    if (!gstep_type_size(layout->type))
        return FAIL(GSTEP_ERROR_ARGUMENT, "an array needs an element type, such as GSTEP_F32");
    if (layout->rank < 0 || layout->rank > GSTEP_MAX_RANK)
        return FAIL(GSTEP_ERROR_ARGUMENT, "an array has at most %d axes, not %d", GSTEP_MAX_RANK, layout->rank);
    size_t count;
    TRY(count_elements(layout->shape, layout->rank, &count));

    gstep_array *array = calloc(1, sizeof *array);
    if (!array) return OUT_OF_MEMORY();
    *array = (gstep_array){.references = 1, .layout = *layout, .count = count, .lock = PTHREAD_RWLOCK_INITIALIZER};
    gstep_status status = allocation_reserve(&array->storage, device, count * gstep_type_size(layout->type), true);
    if (status) free(array);
    *out = status ? NULL : array;
    return status;
}

gstep_layout gstep_array_layout(const gstep_array *array) { return array ? array->layout : (gstep_layout){0}; }

static gstep_status check_range(const gstep_array *array, size_t first, size_t count, const void *data) {
    if (!array || (count && !data))
        return FAIL(GSTEP_ERROR_ARGUMENT, "copying needs an array and host memory, and one is NULL");
    if (first <= array->count && count <= array->count - first) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "cannot copy %zu elements from element %zu on: the array has %zu", count, first,
                array->count);
}

static gstep_status check_bools(const uint8_t *values, size_t count) {
    uint8_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= values[i];
    return bits <= 1 ? GSTEP_OK : FAIL(GSTEP_ERROR_ARGUMENT, "a bool array takes only the bytes 0 and 1");
}

gstep_status gstep_array_write(gstep_array *array, size_t first, size_t count, const void *data) {
    TRY(check_range(array, first, count, data));
    if (!count) return GSTEP_OK;
    if (array->layout.type == GSTEP_BOOL) TRY(check_bools(data, count));
    gstep_device *device = array->storage.device;
    size_t size = gstep_type_size(array->layout.type);
    pthread_rwlock_wrlock(&array->lock);
    gstep_status status =
        device->backend->write(device, (struct buffer){array->storage.memory, first * size}, data, count * size);
    pthread_rwlock_unlock(&array->lock);
    return status;
}

gstep_status gstep_array_read(gstep_array *array, size_t first, size_t count, void *data) {
    TRY(check_range(array, first, count, data));
    if (!count) return GSTEP_OK;
    gstep_device *device = array->storage.device;
    size_t size = gstep_type_size(array->layout.type);
    pthread_rwlock_rdlock(&array->lock);
    gstep_status status =
        device->backend->read(device, data, (struct buffer){array->storage.memory, first * size}, count * size);
    pthread_rwlock_unlock(&array->lock);
    return status;
}

void gstep_array_release(gstep_array *array) {
    if (!array || !is_last_reference(&array->references)) return;
    allocation_free(&array->storage);
    pthread_rwlock_destroy(&array->lock);
    free(array);
}
