// The objects behind the public handles.
#pragma once
#include "backend/backend.h"
#include "lang/syntax.h"

#include <stdatomic.h>

static inline void retain(atomic_int *references) { atomic_fetch_add_explicit(references, 1, memory_order_relaxed); }
static inline bool is_last_reference(atomic_int *references) {
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* device.c */

// Memory on a device, which knows how to free itself. A zeroed one holds nothing.
struct allocation {
    gstep_device *device;
    void *memory;
    size_t bytes;
};

// Keeps the allocation if it is large enough, and else replaces it.
gstep_status allocation_reserve(struct allocation *allocation, gstep_device *device, size_t bytes, bool zeroed);
void allocation_free(struct allocation *allocation);

/* array.c */

struct gstep_array {
    atomic_int references;
    gstep_layout layout;
    size_t count;
    struct allocation storage;
    pthread_rwlock_t lock; // Held for a whole run or copy.
};

// Checks that the sizes are not negative and that their product is within reason.
gstep_status count_elements(const int64_t *shape, int rank, size_t *count);
const char *shape_text(struct arena *arena, const int64_t *shape, int rank);

/* program.c */

struct gstep_program {
    atomic_int references;
    struct arena arena;
    struct syntax_tree tree;
    const struct module *any_module;
    pthread_mutex_t mutex;
    struct module *modules[2][2]; // By whether `real` is f64, and by strictness; made when first needed.
};

gstep_status program_module(gstep_program *program, gstep_type real, bool strict, const struct module **out);
// The symbol's number, or -1 with an error that lists the names of the wanted kinds, given as bits.
int find_symbol(const struct module *module, const char *name, int kinds, const char *what);

/* cache.c: compiled kernels, in memory and on disk */

struct kernel {
    void *loaded; // The back end's.
    int spill_bytes;
};

gstep_status kernel_obtain(gstep_device *device, const char *source, struct kernel **out);
void kernel_release(struct kernel *kernel);

/* disk_cache.c */

struct cache_key {
    uint64_t high, low;
};

struct cache_key cache_key_of(const gstep_device *device, const char *source);
// From the disk if it is there and whole, else from the compiler. The binary lives in the arena.
gstep_status binary_obtain(gstep_device *device, const char *source, struct arena *arena, struct binary *out);

/* compilation.c */

// A block, planned and compiled.
struct compilation {
    struct plan *plan;
    struct kernel *kernel; // NULL if it was not loaded.
    struct arena arena;
    const char *source;
    int spill_bytes;
};

enum readiness { PLANNED, COMPILED, LOADED };

// Checks the options, and fills in the request's target and forced shape.
gstep_status apply_options(const gstep_device *device, const gstep_options *options, int rank, struct target *target,
                           struct shape *forced);
gstep_status check_grid_shape(const struct module *module, const gstep_options *options);
gstep_status compilation_create(gstep_device *device, struct plan_request request, enum readiness readiness,
                                struct compilation *out);
void compilation_free(struct compilation *compilation);
