// The objects behind the public handles.
#pragma once
#include "backend/backend.h"
#include "lang/syntax.h"

#include <stdatomic.h>

static inline void retain(atomic_int *references) { atomic_fetch_add_explicit(references, 1, memory_order_relaxed); }
static inline bool is_last_reference(atomic_int *references) {
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

/* usage.c */

// Adds to one of the figures of gstep_usage.
#define COUNT_USAGE(member, change) count_usage(offsetof(gstep_usage, member), (int64_t)(change))
void count_usage(size_t offset, int64_t change);

/* device.c */

gstep_device *device_retain(gstep_device *device);

/* memory.c */

// Memory on a device, which knows how to free itself. A zeroed one holds nothing.
struct allocation {
    gstep_device *device;
    void *memory;
    size_t bytes;
    bool is_zeroed; // When it was made.
};

void pool_start(struct pool *pool);
void pool_shrink(gstep_device *device, size_t most_bytes);
// Keeps the allocation if it is large enough, and else replaces it.
gstep_status allocation_reserve(struct allocation *allocation, gstep_device *device, size_t bytes);
void allocation_free(struct allocation *allocation); // No work on it may be pending.

/* queue.c */

struct gstep_queue {
    atomic_int references; // The caller's handle, and the marks on arrays.
    gstep_device *device;
    void *native; // Null if the device does all work at once.
    bool is_wrapped;
    _Atomic uint64_t issued, finished; // Tickets.
    pthread_mutex_t mutex;             // Keeps the native queue open for a thread that came by a mark.
};

// Work on a queue that may not have ended.
struct mark {
    gstep_queue *queue;
    uint64_t ticket;
};

static inline bool is_pending(struct mark mark) { return mark.queue && mark.ticket > mark.queue->finished; }
static inline void *native_queue(const gstep_queue *queue) { return queue ? queue->native : nullptr; }
void mark_set(struct mark *mark, gstep_queue *queue, uint64_t ticket); // `queue` may be null.
// Holds the queue's later work back until the marked work has ended. With no queue, waits for that.
gstep_status mark_await(struct mark mark, gstep_queue *queue);

/* access.c: the order of work on arrays */

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_OVERWRITE };

enum user { USER_DEVICE, USER_HOST, USER_SMALL_KERNEL }; // All but the first must use array_memory().

struct use {
    gstep_array *array;
    enum access access;
    enum user user;
};

// Puts the uses in the order in which all threads lock them, each array once, and updates the count.
gstep_status uses_arrange(struct use *uses, int *count);
// Locks the arrays, and orders the queue, which may be null, after all work that conflicts. On success uses_end()
// must follow, once the work has been queued.
gstep_status uses_begin(const struct use *uses, int count, gstep_queue *queue);
gstep_status uses_end(const struct use *uses, int count, gstep_queue *queue, gstep_status status); // Passes that on.
void array_settle(gstep_array *array); // Waits for all its work and forgets it.

/* stage.c */

gstep_status stage_prepare(struct use use); // Puts the contents where the user can reach them.
void stage_release(gstep_array *array);

/* array.c */

struct gstep_array {
    atomic_int references;
    gstep_layout layout;
    size_t count;
    struct allocation storage;
    bool is_wrapped;
    bool is_exposed; // Others know its memory.
    void *stage;
    pthread_rwlock_t lock; // Held while work on it is queued, or for all of a call that waits.
    struct mark writer;

    pthread_mutex_t mutex; // Readers change the rest.
    struct mark *readers;
    int reader_count;
    atomic_bool needs_zeroing; // Most arrays are overwritten first, so that is put off.
    atomic_bool is_staged;     // The contents are in the stage, not in the storage.
    atomic_int staged_launches;
};

static inline void *array_memory(const gstep_array *array) {
    return array->is_staged ? array->stage : array->storage.memory;
}

static inline size_t array_bytes(const gstep_array *array) {
    return array->count * gstep_type_size(array->layout.type);
}
// Checks that the sizes are not negative and that their product is within reason.
gstep_status count_elements(const int64_t *shape, int rank, size_t *count);
const char *shape_text(struct arena *arena, const int64_t *shape, int rank);

/* copy.c */

gstep_status check_bools(const uint8_t *values, size_t count);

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

gstep_status kernel_obtain_code(gstep_device *device, const struct code *code, struct kernel **out);
gstep_status kernel_obtain(gstep_device *device, const char *source, struct kernel **out); // A generated one.
void kernel_release(struct kernel *kernel);
void kernels_forget(const gstep_device *device); // Those that are idle.

/* disk_cache.c */

struct cache_key {
    uint64_t high, low;
};

struct cache_key cache_key_of(const gstep_device *device, const struct code *code);
struct code generated_code(const char *source);
// From the disk if it is there and whole, else from the compiler. The binary lives in the arena.
gstep_status binary_obtain_code(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out);
gstep_status binary_obtain(gstep_device *device, const char *source, struct arena *arena, struct binary *out);
// Puts the text in a file, where a debugger can show it. Returns the path, or null if there is no cache.
const char *cache_text(struct arena *arena, struct bytes text);

// Small values that save only time. One that is not there leaves `value` as it is.
void cache_remember(struct arena *arena, struct cache_key key, const void *value, size_t bytes);
void cache_recall(struct arena *arena, struct cache_key key, void *value, size_t bytes);

/* compilation.c */

// A block, planned and compiled.
struct compilation {
    struct plan *plan;
    struct kernel *kernel; // Null if it was not loaded.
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
void evaluate_arguments(const struct plan *plan, struct evaluator *evaluator, word *arguments);
// Runs of about the same length share a plan.
static inline int length_class(int64_t steps) {
    return 64 - __builtin_clzll((uint64_t)(steps < LONG_RUN_STEPS ? steps : LONG_RUN_STEPS) | 1);
}

/* tuning.c */

// What long runs have found for one program, grid and device.
struct lesson {
    struct shape best; // To be forced; all zeros if nothing has beaten the planner's choice.
    int depth, tried;
};

struct lesson recall_lesson(const gstep_device *device, const gstep_options *options,
                            const struct plan_request *request);
struct shape learnt_shape(const struct lesson *lesson, int64_t steps); // All zeros if the run is too short for it.

/* prepared.c */

void prepared_calls_forget(const gstep_device *device);
