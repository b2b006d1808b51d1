/** gridstep: compiles what one step does to whole arrays, and runs the time loop on a GPU or the CPU.
 *
 * Rules that hold for every call:
 * - Any call may come from any thread, and no object belongs to the thread that made it.
 * - A call that can fail returns a status. gstep_last_error() then has the message, and a handle that the call
 *   would have returned is null.
 * - The caller owns each handle that it receives, and releases it once. Objects keep alive what they need, so the
 *   order of release is free. Releasing null does nothing.
 * - Strings, shapes and options are read only during the call.
 * - Work is complete when the call returns, unless the call is given a queue.
 */
#ifndef GRIDSTEP_H
#define GRIDSTEP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GSTEP_VERSION "0.1.0"
#define GSTEP_API __attribute__((visibility("default")))

enum {
    GSTEP_MAX_AXES = 3, ///< Of a grid or a table.
    GSTEP_MAX_RANK = 4  ///< Of an array: a list of fields has one more, leading axis.
};

/* Errors */

typedef enum gstep_status {
    GSTEP_OK,
    GSTEP_ERROR_SOURCE,   ///< The program is invalid, past a limit, or fails a check for these sizes and parameters.
    GSTEP_ERROR_ARGUMENT, ///< A name, shape, type or option does not fit.
    GSTEP_ERROR_MEMORY,   ///< Host or device memory ran out.
    GSTEP_ERROR_DEVICE,   ///< The device is absent, or its driver reported a failure.
    GSTEP_ERROR_COMPILER, ///< The device's compiler is missing or failed.
    GSTEP_ERROR_NONFINITE ///< `stop_at_nonfinite` found a NaN or an infinity.
} gstep_status;

/** The cause of this thread's latest failure and its remedy. Valid until the thread's next call. */
GSTEP_API const char *gstep_last_error(void);

typedef struct gstep_position {
    char file[512];
    int line, column; ///< From 1; 0 if it is not known.
} gstep_position;

/** The place in a program, an operator or a kernel that this thread's latest failure points to. */
GSTEP_API gstep_position gstep_last_error_position(void);

/* Element types */

typedef enum gstep_type {
    GSTEP_REAL, ///< The program's `real`, not yet decided. No array has this type.
    GSTEP_BOOL, ///< One byte, 0 or 1.
    GSTEP_U8,
    GSTEP_I32,
    GSTEP_U32,
    GSTEP_I64,
    GSTEP_F32,
    GSTEP_F64
} gstep_type;

/** The type as programs spell it, or null if there is no such type. */
GSTEP_API const char *gstep_type_name(gstep_type type);
/** Bytes per element; 0 for GSTEP_REAL. */
GSTEP_API size_t gstep_type_size(gstep_type type);

/* Devices */

typedef struct gstep_device gstep_device;

typedef struct gstep_device_info {
    char id[32];      ///< What gstep_device_open() takes, such as "cuda:0".
    char name[128];   ///< The hardware.
    char driver[512]; ///< The driver library that was loaded, or the CPU's compiler.
    char reason[512]; ///< Why it is unavailable; empty if it is available.
    uint64_t free_bytes, total_bytes;
} gstep_device_info;

/** Describes every device, and every back end that has none. Fills at most `capacity` entries and returns how many
 * there are. This loads each back end's driver. */
GSTEP_API int gstep_device_list(gstep_device_info *infos, int capacity);

/** Opens "cpu", "cuda[:i]", "opencl[:i]" or "reference". "auto" and null are the first CUDA device, else "cpu". */
GSTEP_API gstep_status gstep_device_open(const char *id, gstep_device **out);
/** The id that "auto" or a bare back end name resolved to. Lives as long as the device. */
GSTEP_API const char *gstep_device_id(const gstep_device *device);
GSTEP_API void gstep_device_release(gstep_device *device);

/** Names a libnvrtc.so to try after GRIDSTEP_NVRTC and before the toolkit's, such as one in a Python environment. Only
 * the first suggestion counts, and only until NVRTC is first needed. */
GSTEP_API gstep_status gstep_suggest_nvrtc(const char *path);

/** Bounds the memory that released arrays leave in the device's pool for reuse, and frees what is over. The bound is
 * 256 MiB at first. */
GSTEP_API gstep_status gstep_device_limit_pool(gstep_device *device, size_t bytes);
/** Frees all pooled memory, and all kernels that nothing is using. */
GSTEP_API gstep_status gstep_device_trim(gstep_device *device);

/** What is alive in this process. */
typedef struct gstep_usage {
    int64_t arrays, programs, operators, simulations, queues, events, kernels;
    int64_t compilations; ///< Kernels compiled or read from the disk cache so far.
    int64_t used_bytes, pooled_bytes, pinned_bytes;
    int64_t user_kernels; ///< Handles from gstep_kernel_create(); `kernels` counts all loaded code.
} gstep_usage;

GSTEP_API gstep_usage gstep_get_usage(void);

/* Queues and events. gridstep orders the work on each array by itself, across threads and queues. */

typedef struct gstep_queue gstep_queue;
typedef struct gstep_event gstep_event;

/** Work that is given a queue runs in order, and the call may return before it is done. */
GSTEP_API gstep_status gstep_queue_create(gstep_device *device, gstep_queue **out);
/** Waits for all that has been queued. */
GSTEP_API gstep_status gstep_queue_finish(gstep_queue *queue);
/** Finishes the queue first. */
GSTEP_API void gstep_queue_release(gstep_queue *queue);

/** An event happens when all that has been queued so far is done. */
GSTEP_API gstep_status gstep_event_record(gstep_queue *queue, gstep_event **out);
/** Holds back the queue's later work until the event; with no queue, waits for it. */
GSTEP_API gstep_status gstep_event_wait(gstep_event *event, gstep_queue *queue);
GSTEP_API void gstep_event_release(gstep_event *event);

/* Arrays: dense, row-major, on one device */

typedef struct gstep_array gstep_array;

typedef struct gstep_layout {
    gstep_type type;
    int rank;
    int64_t shape[GSTEP_MAX_RANK];
} gstep_layout;

/** Creates an array of zeros. */
GSTEP_API gstep_status gstep_array_create(gstep_device *device, const gstep_layout *layout, gstep_array **out);
GSTEP_API gstep_layout gstep_array_layout(const gstep_array *array);
/** Lives as long as the array. */
GSTEP_API gstep_device *gstep_array_device(const gstep_array *array);
/** Copies `count` elements from host memory into the array, from its element `first` on. */
GSTEP_API gstep_status gstep_array_write(gstep_array *array, size_t first, size_t count, const void *data);
/** Copies `count` elements of the array, from its element `first` on, into host memory. */
GSTEP_API gstep_status gstep_array_read(gstep_array *array, size_t first, size_t count, void *data);
/** The same on a queue. The host memory must be left alone until the queue has done the copy; if it is pinned, the copy
 * overlaps with other work. */
GSTEP_API gstep_status gstep_queue_write(gstep_queue *queue, gstep_array *array, size_t first, size_t count,
                                         const void *data);
GSTEP_API gstep_status gstep_queue_read(gstep_queue *queue, gstep_array *array, size_t first, size_t count, void *data);
/** Copies between arrays of one type and length, on any two devices. `queue` may be null. */
GSTEP_API gstep_status gstep_array_copy(gstep_array *to, gstep_array *from, gstep_queue *queue);
/** Waits for queued work on the array, if this is its last handle. */
GSTEP_API void gstep_array_release(gstep_array *array);

/** Allocates zeroed host memory: pinned for the device, or ordinary if `device` is null or has no use for that. */
GSTEP_API gstep_status gstep_host_allocate(gstep_device *device, size_t bytes, void **out);
GSTEP_API void gstep_host_free(void *memory);

/** One end of a copy. Use gstep_copy() or gridstep::copy(), which check the types as they compile. */
typedef struct gstep_side_ {
    void *host;
    gstep_array *array;
    size_t count;
    gstep_type type;
} gstep_side_;

GSTEP_API gstep_status gstep_copy_sides_(gstep_queue *queue, gstep_side_ to, gstep_side_ from);

/* Other libraries' objects
 *
 *            | context    | queue            | memory
 *     cuda   | CUcontext  | CUstream         | a device pointer
 *     opencl | cl_context | cl_command_queue | cl_mem
 *     cpu    |            |                  | a host pointer
 *
 * What is wrapped stays the caller's, and must outlive the handle and all that is made from it. gridstep cannot see
 * others' work: put it on the same queue, or finish it first. */

/** `backend` is "cuda" or "opencl". An OpenCL context's first device is used. */
GSTEP_API gstep_status gstep_device_wrap(const char *backend, void *context, gstep_device **out);
/** Opens the CUDA device that a device pointer belongs to. */
GSTEP_API gstep_status gstep_device_open_for_memory(const void *memory, gstep_device **out);
/** The queue must belong to the device's context, and run in order. For CUDA, null is the default stream. */
GSTEP_API gstep_status gstep_queue_wrap(gstep_device *device, void *native, gstep_queue **out);
/** The memory must belong to the device's context, hold the layout, and start on a multiple of 16 bytes on a GPU. */
GSTEP_API gstep_status gstep_array_wrap(gstep_device *device, void *memory, const gstep_layout *layout,
                                        gstep_array **out);

GSTEP_API void *gstep_device_native(const gstep_device *device);
GSTEP_API void *gstep_queue_native(const gstep_queue *queue);
/** Hands out the memory, for work on `queue` that may read and write it; gridstep's earlier work on it comes first.
 * With no queue, that work is finished on return. The memory lasts as long as the array. */
GSTEP_API gstep_status gstep_array_native(gstep_array *array, gstep_queue *queue, void **memory);

/* Programs: immutable, and independent of device and size */

typedef struct gstep_program gstep_program;

/** Parses and checks NUL-terminated UTF-8. `file_name` labels error messages and may be null.
 *
 * @retval GSTEP_ERROR_SOURCE  The message gives the line, the column and a remedy.
 */
GSTEP_API gstep_status gstep_program_parse(const char *source, const char *file_name, gstep_program **out);
GSTEP_API void gstep_program_release(gstep_program *program);

typedef enum gstep_symbol_kind {
    GSTEP_FIELD,
    GSTEP_TABLE,
    GSTEP_PARAMETER,
    GSTEP_SCALAR,
    GSTEP_RECORD
} gstep_symbol_kind;

typedef struct gstep_symbol {
    const char *name;
    gstep_symbol_kind kind;
    gstep_type type; ///< As declared, so possibly GSTEP_REAL. For a record, see gstep_simulation_record().
    int axes;        ///< Of a field or table.
    int items;       ///< The length of a list of fields; 0 if it is no list.
} gstep_symbol;

/** The names that a caller can give or read, in order of declaration. Null past the last. Lives as long as the
 * program. */
GSTEP_API const gstep_symbol *gstep_program_symbol(const gstep_program *program, int index);

/** Whether `init:` or `step:` assigns to the field. A simulation never writes to the array of any other name. */
GSTEP_API bool gstep_program_writes(const gstep_program *program, const char *name);
/** Whether `init:` replaces all of the field or scalar without reading it, so that a caller's values have no effect. */
GSTEP_API bool gstep_program_discards(const gstep_program *program, const char *name);

/* Simulations: a program, its state and a device */

typedef struct gstep_simulation gstep_simulation;

/** All zeros are the defaults. */
typedef struct gstep_options {
    int axes; ///< How many sizes `shape` holds; 0 takes them from the bound arrays.
    int64_t shape[GSTEP_MAX_AXES];
    gstep_type real;        ///< GSTEP_F32 or GSTEP_F64; GSTEP_REAL follows the bound arrays, else f32.
    const char *schedule;   ///< Forces a schedule; it is an error if that one declines the program.
    int threads;            ///< The most CPU threads to use.
    uint64_t seed;          ///< Of uniform() and normal().
    bool strict;            ///< Never fuse a multiply with an add.
    bool flush;             ///< Treat subnormals as zero; only on "cpu".
    bool stop_at_nonfinite; ///< Fail at the first NaN or infinity; only on "reference".
    /** Called on the running thread about every 50 ms of a long run; returning false cancels it. It must not use the
     * simulation or its arrays. */
    bool (*progress)(void *context, int64_t steps_done);
    void *progress_context;
} gstep_options;

/** An array that holds a field, a list of fields or a table. */
typedef struct gstep_binding {
    const char *name;
    gstep_array *array;
} gstep_binding;

/** Creates a simulation. Each run updates the bound arrays in place; fields with no binding start as zeros.
 * Simulations may share arrays. `options` may be null. */
GSTEP_API gstep_status gstep_simulation_create(gstep_program *program, gstep_device *device,
                                               const gstep_binding *bindings, int binding_count,
                                               const gstep_options *options, gstep_simulation **out);
GSTEP_API void gstep_simulation_release(gstep_simulation *simulation);

/** Sets a parameter or a scalar, with no recompilation. An integer one refuses a fraction. */
GSTEP_API gstep_status gstep_simulation_set(gstep_simulation *simulation, const char *name, double value);
GSTEP_API gstep_status gstep_simulation_set_integer(gstep_simulation *simulation, const char *name, int64_t value);
/** Reads a parameter, a scalar or "step". The integer form refuses a float. */
GSTEP_API gstep_status gstep_simulation_get(gstep_simulation *simulation, const char *name, double *value);
GSTEP_API gstep_status gstep_simulation_get_integer(gstep_simulation *simulation, const char *name, int64_t *value);
/** Returns a new handle to the array of a field or table. */
GSTEP_API gstep_status gstep_simulation_array(gstep_simulation *simulation, const char *name, gstep_array **out);

/** Declares that the fields and scalars hold a state saved after `step` steps, so that `init:` does not run. */
GSTEP_API gstep_status gstep_simulation_resume(gstep_simulation *simulation, int64_t step);

typedef struct gstep_report {
    int64_t steps; ///< Done by this run.
    bool stopped;  ///< Ended by `until`.
    bool cancelled;
    const char *schedule; ///< Never freed.
    int depth;            ///< Steps per trip to memory.
    double compile_seconds, run_seconds;
} gstep_report;

/** Runs `init:` if it is still due, then at most `steps` steps. `report` may be null. */
GSTEP_API gstep_status gstep_simulation_run(gstep_simulation *simulation, int64_t steps, gstep_report *report);

/** Ends the run in progress, or else the next one, after a whole step. A later run goes on from there. Never blocks,
 * and is safe in a signal handler. */
GSTEP_API void gstep_simulation_cancel(gstep_simulation *simulation);

/** The rows that a `record` has gathered over all runs. The first axis of `layout` counts them. */
typedef struct gstep_record {
    gstep_layout layout;
    void *values;
    int64_t *steps; ///< Each row's label.
} gstep_record;

/** Copies a record's rows. The caller frees them with gstep_record_free(). */
GSTEP_API gstep_status gstep_simulation_record(gstep_simulation *simulation, const char *name, gstep_record *out);
GSTEP_API void gstep_record_free(gstep_record *record);

/* Operators: immutable functions of arrays, composed at run time and run as one kernel */

typedef struct gstep_operator gstep_operator;

/** A value for a name in an operator's text. Make one with the functions below. */
typedef struct gstep_argument {
    const char *name;
    gstep_type type; ///< GSTEP_F64 or GSTEP_I64 for a number; GSTEP_REAL for an array.
    double real;
    int64_t integer;
    gstep_array *array;
} gstep_argument;

static inline gstep_argument gstep_real_argument(const char *name, double value) {
    gstep_argument argument = {name, GSTEP_F64, value, 0, nullptr};
    return argument;
}
static inline gstep_argument gstep_integer_argument(const char *name, int64_t value) {
    gstep_argument argument = {name, GSTEP_I64, 0, value, nullptr};
    return argument;
}
static inline gstep_argument gstep_array_argument(const char *name, gstep_array *array) {
    gstep_argument argument = {name, GSTEP_REAL, 0, 0, array};
    return argument;
}

/** Makes an operator from a short form, such as "(x + a)**2" or "u = u + 0.2*(u[-1] + u[1] - 2*u)".
 *
 * `boundary` is a rule such as "periodic", or null. `parameters` give numbers their default values; an entry for an
 * array, with null for it, only says that the name is not the input. Of the other names, the operator's input is the
 * one that is assigned, else `x`, else the first. */
GSTEP_API gstep_status gstep_operator_parse(const char *text, const char *boundary, const gstep_argument *parameters,
                                            int parameter_count, gstep_operator **out);
/** x + amount, and x**exponent. */
GSTEP_API gstep_status gstep_operator_offset(double amount, gstep_operator **out);
GSTEP_API gstep_status gstep_operator_power(int exponent, gstep_operator **out);
/** second(first(x)), factor*op(x), a(x) + b(x) and a(x)*b(x). */
GSTEP_API gstep_status gstep_operator_compose(gstep_operator *first, gstep_operator *second, gstep_operator **out);
GSTEP_API gstep_status gstep_operator_scale(gstep_operator *op, double factor, gstep_operator **out);
GSTEP_API gstep_status gstep_operator_add(gstep_operator *a, gstep_operator *b, gstep_operator **out);
GSTEP_API gstep_status gstep_operator_multiply(gstep_operator *a, gstep_operator *b, gstep_operator **out);
/** The names in the text of its first link, starting with its input. Null past the last. */
GSTEP_API const char *gstep_operator_name(const gstep_operator *op, int index);
GSTEP_API void gstep_operator_release(gstep_operator *op);

/** What travels with one use of an operator. Null, or all zeros, gives the defaults. */
typedef struct gstep_call {
    const gstep_argument *arguments; ///< Further arrays, and numbers, for every link that has the name.
    int argument_count;
    gstep_queue *queue;           ///< A call that needs several passes over the arrays still waits for them.
    const gstep_options *options; ///< Its shape is not used.
    gstep_report *report;         ///< Filled in, if it is given.
} gstep_call;

/** Sets `output` to op(input), converting as an assignment does. It may be the input or any argument. */
GSTEP_API gstep_status gstep_apply(gstep_operator *op, gstep_array *input, gstep_array *output, const gstep_call *call);
/** Returns op(input) as a new array of the result's type; one with no axes if the result is a number. */
GSTEP_API gstep_status gstep_apply_new(gstep_operator *op, gstep_array *input, const gstep_call *call,
                                       gstep_array **out);
/** The layout that gstep_apply_new() would give, for a caller that allocates results itself. */
GSTEP_API gstep_status gstep_apply_layout(gstep_operator *op, gstep_array *input, const gstep_call *call,
                                          gstep_layout *out);
/** Applies it in place `steps` times, blocked in time. */
GSTEP_API gstep_status gstep_iterate(gstep_operator *op, gstep_array *array, int64_t steps, const gstep_call *call);
/** For an operator that ends in a number, such as "sum(x*y)". The integer form refuses a float. */
GSTEP_API gstep_status gstep_reduce(gstep_operator *op, gstep_array *input, const gstep_call *call, double *result);
GSTEP_API gstep_status gstep_reduce_integer(gstep_operator *op, gstep_array *input, const gstep_call *call,
                                            int64_t *result);

/* Kernels: the caller's own device code, compiled for one device. They are immutable. */

typedef struct gstep_kernel gstep_kernel;

typedef enum gstep_language {
    GSTEP_PORTABLE,    ///< C with grid_for, grid_sync() and the rest, for cpu, cuda and opencl.
    GSTEP_CUDA,        ///< CUDA C++.
    GSTEP_CUDA_BINARY, ///< PTX, a cubin or a fat binary.
    GSTEP_OPENCL       ///< OpenCL C.
} gstep_language;

/** After the first two, all zeros are the defaults. */
typedef struct gstep_source {
    const char *code; ///< Null reads the file `file_name`.
    const char *name; ///< The kernel's. In CUDA C++ it may be such as "space::scale<float>".
    gstep_language language;
    size_t size;                ///< Of the code in bytes; 0 if it is NUL-terminated text.
    const char *file_name;      ///< Where errors and debuggers say that the code is,
    int first_line;             ///< and the line there on which it starts.
    const char *const *options; ///< For the compiler of CUDA C++ or OpenCL C, such as "-DWIDTH=4".
    int option_count;
    int threads; ///< The most CPU threads to use. Results do not depend on it.
    bool debug;  ///< On the CPU, debug information, no optimisation and one thread. On CUDA, line numbers.
} gstep_source;

/** @retval GSTEP_ERROR_SOURCE  The code is invalid or has no such kernel; the message gives the file and line. */
GSTEP_API gstep_status gstep_kernel_create(gstep_device *device, const gstep_source *source, gstep_kernel **out);
/** Only compiles. `target` is a device's id, or a CUDA architecture such as "sm_90", which needs no GPU. */
GSTEP_API gstep_status gstep_kernel_check(const char *target, const gstep_source *source);
GSTEP_API void gstep_kernel_release(gstep_kernel *kernel);

typedef enum gstep_kind {
    GSTEP_KIND_UNKNOWN, ///< A parameter of a binary, which takes any value of its size.
    GSTEP_KIND_ARRAY,
    GSTEP_KIND_INTEGER,
    GSTEP_KIND_REAL,
    GSTEP_KIND_BYTES, ///< A struct or a vector, passed by value.
    GSTEP_KIND_LOCAL  ///< An OpenCL `__local` pointer.
} gstep_kind;

typedef struct gstep_parameter {
    const char *name; ///< Empty if the code does not tell.
    gstep_kind kind;
    gstep_type type;         ///< Of the number, or that an array must have; GSTEP_REAL if there is no such type.
    size_t size;             ///< In bytes.
    int64_t lowest, highest; ///< Of an integer.
    bool is_const;           ///< The kernel only reads the array, so other readers need not wait.
} gstep_parameter;

/** In order of declaration. Null past the last. Lives as long as the kernel. */
GSTEP_API const gstep_parameter *gstep_kernel_parameter(const gstep_kernel *kernel, int index);
GSTEP_API gstep_language gstep_kernel_language(const gstep_kernel *kernel);

/** A value for a kernel's parameter. Make one with the functions below. A number is converted to the parameter's type
 * if it fits, but a real never to an integer. */
typedef struct gstep_value {
    gstep_kind kind;
    double real;
    int64_t integer;
    gstep_array *array;
    const void *bytes; ///< At any alignment.
    size_t size;
} gstep_value;

static inline gstep_value gstep_real_value(double real) {
    gstep_value value = {GSTEP_KIND_REAL, real, 0, nullptr, nullptr, 0};
    return value;
}
static inline gstep_value gstep_integer_value(int64_t integer) {
    gstep_value value = {GSTEP_KIND_INTEGER, 0, integer, nullptr, nullptr, 0};
    return value;
}
static inline gstep_value gstep_array_value(gstep_array *array) {
    gstep_value value = {GSTEP_KIND_ARRAY, 0, 0, array, nullptr, 0};
    return value;
}
static inline gstep_value gstep_bytes_value(const void *bytes, size_t size) {
    gstep_value value = {GSTEP_KIND_BYTES, 0, 0, nullptr, bytes, size};
    return value;
}
static inline gstep_value gstep_local_value(size_t size) {
    gstep_value value = {GSTEP_KIND_LOCAL, 0, 0, nullptr, nullptr, size};
    return value;
}

/** Runs a portable kernel. `work` is the length of its longest grid_for, and decides only how many workers start.
 * `queue` may be null. A kernel that syncs has finished on return even with one.
 *
 * @retval GSTEP_ERROR_SOURCE  Some workers left the kernel while others waited at a sync. Its arrays are partly
 *                             written, and the device still works.
 */
GSTEP_API gstep_status gstep_kernel_run(gstep_kernel *kernel, int64_t work, const gstep_value *values, int value_count,
                                        gstep_queue *queue);

/** Sizes are x, y and z. A y or z of 0 counts as 1. */
typedef struct gstep_grid {
    int64_t blocks[3];   ///< Work-groups, in OpenCL. With an x of 0, nothing runs.
    int64_t threads[3];  ///< Of each block.
    size_t shared_bytes; ///< CUDA's dynamic shared memory. OpenCL takes gstep_local_value() instead.
    bool cooperative;    ///< All blocks are resident at once, or the launch is refused.
} gstep_grid;

/** Launches a kernel in any other language. `queue` may be null. */
GSTEP_API gstep_status gstep_kernel_launch(gstep_kernel *kernel, const gstep_grid *grid, const gstep_value *values,
                                           int value_count, gstep_queue *queue);
/** The most blocks of a cooperative launch with the grid's threads and shared memory. For OpenCL that is 1. */
GSTEP_API gstep_status gstep_kernel_resident_blocks(gstep_kernel *kernel, const gstep_grid *grid, int64_t *blocks);

/* Plans */

typedef struct gstep_explanation {
    const char *schedule; ///< Never freed.
    int depth;
    int64_t tiles;   ///< That the blocked pass cuts the grid into.
    int spill_bytes; ///< Registers that the CUDA compiler moved to memory; -1 without that compiler.
    char *plan;      ///< For people to read.
    char *source;    ///< The generated code.
} gstep_explanation;

/** Plans a run of `steps` steps on a grid of `options->shape`, and allocates none of it. `target` is a device's id, or
 * a CUDA architecture such as "sm_90", which needs no GPU. The caller frees `out` with gstep_explanation_free(). */
GSTEP_API gstep_status gstep_explain(gstep_program *program, const char *target, const gstep_options *options,
                                     int64_t steps, gstep_explanation *out);
GSTEP_API void gstep_explanation_free(gstep_explanation *explanation);

#ifdef __cplusplus
}
#endif
#endif
