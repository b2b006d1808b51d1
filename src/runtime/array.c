// Arrays on devices.
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

constexpr double MOST_ELEMENTS = 0x1p48;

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

static gstep_status check_layout(const gstep_layout *layout, size_t *count) {
    if (!gstep_type_size(layout->type))
        return FAIL(GSTEP_ERROR_ARGUMENT, "an array needs an element type, such as GSTEP_F32");
    if (layout->rank < 0 || layout->rank > GSTEP_MAX_RANK)
        return FAIL(GSTEP_ERROR_ARGUMENT, "an array has at most %d axes, not %d", GSTEP_MAX_RANK, layout->rank);
    return count_elements(layout->shape, layout->rank, count);
}

// `wrapped` is null for new memory. An empty array always gets its own, since kernels may touch its first element.
static gstep_status make_array(gstep_device *device, void *wrapped, const gstep_layout *layout, gstep_array **out) {
    size_t count;
    TRY(check_layout(layout, &count));
    size_t bytes = count * gstep_type_size(layout->type);
    struct allocation storage = {device, count ? wrapped : nullptr, bytes, true};
    TRY(storage.memory ? device->backend->check_memory(device, wrapped, bytes)
                       : allocation_reserve(&storage, device, bytes));

    gstep_array *array = *out = malloc(sizeof *array);
    if (!array && storage.memory != wrapped) allocation_free(&storage);
    if (!array) return OUT_OF_MEMORY();
    *array = (gstep_array){.references = 1,
                           .layout = {layout->type, layout->rank, {}},
                           .count = count,
                           .storage = storage,
                           .is_wrapped = storage.memory == wrapped,
                           .is_exposed = storage.memory == wrapped,
                           .lock = PTHREAD_RWLOCK_INITIALIZER,
                           .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .needs_zeroing = !storage.is_zeroed};
    memcpy(array->layout.shape, layout->shape, sizeof *layout->shape * (size_t)layout->rank);
    device_retain(device);
    COUNT_USAGE(arrays, 1);
    return GSTEP_OK;
}

gstep_status gstep_array_create(gstep_device *device, const gstep_layout *layout, gstep_array **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(device);
    REQUIRE(layout);
    return make_array(device, nullptr, layout, out);
}

gstep_status gstep_array_wrap(gstep_device *device, void *memory, const gstep_layout *layout, gstep_array **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(device);
    REQUIRE(memory);
    REQUIRE(layout);
    return make_array(device, memory, layout, out);
}

gstep_layout gstep_array_layout(const gstep_array *array) { return array ? array->layout : (gstep_layout){}; }

gstep_device *gstep_array_device(const gstep_array *array) { return array ? array->storage.device : nullptr; }

gstep_status gstep_array_native(gstep_array *array, gstep_queue *queue, void **memory) {
    REQUIRE(memory);
    *memory = nullptr;
    REQUIRE(array);
    struct use use = {array, ACCESS_WRITE};
    TRY(uses_begin(&use, 1, queue));
    *memory = array->storage.memory;
    array->is_exposed = true;
    return uses_end(&use, 1, queue, GSTEP_OK);
}

// Another library may still have work queued on memory that it was handed. The pool would give that to a new array at
// once, whereas CUDA waits before it frees.
static void free_storage(gstep_array *array) {
    struct allocation *storage = &array->storage;
    if (!array->is_exposed || storage->device->target.family != FAMILY_CUDA) {
        allocation_free(storage);
        return;
    }
    storage->device->backend->release(storage->device, storage->memory, storage->bytes);
    COUNT_USAGE(used_bytes, -(int64_t)storage->bytes);
}

void gstep_array_release(gstep_array *array) {
    if (!array || !is_last_reference(&array->references)) return;
    gstep_device *device = array->storage.device;
    array_settle(array);
    stage_release(array);
    if (!array->is_wrapped) free_storage(array);
    pthread_rwlock_destroy(&array->lock);
    pthread_mutex_destroy(&array->mutex);
    free(array);
    gstep_device_release(device);
    COUNT_USAGE(arrays, -1);
}
