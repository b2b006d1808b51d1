// Device memory, through a bounded pool since drivers are slow to allocate; and host memory for copies.
#include "runtime/runtime.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int SMALLEST_BYTES = 256;
constexpr int COARSEST_STEP = 1 << 20;
constexpr int FIRST_LIMIT = 256 << 20;

struct pooled {
    void *memory;
    size_t bytes;
    struct pooled *next;
};

void pool_start(struct pool *pool) { *pool = (struct pool){.mutex = PTHREAD_MUTEX_INITIALIZER, .limit = FIRST_LIMIT}; }

static int magnitude(size_t bytes) { return 63 - __builtin_clzll(bytes); }

// Sizes come in steps of an eighth, so that blocks are reused. None is empty: a read that a rule replaces still
// touches the first element.
static size_t block_bytes(size_t bytes) {
    if (bytes <= SMALLEST_BYTES) return SMALLEST_BYTES;
    return (size_t)round_up((int64_t)bytes, min_i64((int64_t)1 << (magnitude(bytes) - 3), COARSEST_STEP));
}

// Any size will do if `bytes` is 0.
static struct pooled *take(struct pool *pool, int list, size_t bytes) {
    struct pooled **link = &pool->by_size[list];
    while (*link && bytes && (*link)->bytes != bytes) link = &(*link)->next;
    struct pooled *block = *link;
    if (!block) return nullptr;
    *link = block->next;
    pool->bytes -= block->bytes;
    COUNT_USAGE(pooled_bytes, -(int64_t)block->bytes);
    return block;
}

void pool_shrink(gstep_device *device, size_t most_bytes) {
    struct pool *pool = &device->pool;
    for (int list = COUNT_OF(pool->by_size) - 1; list >= 0;) {
        pthread_mutex_lock(&pool->mutex);
        struct pooled *block = pool->bytes > most_bytes ? take(pool, list, 0) : nullptr;
        pthread_mutex_unlock(&pool->mutex);
        if (block) device->backend->release(device, block->memory, block->bytes);
        list -= !block;
        free(block);
    }
}

gstep_status gstep_device_limit_pool(gstep_device *device, size_t bytes) {
    REQUIRE(device);
    pthread_mutex_lock(&device->pool.mutex);
    device->pool.limit = bytes;
    pthread_mutex_unlock(&device->pool.mutex);
    pool_shrink(device, bytes);
    return GSTEP_OK;
}

gstep_status allocation_reserve(struct allocation *allocation, gstep_device *device, size_t bytes) {
    if (allocation->memory && allocation->bytes >= bytes) return GSTEP_OK;
    allocation_free(allocation);
    struct allocation made = {device, nullptr, block_bytes(bytes), false};
    pthread_mutex_lock(&device->pool.mutex);
    struct pooled *block = take(&device->pool, magnitude(made.bytes), made.bytes);
    pthread_mutex_unlock(&device->pool.mutex);
    if (block) {
        made.memory = block->memory;
        free(block);
    } else if (device->backend->allocate(device, made.bytes, &made.memory, &made.is_zeroed)) {
        pool_shrink(device, 0);
        TRY(device->backend->allocate(device, made.bytes, &made.memory, &made.is_zeroed));
    }
    COUNT_USAGE(used_bytes, made.bytes);
    *allocation = made;
    return GSTEP_OK;
}

static bool give_to_pool(struct pool *pool, const struct allocation *allocation) {
    struct pooled *block = malloc(sizeof *block), **list = &pool->by_size[magnitude(allocation->bytes)];
    pthread_mutex_lock(&pool->mutex);
    bool fits = block && pool->bytes + allocation->bytes <= pool->limit;
    if (fits) {
        *block = (struct pooled){allocation->memory, allocation->bytes, *list};
        *list = block;
        pool->bytes += allocation->bytes;
        COUNT_USAGE(pooled_bytes, allocation->bytes);
    }
    pthread_mutex_unlock(&pool->mutex);
    if (!fits) free(block);
    return fits;
}

void allocation_free(struct allocation *allocation) {
    gstep_device *device = allocation->device;
    if (allocation->memory) {
        COUNT_USAGE(used_bytes, -(int64_t)allocation->bytes);
        if (!give_to_pool(&device->pool, allocation))
            device->backend->release(device, allocation->memory, allocation->bytes);
    }
    *allocation = (struct allocation){};
}

/* Host memory. A header before it says how to free it. */

struct host_header {
    alignas(64) gstep_device *pinner; // Null if it is not pinned.
    size_t bytes;
};

gstep_status gstep_host_allocate(gstep_device *device, size_t bytes, void **out) {
    REQUIRE(out);
    *out = nullptr;
    if (bytes > SIZE_MAX / 2) return OUT_OF_MEMORY();
    struct host_header header = {device && device->backend->allocate_pinned ? device : nullptr, bytes + sizeof header};
    void *memory = nullptr;
    if (header.pinner) {
        TRY(device->backend->allocate_pinned(device, header.bytes, &memory));
        memset(memory, 0, header.bytes);
        device_retain(device);
        COUNT_USAGE(pinned_bytes, header.bytes);
    } else if (!(memory = os_allocate_zeros(header.bytes))) {
        return OUT_OF_MEMORY();
    }
    *out = (struct host_header *)memcpy(memory, &header, sizeof header) + 1;
    return GSTEP_OK;
}

void gstep_host_free(void *memory) {
    if (!memory) return;
    struct host_header *start = (struct host_header *)memory - 1, header = *start;
    if (!header.pinner) {
        os_free_zeros(start, header.bytes);
        return;
    }
    header.pinner->backend->release_pinned(header.pinner, start);
    COUNT_USAGE(pinned_bytes, -(int64_t)header.bytes);
    gstep_device_release(header.pinner);
}
