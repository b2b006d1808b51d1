// A plan: one block of a program as passes over the grid, for one device and one class of sizes.
//
// Between passes the whole grid waits, and a little control code works out the values that are equal in every cell
// and which pass is next. A pass reads and writes *slots*; renaming a field just moves buffers between slots.
#pragma once
#include "plan/chain.h"
#include "plan/target.h"

#include "kernels/layout.inc"

/* Blocking in time */

enum schedule {
    SCHEDULE_AUTO,
    SCHEDULE_PLAIN,
    SCHEDULE_TILES,
    SCHEDULE_STREAM,
    SCHEDULE_RESIDENT,
    SCHEDULE_WAVEFRONT,
    SCHEDULE_PIPELINE,
    SCHEDULE_POINTWISE,
    SCHEDULES
};
const char *schedule_name(enum schedule schedule);

// How a schedule cuts up the work. What `patch` and `team` mean is in the schedule's file.
struct shape {
    enum schedule schedule;
    int depth, patch[AXES], team[AXES];
    int is_advice; // If the schedule declines it, the planner chooses. An int, so that the struct has no padding.
};

// Reads "NAME[:depth=D,patch=AxB,team=AxB]". What is left out is 0: the planner's choice.
gstep_status shape_parse(const char *text, int rank, struct shape *out);

struct tiling {
    int64_t count, origin, stride, extent, halo;
};

// Cells that a thread needs from its neighbours on one side, before a level.
struct exchange {
    int level, value, axis, side;
    int round;                  // The first, unless it carries corners that an earlier axis must bring.
    int age, oldest;            // When streaming: the row of the value's window, and the last that needs the cells.
    int first[AXES], end[AXES]; // From the patch's first cell.
    const struct node *guard;   // If it is given, only the cells at which this OP_AT holds need them.
    bool by_shuffle;
    bool is_early; // All steps in flight send it before one barrier, as the row comes in.
    int group;     // Cells that are moved together.
    int area;      // If not by shuffle: where it lies in shared memory, in bytes per thread.
};

// A value's rows in the wavefront's scratch. Row z of step k lies at (z - k*skew) % rows, in copy k % copies.
struct ring {
    int rows, skew, copies;
    struct reach reads;   // A slab has that many spare rows and vectors around it.
    int pitch, slab_rows; // Vectors per row, and rows per z.
    int64_t offset;
};

struct blocking {
    struct shape shape;
    struct chain *chain;
    struct tiling tilings[AXES];
    double seconds; // Per step, estimated.
    int unroll;     // Rows, vectors or steps in each turn of the innermost loop.
    int64_t scratch_bytes;

    int threads, team_size, blocks_per_processor, grain; // On a GPU. Loads move `grain` cells at a time.
    int edge_columns; // The columns of a patch, modulo 16, that a test along x can ever single out, as bits.
    int round_bytes, early_bytes, staged_bytes; // Of shared memory per thread: for a round, a step, and a store.
    LIST(struct exchange) exchanges;
    bool may_rest; // Cells skip the rest of a pass once they stop changing.

    bool renews_halos;          // When resident: its steps use up halos, so it starts by renewing them.
    int parked, parking_offset; // How many fields are in shared memory, and where they start.

    int jam, pad; // On a CPU: rows per turn; spare vectors around the pipeline's row.
    bool prefetches;
    struct ring *rings;         // By value.
    int64_t coordinates_offset; // In the scratch. The rows for transposing follow.
};

// A tile and its twins count as one.
int64_t strip_count(const struct blocking *blocking); // Those across the first axis.
int64_t tile_count(const struct blocking *blocking);

/* Passes */

struct slot {
    gstep_type type;
    int shape;                      // SHAPE_...
    int variable;                   // Whose value it holds between segments; -1 for scratch.
    const struct variable *callers; // If it is given, the slot starts and ends with the caller's array for that.

    bool is_resident;
    int parked_at; // The words per cell that lie before it in shared memory; -1 if it is in registers.
    int mailbox;   // The first of the two slots that its halos pass through; 0 if it needs none.
};

enum output_kind { OUTPUT_STORE, OUTPUT_REDUCE, OUTPUT_RECORD };

struct output {
    enum output_kind kind;
    const struct node *node;  // What is stored, reduced to, or recorded.
    const struct node *value; // Its value in a cell, with shifts moved down to the stored arrays.
    const struct event *record;
};

struct input {
    const struct node *node;
    bool elsewhere; // It is read at other cells than the one being written.
};

enum pass_kind {
    PASS_CELLS,    // Every cell of the grid, each on its own.
    PASS_PADDED,   // Likewise, with a margin: temporaries that are too dear to work out again for each shift.
    PASS_ALONG,    // One reduction along some axes.
    PASS_PROBE,    // No work: the control code has read cells, and nothing may overwrite them until all blocks have.
    PASS_BLOCKED,  // Several steps, or the stages of one.
    PASS_COPY_IN,  // To aligned rows,
    PASS_COPY_OUT, // back from them,
    PASS_GHOSTS    // and into the gaps between them.
};

struct move {
    int to, from;
};

struct pass {
    enum pass_kind kind;
    int number;
    struct route *route;
    node_list latches; // Values that the control code works out and keeps in the state before this pass.
    int first_word;    // Of those. State words before it are set by then.
    LIST(struct input) inputs;
    LIST(struct output) outputs;
    struct walk body;   // Of a pass over cells. Its leaves are reads and values that are equal in every cell.
    struct reach reach; // Of its reads.
    struct blocking *blocking;
    const struct blocking *tiled; // The tiles that it walks; of a plain pass, only to give its sums their order.
    LIST(struct move) copies;     // Between slots.
    struct pass *ghosts;          // Runs just before this one, if it is given.

    int64_t tasks;
    int workers;
    int argument;   // Its first: see PASS_TASKS.
    double seconds; // Estimated.
};

static inline bool pass_copies(const struct pass *pass) { return pass->kind >= PASS_COPY_IN; }

typedef LIST(struct pass *) pass_list;

// One way to run a segment.
struct route {
    const struct segment *segment;
    event_list events;
    double runs;     // In a step, on average.
    int64_t stretch; // Runs in a row.
    pass_list passes;
    bool takes_many_steps; // In its one pass.
    struct map slots;      // Where each stored node is.
    struct map words; // Where each latched or reduced node is, and each recorded region's row, or -1 if it is not due.
    int end_word;
    LIST(struct move) moves; // Puts each variable's buffer back in its slot.
};

// Records and `until`s that need the grid are left out of the quiet route, unless they are due every time.
struct segment_plan {
    struct route *quiet, *due; // `due` is null if nothing was left out.
    event_list rare;
    int counter_word; // Of the loop that this segment starts.
};

struct argument {
    const struct node *setting; // If null, `value` holds.
    int64_t value;
};

constexpr int LONG_RUN_STEPS = 4096; // All runs of at least this length share a plan.

struct plan_request {
    const struct module *module;
    const struct loop *block;
    const struct target *target;
    struct settings settings;
    int64_t steps;
    struct shape forced;
    bool is_single_step; // No run of it will have more, so it may need no control code.
    bool is_frugal;      // Memory is short, so it may have no arrays that only make it faster.
    int spill_retries;   // Each lowers the number of registers that schedules count on.
};

struct plan {
    struct arena arena;
    struct graph graph;
    const struct module *module;
    const struct loop *block;
    struct target target;
    int64_t sizes[AXES], cells;
    bool aligns_rows;
    int64_t pitch;    // Cells from one row to the next, except in the caller's arrays.
    double footprint; // Bytes, roughly, of the fields and their second copies.
    bool is_direct;   // One pass on the caller's arrays, with no state: a launch needs only the arguments.
    bool is_brief;    // The run is so short that compiling quickly matters more than the last of its speed.
    bool wide;        // Indices need 64 bits.

    struct segment_plan *segments; // By number - 1.
    LIST(struct route *) routes;
    struct route *opening;           // Stores the invariants before the first step. It may be null,
    struct pass *copy_in, *copy_out; // and so may these, which come before and after all else.
    pass_list passes;
    LIST(struct slot) slots;
    int *variable_places; // An array's slot, or a scalar's state word.
    int short_axes;       // Those that a read may have to be folded into more than once, as bits.
    int pad[AXES];        // Of SHAPE_PADDED.
    int outside_x;        // The part of that along x which is needed; the rest only aligns the rows.

    LIST(struct argument) arguments;
    struct map setting_arguments;
    int state_words;
    int kept_words;                       // When resident: those that must outlast a launch.
    int slot_word;                        // State: each slot's buffer.
    int buffer_argument, record_argument; // Arguments: the buffers; how many rows each record had before its buffer.
    int buffer_count;                     // The slots' buffers, then the records', then the partial results'.
    int64_t partials;                     // Words for each reduction of a pass.
    int pitch_argument, partials_argument, most_reductions, record_count;
    bool control_reads_results; // So it cannot run before the pass has ended everywhere.

    int run;                        // Cells that a thread or a vector takes at once.
    int workers;                    // On a CPU, the most threads that a pass uses.
    int threads, blocks;            // On a GPU; `blocks` is the most that have work.
    int blocks_per_processor;       // That must fit, which limits the registers.
    int64_t scratch_bytes;          // Per CPU thread or GPU block.
    const struct blocking *main;    // That of the longest loop; null if none is blocked.
    const struct blocking *summing; // If it is given, float sums take their order from these tiles.
    bool orders_sums;               // It has a float sum, whose order another resident shape would change.
    double step_seconds;            // Estimated.
    const char *obstacle;           // Why a loop is not blocked.
};

// On success the caller frees `*out` with plan_free().
gstep_status plan_create(const struct plan_request *request, struct plan **out);
void plan_free(struct plan *plan);

int plan_setting_argument(struct plan *plan, const struct node *setting);
int route_slot(const struct plan *plan, const struct route *route, const struct node *node);
int64_t plan_slot_bytes(const struct plan *plan, const struct slot *slot);
static inline struct shape plan_shape(const struct plan *plan) {
    return plan->main ? plan->main->shape : (struct shape){.schedule = SCHEDULE_PLAIN, .depth = 1};
}
static inline bool plan_is_resident(const struct plan *plan) { return plan_shape(plan).schedule == SCHEDULE_RESIDENT; }
static inline int plan_record_buffer(const struct plan *plan, int record) { return plan->slots.count + record; }
static inline int plan_partials_buffer(const struct plan *plan) { return plan->buffer_count - 1; }
static inline int64_t plan_shared_bytes(const struct plan *plan) {
    return plan->scratch_bytes + (int64_t)sizeof(word) * (plan->state_words + 1);
}

// A CPU holds bools as masks that fill a register, and other types as `run` lanes.
int plan_vector_bytes(const struct plan *plan, gstep_type type);
int64_t pipeline_row_bytes(const struct plan *plan, const struct blocking *blocking, const struct chain_field *field);

struct text;
void plan_describe(const struct plan *plan, struct text *out);
