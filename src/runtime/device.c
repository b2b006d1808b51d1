// Finding and opening devices. Each is opened once and then shared, since drivers are slow to start.
#include "runtime/runtime.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_DEVICES = 64;

static const struct backend *const backends[] = {&cpu_backend, &cuda_backend, &opencl_backend, &reference_backend};

static struct {
    pthread_mutex_t mutex;
    gstep_device *devices[MOST_DEVICES];
} opened[COUNT_OF(backends)];

// Another thread may have been opening a device at the fork, or changing a pool's lists.
static void reset_mutexes(void) {
    for (int i = 0; i < COUNT_OF(backends); i++) {
        pthread_mutex_init(&opened[i].mutex, nullptr);
        for (int index = 0; index < MOST_DEVICES; index++) {
            struct pool *pool = opened[i].devices[index] ? &opened[i].devices[index]->pool : nullptr;
            if (pool && (pthread_mutex_trylock(&pool->mutex) || pthread_mutex_unlock(&pool->mutex))) pool_start(pool);
        }
    }
}

static void start(void) {
    reset_mutexes();
    pthread_atfork(nullptr, nullptr, reset_mutexes);
}

// On failure `info` has what is known of the device.
static gstep_status create_device(const struct backend *backend, int index, void *context, gstep_device_info *info,
                                  gstep_device **out) {
    gstep_device *device = calloc(1, sizeof *device);
    if (!device) return OUT_OF_MEMORY();
    *device = (gstep_device){
        .backend = backend, .process = os_process_id(), .context = context, .is_wrapped = context, .references = 1};
    pool_start(&device->pool);
    snprintf(device->info.id, sizeof device->info.id,
             context                ? "%s:wrapped"
             : backend->is_numbered ? "%s:%d"
                                    : "%s",
             backend->name, index);
    gstep_status status = backend->open(index, device);
    *info = device->info;
    if (status) free(device);
    *out = status ? nullptr : device;
    return status;
}

static gstep_status open_numbered(int number, int index, gstep_device_info *info, gstep_device **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    gstep_device **device = &opened[number].devices[index];
    pthread_mutex_lock(&opened[number].mutex);
    gstep_status status = *device ? GSTEP_OK : create_device(backends[number], index, nullptr, info, device);
    *out = *device;
    pthread_mutex_unlock(&opened[number].mutex);
    if (*out) *info = (*out)->info;
    return status;
}

static gstep_status open_named(const char *id, gstep_device **out) {
    size_t length = strcspn(id, ":");
    for (int number = 0; number < COUNT_OF(backends); number++) {
        const struct backend *backend = backends[number];
        if (strlen(backend->name) != length || strncmp(id, backend->name, length) != 0) continue;
        char *end = nullptr;
        long index = id[length] ? strtol(id + length + 1, &end, 10) : 0;
        if (end && (*end || end == id + length + 1 || index < 0)) break;
        int count = 0;
        gstep_status status = backend->count(&count);
        if (!status && index >= min_int(count, MOST_DEVICES))
            status = FAIL(GSTEP_ERROR_DEVICE, "the %s back end has %d device%s", backend->name, count,
                          count == 1 ? "" : "s");
        if (!status) status = open_numbered(number, (int)index, &(gstep_device_info){}, out);
        return status ? FAIL(status, "cannot open %s: %s", id, gstep_last_error()) : GSTEP_OK;
    }
    return FAIL(GSTEP_ERROR_ARGUMENT, "there is no device `%s`; choose auto, cpu, cuda[:i], opencl[:i] or reference",
                id);
}

gstep_status gstep_device_open(const char *id, gstep_device **out) {
    REQUIRE(out);
    *out = nullptr;
    if (id && strcmp(id, "auto") != 0) return open_named(id, out);
    return open_named("cuda", out) ? open_named("cpu", out) : GSTEP_OK;
}

const char *gstep_device_id(const gstep_device *device) { return device ? device->info.id : nullptr; }

void *gstep_device_native(const gstep_device *device) { return device ? device->context : nullptr; }

gstep_status gstep_device_wrap(const char *backend, void *context, gstep_device **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(backend);
    REQUIRE(context);
    for (int number = 0; number < COUNT_OF(backends); number++) {
        if (!backends[number]->close || strcmp(backends[number]->name, backend) != 0) continue;
        TRY(backends[number]->count(&(int){}));
        return create_device(backends[number], 0, context, &(gstep_device_info){}, out);
    }
    return FAIL(GSTEP_ERROR_ARGUMENT, "the back end `%s` has no contexts; choose cuda or opencl", backend);
}

gstep_status gstep_device_trim(gstep_device *device) {
    REQUIRE(device);
    prepared_calls_forget(device);
    kernels_forget(device);
    pool_shrink(device, 0);
    return GSTEP_OK;
}

gstep_device *device_retain(gstep_device *device) {
    if (device->is_wrapped) retain(&device->references);
    return device;
}

void gstep_device_release(gstep_device *device) {
    if (!device || !device->is_wrapped || !is_last_reference(&device->references)) return;
    gstep_device_trim(device);
    device->backend->close(device);
    pthread_mutex_destroy(&device->pool.mutex);
    free(device);
}

int gstep_device_list(gstep_device_info *infos, int capacity) {
    int listed = 0;
    for (int number = 0; number < COUNT_OF(backends); number++) {
        const struct backend *backend = backends[number];
        int count = 0;
        gstep_status absent = backend->count(&count);
        for (int index = 0; index < (absent ? 1 : min_int(count, MOST_DEVICES)); index++, listed++) {
            gstep_device_info info = {};
            gstep_device *device = nullptr;
            if (absent) snprintf(info.id, sizeof info.id, "%s", backend->name);
            if (absent || open_numbered(number, index, &info, &device) ||
                backend->measure_memory(device, &info.free_bytes, &info.total_bytes))
                snprintf(info.reason, sizeof info.reason, "%.511s", gstep_last_error());
            if (infos && listed < capacity) infos[listed] = info;
        }
    }
    return listed;
}
