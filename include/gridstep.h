/** gridstep: compiles what one step does to whole arrays, and runs the time loop on a GPU or the CPU.
 *
 * Rules that hold for every call:
 * - Any call may come from any thread, and no object belongs to the thread that made it.
 * - A call that can fail returns a status. gstep_last_error() then has the message, and a handle that the call
 *   would have returned is NULL.
 * - The caller owns each handle that it receives, and releases it once. Objects keep alive what they need, so the
 *   order of release is free. Releasing NULL does nothing.
 * - Strings, shapes and options are read only during the call.
 * - Work is complete when the call returns.
 */
#ifndef GRIDSTEP_H
#define GRIDSTEP_H

#include <stdbool.h>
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

/** The type as programs spell it, or NULL if there is no such type. */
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

/** Opens "cpu", "cuda[:i]", "opencl[:i]" or "reference". "auto" and NULL are the first CUDA device, else "cpu". */
GSTEP_API gstep_status gstep_device_open(const char *id, gstep_device **out);
/** The id that "auto" or a bare back end name resolved to. Lives as long as the device. */
GSTEP_API const char *gstep_device_id(const gstep_device *device);
GSTEP_API void gstep_device_release(gstep_device *device);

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
/** Copies `count` elements from host memory into the array, from its element `first` on. */
GSTEP_API gstep_status gstep_array_write(gstep_array *array, size_t first, size_t count, const void *data);
/** Copies `count` elements of the array, from its element `first` on, into host memory. */
GSTEP_API gstep_status gstep_array_read(gstep_array *array, size_t first, size_t count, void *data);
GSTEP_API void gstep_array_release(gstep_array *array);

/* Programs: immutable, and independent of device and size */

typedef struct gstep_program gstep_program;

/** Parses and checks NUL-terminated UTF-8. `file_name` labels error messages and may be NULL.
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

/** The names that a caller can give or read, in order of declaration. NULL past the last. Lives as long as the
 * program. */
GSTEP_API const gstep_symbol *gstep_program_symbol(const gstep_program *program, int index);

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
} gstep_options;

/** An array that holds a field, a list of fields or a table. */
typedef struct gstep_binding {
    const char *name;
    gstep_array *array;
} gstep_binding;

/** Creates a simulation. Each run updates the bound arrays in place; fields with no binding start as zeros.
 * Simulations may share arrays. `options` may be NULL. */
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
    int64_t steps;        ///< Done by this run.
    bool stopped;         ///< Ended by `until`.
    const char *schedule; ///< Never freed.
    int depth;            ///< Steps per trip to memory.
    double compile_seconds, run_seconds;
} gstep_report;

/** Runs `init:` if it is still due, then at most `steps` steps. `report` may be NULL. */
GSTEP_API gstep_status gstep_simulation_run(gstep_simulation *simulation, int64_t steps, gstep_report *report);

/** The rows that a `record` has gathered over all runs. The first axis of `layout` counts them. */
typedef struct gstep_record {
    gstep_layout layout;
    void *values;
    int64_t *steps; ///< Each row's label.
} gstep_record;

/** Copies a record's rows. The caller frees them with gstep_record_free(). */
GSTEP_API gstep_status gstep_simulation_record(gstep_simulation *simulation, const char *name, gstep_record *out);
GSTEP_API void gstep_record_free(gstep_record *record);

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
