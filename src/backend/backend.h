// A back end is a table of what its driver can do. Planning, caching and argument checks are written once, above it.
#pragma once
#include "plan/plan.h"
#include "support/os.h"
#include "user/parameter.h"

#include <pthread.h>

// Memory that a back end allocated, from a byte on.
struct buffer {
    void *memory;
    size_t offset;
};

enum origin { ORIGIN_GENERATED, ORIGIN_PORTABLE, ORIGIN_NATIVE, ORIGIN_BINARY };

// What to compile and load. All but the text is for users' kernels.
struct code {
    struct bytes text; // NUL-terminated.
    enum origin origin;
    const char *name, *file_name; // Of a native kernel.
    const char *const *options;
    int option_count;
    bool syncs, debug;
    bool reads_files; // So the text does not decide the result, and nothing may be kept on disk.
};

struct binary {
    struct bytes code;
    int spill_bytes;  // -1 if the compiler does not say.
    const char *path; // A file that starts with the code; null if there is none.
};

// One stretch of a run. The state is whole on the host before and after each call of `advance`.
struct launch {
    const struct plan *plan;
    void *kernel;
    word *arguments, *state;
    const struct buffer *buffers;
    void *workspace; // Of workspace_bytes().
    int number;      // How many calls came before.
    bool flush;
};

// One launch of a user's kernel.
struct user_launch {
    const struct code *code;
    void *kernel;
    const gstep_parameter *parameters;
    int count;
    void **values;       // The address of each, with room for two more. An array's value is its memory handle.
    const size_t *sizes; // Of each value.
    gstep_grid grid;     // Of a native kernel. No size is 0.
    int64_t work;        // Of a portable one, and at least 1.
    int threads;         // The most on the CPU.
    void *workspace;     // Of SYNC_WORKSPACE_BYTES, if it syncs on a GPU.
    int *missed_sync;    // Set if workers left while others waited. It is 0 at first.
};

// Memory that arrays have given back, kept for the next.
struct pool {
    pthread_mutex_t mutex;
    struct pooled *by_size[64];
    size_t bytes, limit;
    void *idle_stages;
    bool has_stages;
};

// A device that gridstep opened lasts as long as the process; one that wraps a context, as long as it is used.
struct gstep_device {
    const struct backend *backend;
    gstep_device_info info;
    struct target target;
    char compiler[1024]; // All that decides, with the source, what code is made.
    int architecture;    // Of a CUDA device: 90 for sm_90.
    const char *macros;  // What portable kernels must know of it; may be null.
    int process;         // The one that opened it.
    void *context, *driver;
    bool is_wrapped;
    _Atomic int references;
    struct pool pool;
};

// `queue` is the driver's own. Where it is null, the work is done when the call returns.
struct backend {
    const char *name;
    bool is_numbered;
    bool has_addresses;                // Its memory handles are addresses, which can overlap.
    gstep_status (*count)(int *count); // Loads the driver. Fails with the reason if there is no device.
    gstep_status (*open)(int index, gstep_device *device); // The index is not used if the device wraps a context.
    void (*close)(gstep_device *device);                   // Null if there are no contexts to wrap.
    gstep_status (*measure_memory)(gstep_device *device, uint64_t *free_bytes, uint64_t *total_bytes);

    gstep_status (*allocate)(gstep_device *device, size_t bytes, void **memory, bool *is_zeroed);
    void (*release)(gstep_device *device, void *memory, size_t bytes);
    gstep_status (*check_memory)(gstep_device *device, void *memory, size_t bytes); // That a caller wants wrapped.
    gstep_status (*zero)(gstep_device *device, void *memory, size_t bytes);
    gstep_status (*write)(gstep_device *device, void *queue, struct buffer to, const void *from, size_t bytes);
    gstep_status (*read)(gstep_device *device, void *queue, void *to, struct buffer from, size_t bytes);
    gstep_status (*copy)(gstep_device *device, void *queue, struct buffer to, struct buffer from, size_t bytes);
    gstep_status (*allocate_pinned)(gstep_device *device, size_t bytes, void **memory); // Null if there is none.
    void (*release_pinned)(gstep_device *device, void *memory);
    // That the device still works, with no call to the driver. Null unless kernels can reach pinned memory.
    gstep_status (*check_staging)(gstep_device *device);

    // All null if work is always done when a call returns. `open_queue` adopts a wrapped one, or else makes one.
    gstep_status (*open_queue)(gstep_device *device, bool is_wrapped, void **queue);
    void (*close_queue)(gstep_device *device, void *queue); // Of one that it made.
    gstep_status (*finish)(gstep_device *device, void *queue);
    gstep_status (*record_event)(gstep_device *device, void *queue, void **event);
    gstep_status (*await_event)(gstep_device *device, void *queue, void *event);
    void (*release_event)(gstep_device *device, void *event);

    // Null if the driver compiles, and caches, as it loads the source.
    gstep_status (*compile)(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out);
    // Null for the reference device, which has no kernels.
    gstep_status (*load)(gstep_device *device, const struct code *code, const struct binary *binary, void **kernel);
    void (*unload)(gstep_device *device, void *kernel);
    gstep_status (*advance)(gstep_device *device, const struct launch *launch, int passes); // At most that many.
    gstep_status (*run_direct)(gstep_device *device, void *queue, const struct launch *launch);

    // Users' kernels. One that syncs has finished on return. The last two are null if there is no native language.
    gstep_status (*run_user)(gstep_device *device, void *queue, const struct user_launch *launch);
    // Fills in up to MOST_KERNEL_PARAMETERS, and counts all.
    gstep_status (*list_parameters)(gstep_device *device, const struct code *code, void *kernel, struct arena *arena,
                                    gstep_parameter *parameters, int *count);
    // Refuses blocks that the kernel cannot have, and says how many are sure to be resident at once.
    gstep_status (*count_resident)(gstep_device *device, const struct code *code, void *kernel, const gstep_grid *grid,
                                   int64_t *blocks);
};

extern const struct backend cpu_backend, cuda_backend, opencl_backend, reference_backend;

// Describes a typical GPU of an architecture, for planning and compiling without one.
gstep_status cuda_imagine(int architecture, gstep_device *device);

/* backend.c */

size_t workspace_bytes(const struct plan *plan);
// The start of a GPU's workspace for a launch's first call: the barrier's counters, the state twice, the arguments.
word *pack_control(const struct launch *launch); // The caller frees it. Null if memory ran out.
size_t state_offset_after(const struct launch *launch, int launches);
void address_buffers(
    const struct launch *launch); // Puts their addresses, or for OpenCL their offsets, in the arguments.
gstep_status require_same_process(const gstep_device *device);
gstep_status fail_allocation(gstep_device *device, size_t bytes);
gstep_status fail_user_code(const char *log); // That a compiler has refused.
// The limits are for each axis, and for all of a block.
gstep_status check_block(const struct code *code, const gstep_grid *grid, const int64_t *limits, int64_t most_threads);

// A driver is loaded once, and why that failed is kept for every later caller.
struct loading {
    pthread_once_t once;
    gstep_status status;
    int process;
    char reason[512];
};
gstep_status load_once(struct loading *loading, void (*load)(void));
void note_loading(struct loading *loading, gstep_status status); // For `load` to call.

struct import {
    const char *name;
    size_t offset; // Of its pointer in a table.
};
gstep_status load_functions(void *library, const struct import *imports, int count, void *table);

// Each call borrows a stream or command queue, so that independent callers run side by side.
struct queues {
    pthread_mutex_t mutex;
    void *idle[512];
    int count;
};
void *take_queue(struct queues *queues);             // Null if the caller must create one.
bool keep_queue(struct queues *queues, void *queue); // False if the caller must destroy it.
