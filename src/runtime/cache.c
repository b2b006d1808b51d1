// Loaded kernels. Callers that want the same one share a compilation, and no other caller waits for it.
#include "runtime/runtime.h"

#include <stdlib.h>

constexpr int MOST_IDLE_KERNELS = 64;

struct entry {
    struct kernel kernel;
    gstep_device *device;
    struct cache_key key;
    int users;
    struct entry *next; // Less recently wanted.
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct entry *entries;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

// The threads that were compiling are gone in a forked child.
static void drop_unfinished(void) {
    for (struct entry **link = &entries; *link;) {
        struct entry *entry = *link;
        if (entry->kernel.loaded) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        free(entry);
    }
    pthread_cond_init(&changed, nullptr);
    unlock();
}

static void watch_forks(void) { pthread_atfork(lock, unlock, drop_unfinished); }

static struct entry **find(const gstep_device *device, struct cache_key key) {
    struct entry **link = &entries;
    while (*link && ((*link)->device != device || (*link)->key.high != key.high || (*link)->key.low != key.low))
        link = &(*link)->next;
    return link;
}

// Moves the entry to the front. It is new, and the caller's to fill, if it has no kernel.
static struct entry *claim(gstep_device *device, struct cache_key key) {
    lock();
    struct entry **link;
    while (*(link = find(device, key)) && !(*link)->kernel.loaded) pthread_cond_wait(&changed, &mutex);
    struct entry *entry = *link;
    if (entry)
        *link = entry->next;
    else if ((entry = malloc(sizeof *entry)))
        *entry = (struct entry){.device = device, .key = key};
    if (entry) {
        entry->users++;
        entry->next = entries;
        entries = entry;
    }
    unlock();
    return entry;
}

static gstep_status build(gstep_device *device, const struct code *code, struct kernel *kernel) {
    struct arena arena = {};
    struct binary binary = {};
    gstep_status status = binary_obtain_code(device, code, &arena, &binary);
    if (!status) status = device->backend->load(device, code, &binary, &kernel->loaded);
    kernel->spill_bytes = binary.spill_bytes;
    COUNT_USAGE(kernels, !status);
    COUNT_USAGE(compilations, !status);
    arena_free(&arena);
    return status;
}

gstep_status kernel_obtain_code(gstep_device *device, const struct code *code, struct kernel **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    struct entry *entry = claim(device, cache_key_of(device, code));
    if (!entry) return OUT_OF_MEMORY();
    gstep_status status = GSTEP_OK;
    if (!entry->kernel.loaded) {
        struct kernel kernel = {};
        status = build(device, code, &kernel);
        lock();
        entry->kernel = kernel;
        if (status) *find(device, entry->key) = entry->next;
        pthread_cond_broadcast(&changed);
        unlock();
        if (status) free(entry);
    }
    *out = status ? nullptr : &entry->kernel;
    return status;
}

gstep_status kernel_obtain(gstep_device *device, const char *source, struct kernel **out) {
    struct code code = generated_code(source);
    return kernel_obtain_code(device, &code, out);
}

// Unloads the device's idle kernels after the first `kept`. Unlocks.
static void evict(const gstep_device *device, int kept) {
    struct entry *evicted = nullptr;
    for (struct entry **link = &entries, *entry; (entry = *link);) {
        if (entry->users || entry->device != device || kept-- > 0) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->next = evicted;
        evicted = entry;
    }
    unlock();
    for (struct entry *entry; (entry = evicted); free(entry)) {
        evicted = entry->next;
        entry->device->backend->unload(entry->device, entry->kernel.loaded);
        COUNT_USAGE(kernels, -1);
    }
}

void kernel_release(struct kernel *kernel) {
    if (!kernel) return;
    struct entry *entry = (struct entry *)kernel;
    lock();
    entry->users--;
    evict(entry->device, MOST_IDLE_KERNELS);
}

void kernels_forget(const gstep_device *device) {
    lock();
    evict(device, 0);
}
