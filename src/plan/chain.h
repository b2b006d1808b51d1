// One step as a chain of levels. Each level computes values for a cell from nearby cells of earlier values, so every
// blocked schedule is just an order in which to visit levels and cells.
//
// Boundary rules are gone by now: near a wall, a read selects among cells inside the grid. A schedule only has to
// wrap periodic axes, and to load something harmless elsewhere outside the grid.
#pragma once
#include "lang/module.h"
#include "plan/target.h"

// On each axis, an OP_AT that holds wherever a value matters; or null.
struct guards {
    const struct node *on[AXES];
};

static inline bool is_guarded(struct guards guards) {
    return guards.on[AXIS_Z] || guards.on[AXIS_Y] || guards.on[AXIS_X];
}

struct chain_read {
    const struct node *node;
    int value, offset[AXES];
    struct guards guards;
};

// A value whose cells are reduced or recorded.
struct sink {
    const struct node *reduction; // Exactly one of the two is set.
    const struct event *record;
    int value;
};

struct level {
    struct walk body; // Its leaves are the reads and the values that are equal in every cell.
    LIST(struct chain_read) reads;
    LIST(int) results;
    LIST(struct sink) sinks; // Of its results. Later levels can use the reductions.
    node_list latches;       // When resident: the values of the step that are worked out just before it,
    int first_word;          // and where they start in the state.
    int lag;                 // When streaming: how many rows it trails the step's input.
    int work;
    bool may_be_redone;
};

struct chain_value {
    const struct node *node;
    int level;               // -1 for a field as the step finds it.
    struct reach reads;      // The offsets at which it is read, and 0.
    const struct node *fold; // If it is given, this reduction replaces each row's cells after their level.
    bool is_read;
    bool spreads;    // It affects other cells, in this step or a later one.
    int lag, window; // When streaming: the newest row's lag, and how many rows are kept.
    int parked_as;   // When resident: the variable whose place in shared memory holds it; else -1.
};

struct chain_field {
    int input, output;         // Values. A field that the step does not write is its own output.
    const struct node *before; // Its load, with the type that it has in memory.
    const struct node *after;  // The field's last version; null if it is not written.
};

struct chain {
    LIST(struct chain_value) values;
    LIST(struct level) levels;
    LIST(struct chain_field) fields;
    int twins;           // Each value holds cells of this many more tiles; see packing.c.
    bool folds_rows;     // So a tile must hold whole rows.
    node_list masks;     // The coordinate tests that only cells near walls and sources fail.
    int coordinate_axes; // Those whose coordinates it uses, as bits.
    struct reach reach;  // Of one step's results.
    struct reach growth; // What each further step adds.
    struct reach margin; // How far outside the grid temporaries are needed.
    int work, edge_work; // Instructions per cell, away from walls and near them.
    int lag;             // When streaming: how many rows each step trails the one before.
};

struct chain_request {
    struct graph *graph;
    const struct module *module;
    const struct segment *segment;
    const event_list *events; // Those of the segment's that take part.
    const int64_t *sizes;
    bool is_in_memory; // Each written field then needs a value of its own, even for `before = u`, and levels are dear.
    int twins;
    bool is_given_reductions; // Other passes do those of the whole grid.
};

static inline bool is_fold(const struct node *node) { return node->op == OP_REDUCE && is_cellwise(node); }
// The argument of a reduction along axes is stored like a field, but has no rules.
static inline bool has_rules(const struct node *node) { return is_field_value(node) && node->index >= 0; }

bool is_known_before_levels(const struct node *node, const void *context); // For `is_leaf`.
// Returns why the step is no chain, or null. Its folds must run along the last axis alone.
const char *chain_build(const struct chain_request *request, struct chain *chain);

// Sets the lags and windows for walking along `axis`.
void chain_stream_along(struct chain *chain, int axis);

// How many rows old the read's row is, when streaming along `axis`.
static inline int chain_age(const struct chain *chain, const struct level *level, const struct chain_read *read,
                            int axis) {
    return level->lag - read->offset[axis] - chain->values.at[read->value].lag;
}

static inline int count_reductions(const struct level *level) {
    int count = 0;
    EACH(sink, level->sinks) count += sink->reduction != nullptr;
    return count;
}

void chain_find_spreading(struct arena *arena, struct chain *chain);
static inline bool is_shifted(const struct chain_value *value) {
    bool shifted = false;
    for (int axis = 0; axis < AXES; axis++) shifted |= value->reads.low[axis] || value->reads.high[axis];
    return shifted;
}

bool chain_is_pointwise(const struct chain *chain); // Whether no cell reads another.
// If all steps are alike, cells that one leaves as they were stay so. Without a conditional that seldom happens.
bool chain_may_rest(const struct chain *chain);

// The value that becomes this one in the next step, or else itself.
int chain_ring_of(const struct chain *chain, int value);
bool chain_hands_on(const struct chain *chain, int value); // Whether it is a written field's output.

// Whether it is a field that nothing reads, so that only a pass's last step need work it out.
bool chain_only_shows(const struct chain *chain, int value);

bool is_read_elsewhere(const struct chain *chain, const struct chain_field *field); // By other tiles than its own.
// Rows per turn of a streaming loop, so that windows rotate by renaming registers and not by moving them.
int stream_unroll(const struct chain *chain);

// The cells beyond one side of a tile that `depth` steps need.
int64_t chain_halo(const struct chain *chain, int axis, int side, int64_t depth);

bool is_slow_division(const struct node *node); // Of floats, by anything but a constant power of two.
// Whether the target first tries the node in a way that does not fit all values; see quick.inc.
bool has_quick_form(const struct target *target, const struct node *node);
bool may_be_redone(const struct target *target, const struct walk *body);

// The rough cost of computing a node, in instructions.
int node_work(const struct node *node);

/* walls.c */

// Fills in the chain's reach, growth and margin, and maps each node under the roots to one that needs no boundary
// rule. Returns why it cannot, or null.
const char *remove_rules(const struct chain_request *request, const node_list *roots, struct chain *chain,
                         struct map *rewritten);
bool is_mirrored(const struct variable *field, int axis); // Whether a rule there copies cells from near the wall.

// The wall's constant for cells whose read at `offset` falls beyond it, and `read` for the rest.
const struct node *behind_constant_wall(struct graph *graph, const struct side *wall, int axis, int side, int offset,
                                        const struct node *read);

// In a chain of operators, one link can be periodic while the axis is not.
static inline bool wraps_alone(const struct module *module, const struct side *sides, int axis) {
    return sides->rule == RULE_PERIODIC && !module->periodic[axis];
}

// Whether the cells outside the grid on that side come from a rule that does more than wrap.
static inline bool has_wall(const struct side *side) { return side->rule != RULE_NONE && side->rule != RULE_PERIODIC; }

/* guards.c */

// Those of each node of the walk, in its order. Null if memory ran out.
const struct guards *find_guards(struct arena *arena, const struct module *module, const struct walk *body,
                                 const node_list *roots);
// Where levels are dear, temporaries and wall statements are worked out again at the offset, so that they need none.
const struct node *guarded_shift(const struct chain_request *request, const struct node *cells, const int offset[AXES]);
// Moves the reach of guarded reads out of the chain's growth, if that narrows its halos.
void discount_guarded_reads(const struct chain_request *request, const struct walk *walk, const node_list *roots,
                            int axis, struct chain *chain);

/* packing.c */

// Maps each root to a packed form of what `rewritten` has for it. False if some value cannot be packed.
bool pack_cells(struct graph *graph, int parts, const node_list *roots, struct map *rewritten);
