// Expressions as a typed, hash-consed graph: equal expressions are one node.
//
// Every grid has the three axes z, y, x. A 1-D grid uses x, and a 2-D grid z and x, so z is always the slowest axis
// of a grid that has several.
#pragma once
#include "lang/number.h"
#include "support/map.h"

enum { AXIS_Z, AXIS_Y, AXIS_X, AXES, ALL_AXES = (1 << AXES) - 1 };
enum { LOW, HIGH, SIDES };

// The axis of a grid or table that is `position`th of `rank`.
static inline int axis_at(int rank, int position) { return position == rank - 1 ? AXIS_X : position; }

enum op {
    OP_CONSTANT,  // `value`
    OP_PARAMETER, // Parameter `index`.
    OP_SIZE,      // Extent `index`: the grid's axes come first, then those of tables.
    OP_SEED,
    OP_STEP,
    OP_LOAD,    // Variable `index` as it is when `segment` starts.
    OP_VERSION, // A new value of field `index`: the argument inside the grid, and the field's rules outside.
                // With index -1, the argument of a reduction along axes, which is stored like a field.
    OP_INDEX,   // The cell's index on axis `index`, plus `offset`; it wraps on a periodic axis.
    OP_BELOW,   // That index < argument. `usual` is the answer away from walls.
    OP_AT,      // That index == argument.
    OP_SHIFT,   // The argument at the cell `offset` away.
    OP_ELEMENT, // Element args[1] of the array args[0], a load or a version. The number is in range.
    OP_REDUCE,  // The argument folded by the operation `index`, along the axes in `reduced`.

    // The rest depend on their arguments alone. The front end guards those that C leaves undefined for some values.
    OP_FOLD, // The cell that stands in for an index, given the size and `rules`; of variable `index`.
    OP_DRAW, // Uniform in [0, 1) from seed, step, draw and cell; half `index` of the Philox block.
    OP_CONVERT,
    OP_SELECT,
    OP_FMA,
    OP_NEGATE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,    // Towards zero for integers.
    OP_REMAINDER, // With the dividend's sign.
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_EQUAL,
    OP_NOT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_ABS,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_SQRT,

    // The rest are the maths library's, and their last bits differ between back ends.
    OP_POW,
    OP_ATAN2,
    OP_EXP,
    OP_EXPM1,
    OP_LOG,
    OP_LOG1P,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ERF,
    OP_COUNT
};

static inline bool op_is_pure(enum op op) { return op >= OP_FOLD; }
static inline bool op_is_maths(enum op op) { return op >= OP_POW; }
static inline bool op_is_coordinate(enum op op) { return op == OP_INDEX || op == OP_BELOW || op == OP_AT; }
const char *op_function_name(enum op op); // Of OP_FLOOR and later: the same in programs and in C, but for "round".

enum variation { VARIES_NEVER, VARIES_BY_RUN, VARIES_BY_STEP, VARIES_BY_CELL };

constexpr int MOST_ARGS = 4;

struct node {
    const struct node *args[MOST_ARGS];
    word value;
    enum op op;
    gstep_type type;
    int index;
    int offset[AXES];
    int segment; // The latest segment whose state this depends on; 0 if none.
    unsigned char rules[SIDES];
    union {
        unsigned char reduced;
        unsigned char twin; // Which of the cells in a packed value a test is of.
    };
    bool usual;

    // These follow from the above.
    enum variation variation;
    unsigned char axes; // Those along which it can differ, as bits.
    bool vectorised;    // A CPU computes it for each lane, not once for a row.
    int id;
};

static inline bool is_cellwise(const struct node *node) { return node->variation == VARIES_BY_CELL; }
static inline bool is_setting(const struct node *node) { return node->variation <= VARIES_BY_RUN; }
static inline bool is_constant(const struct node *node) { return node->op == OP_CONSTANT; }
static inline bool is_field_value(const struct node *node) {
    return (node->op == OP_LOAD || node->op == OP_VERSION) && is_cellwise(node);
}
static inline int64_t constant_integer(const struct node *node) { return word_integer(node->type, node->value); }

#define EACH_ARG(arg, of) for (const struct node *const *arg = (of)->args; arg != (of)->args + MOST_ARGS && *arg; arg++)

// Whether the argument is an array that the node reads at or near its own cell, and not by position.
static inline bool is_neighbourly(const struct node *node, const struct node *const *arg) {
    return is_cellwise(*arg) && !(node->op == OP_ELEMENT && arg == node->args);
}

typedef LIST(const struct node *) node_list;

// A graph that runs out of memory or nodes gives stand-in constants from then on; see graph_failed().
struct graph {
    struct arena *arena;
    const struct graph *parent; // Read-only, so that many planners can extend one program at once.
    const struct node **table;
    int count, capacity, limit;
    bool full;
};

static inline bool graph_failed(const struct graph *graph) { return graph->full || graph->arena->failed; }

// Folds constants. For OP_LOAD, the caller sets `variation`.
const struct node *graph_add(struct graph *graph, struct node node);

const struct node *node_integer(struct graph *graph, gstep_type type, int64_t value);
const struct node *node_float(struct graph *graph, gstep_type type, double value);
const struct node *node_size(struct graph *graph, int extent);
const struct node *node_unary(struct graph *graph, enum op op, const struct node *a);
const struct node *node_binary(struct graph *graph, enum op op, const struct node *a, const struct node *b);
const struct node *node_select(struct graph *graph, const struct node *condition, const struct node *a,
                               const struct node *b);
const struct node *node_shift(struct graph *graph, const struct node *a, const int offset[AXES]);
const struct node *node_below(struct graph *graph, int axis, const struct node *bound, bool usual);
const struct node *node_at(struct graph *graph, int axis, const struct node *place);
// What leaves the other operand of a reduction's operation unchanged.
word identity_of(enum op op, gstep_type type);
const struct node *node_identity(struct graph *graph, enum op op, gstep_type type);

// The node with each argument that is in `replacements` replaced.
const struct node *node_substitute(struct graph *graph, const struct node *node, const struct map *replacements);

// Lists the nodes under some roots, arguments first, without recursion. Adding a root lists only what is new.
struct walk {
    struct arena *arena;
    bool (*is_leaf)(const struct node *node, const void *context); // Listed, but not entered. May be null.
    const void *context;
    node_list order;
    struct map places; // In `order`.
    node_list pending;
};

bool is_same_in_every_cell(const struct node *node, const void *context); // For `is_leaf`.
bool is_same_all_run(const struct node *node, const void *context);

void walk_add(struct walk *walk, const struct node *root);
static inline int walk_place(const struct walk *walk, const struct node *node) {
    return map_number(&walk->places, node, -1);
}
static inline bool walk_stops_at(const struct walk *walk, const struct node *node) {
    return walk->is_leaf && walk->is_leaf(node, walk->context);
}

// How far from a cell something is read, as the lowest and highest offset on each axis.
struct reach {
    int64_t low[AXES], high[AXES];
    bool reached;
};

// Widens `reach` to cover `other` moved by `offset`.
void reach_include(struct reach *reach, const struct reach *other, const int offset[AXES]);
