// What the parts of the planner share.
#pragma once
#include "plan/plan.h"
#include "support/integers.h"

/* plan.c */

// What other plans for the same request have settled.
struct decisions {
    const struct blocking *summing; // As in the plan, which keeps only its shape and its tiles.
    int run;                        // 0 if it is open.
    bool aligns_rows;
    int work_per_byte; // If it is not 0, invariants are stored, and this is the cost of reading them.
};

// Resident only if that is forced.
gstep_status plan_as_asked(const struct plan_request *request, struct decisions decisions, struct plan **out);
// With each value that is in the map replaced.
const struct segment *rewritten_segment(struct plan *plan, const struct segment *segment, const struct map *rewritten);
struct pass *add_pass(struct plan *plan, struct route *route, enum pass_kind kind); // Null if memory ran out.
void add_input(struct plan *plan, struct pass *pass, const struct node *node, bool elsewhere);
void route_walk(const struct route *route, struct walk *walk); // Adds all that the route computes.
// Whether the control code can read the array at any time.
bool is_read_only(const struct plan *plan, const struct node *array);

static inline bool is_float_sum(const struct node *node) {
    return node->op == OP_REDUCE && !is_cellwise(node) && node->index == OP_ADD && is_float(node->type);
}

// A float sum would get another order than in the plain schedule, and OpenCL 1.2 has no shuffles.
static inline bool can_fold_in_chain(const struct plan *plan, const struct node *node) {
    bool is_along_rows = is_fold(node) && node->axes == (plan->module->rank == 3 ? 1 << AXIS_Y : 0) + (1 << AXIS_Z);
    return is_along_rows && !(node->index == OP_ADD && is_float(node->type)) && plan->target.family != FAMILY_OPENCL;
}

static inline bool reads_written_position(const struct segment *segment, const struct node *node) {
    return node->op == OP_ELEMENT &&
           (node->args[0]->op != OP_LOAD || segment_assignment(segment, node->args[0]->index));
}

/* aligned_rows.c */

constexpr int WIDEST_GRAIN = 4;

bool gains_from_aligning(struct plan *plan, int64_t steps);
void align_rows(struct plan *plan); // Finds the pitch, and adds the passes that copy.

/* invariants.c */

node_list find_invariants(struct plan *plan, const struct segment *segment, int work_per_byte); // Those to store.
// Gives the plan's module a field for each, and has the segments read those. Returns the segment that writes them.
const struct segment *store_invariants(struct plan *plan, const struct segment **segments, int count,
                                       int work_per_byte);

/* narrow.c */

const struct segment *narrow_indices(struct plan *plan, const int64_t *extents, const struct segment *segment);

/* events.c */

bool is_grid_result(const struct plan *plan, const struct node *node); // One number that needs the grid to wait.
void sort_events(struct plan *plan, const struct segment *segment, event_list *quiet, event_list *rare,
                 event_list *all);

/* plain.c */

// If `stage` is given, that pass writes the fields. False if it needs a reduction of one of them.
bool plan_plain_passes(struct plan *plan, struct route *route, struct pass *stage);

/* inline_shifts.c */

struct inliner {
    struct graph *graph;
    bool (*is_stored)(const struct node *node, const void *context);
    const void *context;
    const struct module *module;
    bool leaves_grid; // The expression is evaluated outside the grid too.
    struct map done;
    node_list pending;
};

// An equal expression in which only stored arrays are shifted, and constant boundaries are selects.
const struct node *inline_shifts(struct inliner *inliner, const struct node *root);

/* slots.c */

void assign_record_rows(struct plan *plan, struct route *route, int steps);
void assign_slots(struct plan *plan, struct route *route);
// The old value that the assignment merely renames, or null.
const struct node *renamed_load(const struct segment *segment, const struct assignment *assignment);

/* The schedules. Each returns why it declines, or null after filling in the fastest blocking that it finds. */

struct problem {
    struct plan *plan;
    struct evaluator *evaluator;
    struct chain *chain;
    struct shape forced;
    int most_depth;
    int64_t steps;     // In a row, between events.
    bool is_whole_run; // Those steps are all that there are.
    bool is_stage;     // It is for one step's fields alone; see staging.c.
    int threads;       // The GPU block's size, if other passes fix it; else 0.
    int spill_retries;
    bool keeps_exchanges; // The search needs only their cost.
};

const char *build_route_chain(struct problem *problem, const struct route *route, int twins); // Returns why not.
// Adds a blocked pass to the route, or returns why not.
const char *plan_blocked_pass(struct plan *plan, struct route *route, struct problem problem);

// Values that change from step to step are latched for each step of a pass, which limits its depth.
constexpr int MOST_LATCHED_DEPTH = 64;
constexpr int MOST_LATCHED_WORDS = 256;

const char *choose_tiles(const struct problem *problem, struct blocking *best);
const char *choose_stream(const struct problem *problem, struct blocking *best);
const char *choose_wavefront(const struct problem *problem, struct blocking *best);
const char *choose_pipeline(const struct problem *problem, struct blocking *best);
const char *choose_pointwise(const struct problem *problem, struct blocking *best);

// Replaces the route's plain passes if that pays, or a schedule is forced. Null if it did not.
const struct blocking *stage_route(struct route *route, struct problem problem);

// Gives every route of the plan its pass, or returns why not.
const char *plan_resident(struct problem problem);

/* parking.c */

// Choice N parks the variables of choices 1 to N.
struct parking {
    int count;
    struct parking_choice {
        int variable;
        int words, register_words; // Per cell, in shared memory and at most in registers.
    } at[16];
};

void list_parking_choices(struct plan *plan, struct pass *const *passes, int count, struct parking *parking);
void park_fields(struct plan *plan, struct pass *const *passes, int count, const struct parking *parking, int parked);
void assign_resident_places(struct plan *plan, struct pass *pass); // Its state words and mailboxes.

/* tiling.c */

// The values to try for one number of a shape: the forced one if there is one, else the usual ones.
struct choices {
    int count, at[24];
};
struct choices choices_or(int forced, struct choices usual);
struct choices depth_choices(const struct problem *problem, int most);
#define CHOICES(...) ((struct choices){sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}})
// The next of all combinations of choices, like an odometer. `picks` starts as zeros. False after the last.
bool next_combination(const struct choices *choices, int *picks, int count);

struct shape_search {
    struct choices choices[2 * AXES]; // Of the patch, and then of the team.
    int picks[2 * AXES];
    bool has_begun;
};

// Fills in the next patch and team that agree with the forced shape. False after the last.
bool next_shape(const struct problem *problem, struct shape_search *search, struct shape *shape);

// Covers the axis with tiles of a given extent, on multiples of `grain`. False if the halos leave them nothing.
bool tile_by_extent(const struct problem *problem, struct blocking *blocking, int axis, int64_t extent, int grain);
void tile_by_count(const struct problem *problem, struct blocking *blocking, int axis, int64_t count);
double tiled_cells(const struct blocking *blocking);
// Bytes that one pass reads and writes.
double traffic_bytes(const struct problem *problem, const struct blocking *blocking);
static inline bool is_cached(const struct plan *plan) {
    return plan->footprint < 0.6 * (double)plan->target.cache_bytes;
}
double memory_seconds(const struct plan *plan, double bytes); // For traffic to the fields.
double seconds_per_step(const struct problem *problem, double pass_seconds, int depth);
// Keeps the candidate if it is faster, given the time of one pass.
void consider(const struct problem *problem, struct blocking *candidate, double pass_seconds, struct blocking *best);

/* launch.c */

int cells_per_run(struct plan *plan);
double cell_pass_seconds(const struct plan *plan, double bytes, int work);
void plan_launch(struct plan *plan, int spill_retries);

/* rows.c: what the wavefront and the pipeline share */

constexpr int MEMORY_SATURATING_THREADS = 8;
constexpr double WAKING_SECONDS = 1e-6;

int64_t row_workspace_bytes(const struct plan *plan, const struct blocking *blocking);
bool tile_row(const struct problem *problem, struct blocking *blocking); // False if the halos leave nothing.
// The time of a pass, from its arithmetic on one thread and its traffic at the machine's full bandwidth.
double shared_seconds(const struct plan *plan, const struct blocking *blocking, double compute, double memory);

/* teams.c: what tiles and stream share */

constexpr int WARP = 32;
constexpr int USUAL_THREADS = 256;
constexpr int SCHEDULERS = 4;
constexpr int STATE_ALLOWANCE_BYTES = 4096;
constexpr double GRID_BARRIER_SECONDS = 1.1e-6;

struct team_cost {
    double instructions;  // That a warp issues for one step of its patch.
    double shared_cycles; // For which its shuffles and shared memory hold the multiprocessor's one port.
    double latency;       // Cycles for which it waits for shuffles in that step.
    double barriers;      // In that step.
    int redone_levels;    // Each ends in a branch, which waits for its results.
    int halo_registers;
};

// Fills in the threads and the grain. False if the team does not suit the device.
bool plan_team(const struct problem *problem, struct blocking *blocking, int stream_axis, struct team_cost *cost);
// Lists the exchanges and the edge columns of the blocking that was chosen.
void finish_team(const struct problem *problem, struct blocking *blocking, int stream_axis);
// Tiles all axes but the streamed one. False if the halos leave nothing, or shared memory runs out.
bool tile_team(const struct problem *problem, struct blocking *blocking, int stream_axis);
void hold_whole_rows(const struct chain *chain, struct shape_search *search); // Offers wider patches, if it must.
const char *why_no_team(const struct problem *problem);
// How many blocks fit on a multiprocessor if each thread needs this many registers.
int blocks_that_fit(const struct problem *problem, const struct blocking *blocking, int registers);
// In tiles.c. A multiprocessor's cycles for one step of `warps` warps, which it takes in `rounds` rounds.
double tile_step_cycles(const struct blocking *blocking, const struct team_cost *cost, double warps, double rounds);
int tile_unroll(const struct blocking *blocking);

static inline int64_t block_count(const struct blocking *blocking) {
    return ceil_div(tile_count(blocking), blocking->threads / blocking->team_size);
}

static inline int usual_threads(const struct plan *plan) { return min_int(USUAL_THREADS, plan->target.block_threads); }
static inline int words_of(gstep_type type) { return gstep_type_size(type) == 8 ? 2 : 1; }
static inline int volume(const int box[AXES]) { return box[0] * box[1] * box[2]; }
