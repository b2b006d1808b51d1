// What the parts of the emitter share. They write only what varies; the rest is in the templates.
#pragma once
#include "emit/emit.h"
#include "kernels/templates.h"
#include "support/integers.h"
#include "support/text.h"

struct emitter {
    struct plan *plan;
    struct arena *arena;
    struct text out; // Passes and control code.
    bool on_cpu, uses_f64;
    bool has_combiner[OP_COUNT][GSTEP_F64 + 1];
};

#define FORMAT(e, ...) arena_format((e)->arena, __VA_ARGS__)
static inline const char *number_text(struct emitter *e, int64_t number) {
    return FORMAT(e, "%lld", (long long)number);
}
static inline struct text new_text(struct emitter *e) { return (struct text){.arena = e->arena}; }

/* expression.c */

const char *scalar_type(struct emitter *e, gstep_type type);
const char *lane_type(struct emitter *e, gstep_type type); // A vector on the CPU.
const char *mask_type(gstep_type type);                    // The integer vector of the same width.
const char *setting_text(struct emitter *e, const struct node *setting);

// An operation on operands that are already text. On the CPU, `in_lanes` says that they are vectors.
struct operation {
    enum op op;
    gstep_type type;
    bool in_lanes;
    const char *operands[MOST_ARGS];
};
const char *operation_text(struct emitter *e, struct operation operation);

// Where nodes are being computed, and the names of those that are known there.
struct scope {
    struct emitter *emitter;
    struct text *out;
    const struct route *route;
    int known_words;         // State words before this one have been set.
    const char *latch_index; // Added to a latched value's word.
    struct map names;
    int twins; // As in a chain.
};

const char *node_text(struct scope *scope, const struct node *node);
const char *lanes_text(struct scope *scope, const struct node *node); // On the CPU, always a vector.
// A stored value may be the same all along a row, and a CPU then uses it as a scalar.
const char *read_text(struct emitter *e, const struct node *read, const char *lanes);

struct roots {
    node_list always, in_last_step;
};

// Writes a line for each node that the walk enters. If `roots` is given, only they are sure to be computed.
void emit_nodes(struct scope *scope, const struct walk *walk, const struct roots *roots);

/* branches.c */

// The nodes that matter only in cells where a condition holds, or only where it fails.
struct branch {
    const struct node *condition; // Null for the outermost, and for that of a pass's last step.
    bool holds;
    struct branch *outer;
    int depth, work;
    struct branch *next_on_condition;
};

// For each node of the walk, the innermost branch that is worth skipping, or null. Null if memory ran out.
struct branch **find_branches(struct arena *arena, const struct walk *walk, const struct roots *roots);
const char *branch_test_text(struct scope *scope, const struct branch *branch);

/* Passes */

void emit_cell_pass(struct emitter *e, const struct pass *pass);
void emit_along_pass(struct emitter *e, const struct pass *pass);
void emit_copying_pass(struct emitter *e, const struct pass *pass);
// Emits the functions for the reduction's operation and type, once, and returns the ending of their names.
const char *combiner(struct emitter *e, const struct node *reduction);

const char *identity_text(struct emitter *e, const struct node *reduction);

/* records.c */

// The cells that some code has of a recorded value.
struct recorded {
    const char *each, *index[AXES], *value;
    const char *step; // Within the pass.
};

void emit_record_cells(struct emitter *e, const struct route *route, const struct event *record,
                       const struct recorded *cells, struct text *out);
// For a chain's sink: only the cells that `tile` owns, and a thin region only if `edge` allows for it.
void emit_record_sink(struct emitter *e, const struct route *route, const struct event *record, struct recorded cells,
                      struct text *out);
const char *in_recorded_row_text(struct emitter *e, const struct event *record, const char *z);

/* registers.c */

const char *team_constants(struct emitter *e, const struct blocking *blocking);
const char *patch_text(struct emitter *e, int argument); // Finds a thread's tile and its first cell.

/* levels.c */

const char *wall_tests_text(struct emitter *e, node_list masks, const char *pattern);
void emit_levels(struct emitter *e, const struct pass *pass); // The functions `levelP_L` and `interiorP`.
// A wavefront's reads of tables that are the same along a row. The level takes them as arguments, from the functions
// `looked_upN_P_L`, since a compiler will not move such a load out of the row's loop.
node_list row_look_ups(struct emitter *e, const struct pass *pass, const struct level *level);
const char *reach_text(struct emitter *e, const struct reach *reach, int side); // Three distances.
const char *field_array(struct emitter *e, const struct pass *pass, const struct node *stored);
const char *work_offset(struct emitter *e, const struct blocking *blocking); // Of a CPU's rows for transposing.

void emit_tiles(struct emitter *e, const struct pass *pass);
void emit_stream(struct emitter *e, const struct pass *pass);
void emit_pipeline(struct emitter *e, const struct pass *pass);
void emit_pointwise(struct emitter *e, const struct pass *pass);
void emit_wavefront(struct emitter *e, const struct pass *pass);

void emit_resident(struct emitter *e); // With its loops and its entry point.

/* scalars.c */

const char *counter_text(struct emitter *e, const struct loop *loop);
const char *limit_text(struct emitter *e, const struct loop *loop);
const char *due_text(struct emitter *e, const struct segment_plan *routes); // Whether to take the due route.
const char *quiet_steps_text(struct emitter *e, const struct route *route); // How many come before that, or the end.
void emit_record_rows(struct emitter *e, const struct route *route, const char *index, struct text *out);
void emit_latches(struct emitter *e, const struct route *route, const node_list *latches, int known_words,
                  const char *index, struct text *out);
// The route's scalar records, its `until`, and its assignments to scalars.
void emit_scalar_work(struct emitter *e, const struct route *route, int known_words, struct text *out);

/* control.c */

void emit_control(struct emitter *e);
