// Keeps a small array that the host has just written in pinned memory, where a kernel can use it directly.
//
// The driver serves one call at a time, so a request that writes, applies and reads is much faster if only the
// launch reaches it. Only calls that wait use a stage, so no work on one is ever pending.
#include "runtime/runtime.h"

constexpr int STAGE_BYTES = 8 << 10;
constexpr int STAGES = 512;
constexpr int MOST_LAUNCHES = 4;

static bool fits_stage(const gstep_array *array) {
    const gstep_device *device = array->storage.device;
    return device->backend->check_staging && !device->is_wrapped && array_bytes(array) <= STAGE_BYTES;
}

// Each idle stage starts with the address of the next.
static void push_idle(struct pool *pool, void *stage) {
    *(void **)stage = pool->idle_stages;
    pool->idle_stages = stage;
}

static void *take_stage(gstep_device *device) {
    struct pool *pool = &device->pool;
    void *all;
    pthread_mutex_lock(&pool->mutex);
    if (!pool->has_stages && !device->backend->allocate_pinned(device, (size_t)STAGES * STAGE_BYTES, &all))
        for (int i = 0; i < STAGES; i++) push_idle(pool, (char *)all + i * STAGE_BYTES);
    pool->has_stages = true;
    void *stage = pool->idle_stages;
    if (stage) pool->idle_stages = *(void **)stage;
    pthread_mutex_unlock(&pool->mutex);
    return stage;
}

void stage_release(gstep_array *array) {
    gstep_device *device = array->storage.device;
    if (!array->stage || device->process != os_process_id()) return; // A forked child has no pinned memory.
    pthread_mutex_lock(&device->pool.mutex);
    push_idle(&device->pool, array->stage);
    pthread_mutex_unlock(&device->pool.mutex);
    array->stage = nullptr;
}

// Other readers may still be using the stage, whose contents stay right until the next write.
static gstep_status move_to_device(gstep_array *array) {
    gstep_device *device = array->storage.device;
    pthread_mutex_lock(&array->mutex);
    gstep_status status = array->is_staged
                              ? device->backend->write(device, nullptr, (struct buffer){array->storage.memory, 0},
                                                       array->stage, array_bytes(array))
                              : GSTEP_OK;
    if (!status) array->is_staged = false;
    pthread_mutex_unlock(&array->mutex);
    return status;
}

gstep_status stage_prepare(struct use use) {
    gstep_array *array = use.array;
    gstep_device *device = array->storage.device;
    if (!fits_stage(array)) return GSTEP_OK;
    // An array that kernels keep using belongs on the device.
    if (use.user == USER_HOST) array->staged_launches = 0;
    bool can_use_stage =
        use.user == USER_HOST || (use.user == USER_SMALL_KERNEL && array->staged_launches < MOST_LAUNCHES);
    bool wants_stage = can_use_stage && use.access == ACCESS_OVERWRITE && !array->is_exposed;
    if (!wants_stage && !array->is_staged) return GSTEP_OK;
    TRY(device->backend->check_staging(device));
    if (wants_stage && !array->stage) array->stage = take_stage(device);
    if (wants_stage) array->is_staged = array->stage;

    if (can_use_stage && use.user == USER_SMALL_KERNEL) array->staged_launches++;
    if (can_use_stage) return GSTEP_OK;
    TRY(move_to_device(array));
    if (use.access != ACCESS_READ) stage_release(array);
    return GSTEP_OK;
}
