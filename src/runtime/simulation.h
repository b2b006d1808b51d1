// A simulation's parts.
#pragma once
#include "runtime/runtime.h"

// A record's rows so far, and the bounded buffer on the device in which new ones collect.
struct history {
    gstep_layout row; // Its shape is known from the first run on.
    size_t row_bytes;
    int64_t every, count, capacity;
    char *values;
    int64_t *steps;
    struct allocation buffer;
    int64_t buffer_rows;
    bool is_elsewhere; // Another rank keeps its rows.
};

// A compiled block with the memory that it needs besides the fields.
struct executable {
    const struct compilation *compilation; // `own`, or one that is shared with other calls.
    struct compilation own;
    struct shape forced;
    int length_class; // Of the runs that it was planned for.
    struct arena arena;
    struct allocation *allocations, workspace; // By buffer.
    struct buffer *buffers;
    word *arguments, *state;
    double seconds_per_pass;
};

struct tuning {
    struct lesson lesson;
    bool is_recalled;
    double compile_seconds, seconds_since_trial;
    double pause_at; // The time at which the stretch in progress is to end; 0 if it has none.
};

// The spare buffers of simulations that take turns on arrays which nobody else knows. Those arrays trade buffers with
// the spares, so no field is ever copied home.
struct spares {
    struct arena arena;
    LIST(struct allocation) idle;
};

// What takes over for a simulation whose fields are spread over ranks.
struct delegate {
    gstep_status (*run)(gstep_simulation *simulation, int64_t steps, gstep_report *report);
    void (*release)(gstep_simulation *simulation);
};

struct gstep_simulation {
    pthread_mutex_t mutex;
    struct arena arena;
    gstep_program *program;
    const struct module *module;
    gstep_device *device;
    gstep_options options;
    struct target target;
    struct shape forced;

    int64_t *extents;
    word *parameters, *scalars; // Scalars by variable.
    gstep_array **arrays;       // By symbol.
    LIST(struct use) uses;
    struct history *histories;
    int64_t step;
    bool is_started;
    atomic_bool is_cancelled;
    int64_t run_start;            // The step at which the run in progress began.
    struct executable executable; // Of `step:`.
    struct tuning tuning;

    const struct delegate *delegate; // Null unless it is spread.
    struct spread *spread;
    struct spares *spares; // Null unless it is a piece of one that is.
    int64_t planned_steps; // If not 0, a plan for this many serves runs of any length.
};

constexpr int64_t MOST_STEPS = (int64_t)1 << 62;

static inline struct settings simulation_settings(const gstep_simulation *simulation) {
    return (struct settings){simulation->parameters, simulation->extents, simulation->options.seed};
}
static inline struct plan_request simulation_request(const gstep_simulation *simulation, const struct loop *block,
                                                     int64_t steps) {
    return (struct plan_request){simulation->module, block, &simulation->target, simulation_settings(simulation),
                                 steps};
}

struct buffer variable_buffer(const gstep_simulation *simulation, const struct variable *variable);

/* simulation.c */

// With a delegate, fields get no arrays.
gstep_status simulation_create(gstep_program *program, gstep_device *device, const gstep_binding *bindings,
                               int binding_count, const gstep_options *options, const struct delegate *delegate,
                               gstep_simulation **out);

/* run.c */

gstep_status check_steps(const gstep_simulation *simulation, int64_t steps);
// The caller has begun the uses of its arrays.
gstep_status simulation_advance(gstep_simulation *simulation, int64_t steps, gstep_report *report);
// Reports progress. True if the run is to end.
bool should_cancel(gstep_simulation *simulation, int64_t step);
// Launches are kept short, for progress, cancelling and display watchdogs.
constexpr double LAUNCH_SECONDS = 0.05;

/* tuning.c */

gstep_status run_and_tune(gstep_simulation *simulation, struct evaluator *evaluator, int64_t steps,
                          gstep_report *report); // The compiled `step:`.

/* bindings.c */

gstep_type choose_real(const gstep_program *program, const gstep_binding *bindings, int count, gstep_type wanted);
// Finds the sizes, checks the bound arrays and creates the rest.
gstep_status bind_arrays(gstep_simulation *simulation, const gstep_binding *bindings, int count);

/* history.c */

// Finds the shape and the period of the record's rows.
gstep_status history_describe(gstep_simulation *simulation, struct evaluator *evaluator, int number);
// Makes room for more rows.
gstep_status history_reserve(struct history *history, int64_t rows);
gstep_status histories_prepare(gstep_simulation *simulation, struct evaluator *evaluator, int64_t last_step);
// The last step, up to the given one, whose rows still fit in the buffers.
int64_t histories_limit(const gstep_simulation *simulation, int64_t last_step);
gstep_status histories_drain(gstep_simulation *simulation, int64_t first_step);
void history_free(struct history *history);

/* spares.c */

bool is_traded(const gstep_simulation *simulation, const struct slot *slot);
gstep_status spares_lend(gstep_simulation *simulation, struct executable *executable);
// Leaves each field's array with the buffer that holds its value, and takes back the others.
void spares_collect(gstep_simulation *simulation, struct executable *executable);
void spares_free(struct spares *spares);

/* execute.c */

// Does nothing if the executable already suits the run.
gstep_status executable_prepare(gstep_simulation *simulation, struct executable *executable, const struct loop *block,
                                int64_t steps, struct shape forced);
gstep_status executable_run(gstep_simulation *simulation, struct executable *executable, struct evaluator *evaluator,
                            int64_t last_step, bool *stopped);
void executable_free(struct executable *executable);
