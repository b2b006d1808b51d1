// A checked program: what is left when defs, lists, `for` and the number rules have been worked out.
//
// A block is a sequence of segments and loops. A segment is a run of statements with no `repeat` in it, turned into
// one parallel assignment: its nodes depend only on the variables as they are when it starts.
#pragma once
#include "lang/graph.h"
#include "lang/source.h"

// The limits that docs/language.md states.
constexpr int MOST_SOURCE_BYTES = 1 << 20;
constexpr int MOST_NESTING = 200;
constexpr int MOST_OPERATIONS = 50000;
constexpr int MOST_EXPANSIONS = 1000000; // Expressions evaluated and list items made while unrolling.
constexpr int MOST_VARIABLES = 1000;
constexpr int MOST_LOOPS = 200;
constexpr int MOST_RECORDS = 1000;
constexpr int MOST_REACH = 1000000;

struct side {
    enum rule rule;
    const struct node *value; // A setting, for RULE_CONSTANT.
};

// One array or scalar. A list of fields is several.
struct variable {
    const char *name;
    gstep_symbol_kind kind;
    gstep_type type;
    int symbol, item; // `symbol` is -1 if the compiler made the variable.
    int rank;
    int extents[AXES]; // -1 on an axis that it lacks.
    struct side sides[AXES][SIDES];
    word initial; // Of a scalar.
    // Where the text first reads a field, in each cell, at another index of the axis than the cell's own; 0 if nowhere.
    int far_reads[AXES];
};

struct parameter {
    int symbol;
    gstep_type type;
    word initial;
};

// A condition on settings that must hold before a run.
struct check {
    const struct node *condition;
    const struct source *source;
    int at;
    const char *message;
};

// The cells start, start + stride, ... on one axis. All three are settings.
struct slice {
    const struct node *start, *stride, *count;
    bool kept; // False for a single index, which leaves no axis in a record.
};

// A record, or an `until`.
struct event {
    const struct node *value;
    const struct node *every;   // A setting, at least 1.
    int record;                 // -1 for an `until`.
    const struct slice *slices; // For each axis, if a region is recorded; else null.
};

typedef LIST(struct event) event_list;

struct record {
    int symbol;
    gstep_type type;
    const struct node *every;
    const struct slice *slices; // As in its event.
};

struct assignment {
    int variable;
    const struct node *value; // An OP_VERSION for a field.
    int at;
};

struct segment {
    int number;                          // From 1, in program order.
    const struct loop *loop;             // The innermost around it.
    LIST(struct assignment) assignments; // Each variable's last write.
    LIST(struct assignment) writes;      // Every write, in order, for finding where a value went wrong.
    event_list events;                   // An `until` comes last.
};

struct statement {
    struct segment *segment; // Exactly one of the two is set.
    struct loop *loop;
};

// `init:` runs once, `step:` as often as the caller asks, and a `repeat` `count` times.
struct loop {
    const struct node *count;
    const struct loop *outer;
    LIST(struct statement) body; // Starts and ends with a segment.
    int first_segment, last_segment;
};

struct module {
    struct arena arena;
    struct graph graph;
    const struct source *source;
    gstep_type real;
    int rank;
    bool periodic[AXES];
    LIST(const char *) extents; // The axes' names; null for an axis that the grid lacks.
    LIST(gstep_symbol) symbols;
    LIST(struct variable) variables;
    LIST(struct parameter) parameters;
    LIST(struct record) records;
    LIST(struct check) checks;
    LIST(struct segment *) segments; // By number - 1.
    struct loop *init, *step;        // `init` may be null.
};

struct syntax_tree;
// On success the caller frees `*out` with module_free(). It borrows the tree.
gstep_status module_lower(const struct syntax_tree *tree, gstep_type real, bool strict, struct module **out);
void module_free(struct module *module);

static inline const struct variable *variable_of(const struct module *module, const struct node *node) {
    return &module->variables.at[node->index];
}

// The first of the grid's axes on which a region is a single index, or -1.
static inline int thin_axis(const struct module *module, const struct slice *slices) {
    for (int axis = 0; axis < AXES; axis++)
        if (module->extents.at[axis] && !slices[axis].kept) return axis;
    return -1;
}

const struct assignment *segment_assignment(const struct segment *segment, int variable); // Null if there is none.
// Adds everything that the segment computes to the walk.
void segment_walk(const struct segment *segment, struct walk *walk);
bool module_writes(const struct module *module, const struct loop *loop, int variable);

// The values that settings depend on.
struct settings {
    const word *parameters;
    const int64_t *extents;
    uint64_t seed;
};

// Evaluates settings, each once.
struct evaluator {
    struct settings settings;
    struct walk walk;
    LIST(word) values;
};

// `evaluator->walk.arena` must be set. Gives 0 if it has failed.
word evaluate_setting(struct evaluator *evaluator, const struct node *node);
static inline int64_t evaluate_integer(struct evaluator *evaluator, const struct node *node) {
    return word_integer(node->type, evaluate_setting(evaluator, node));
}
gstep_status module_check(const struct module *module, struct evaluator *evaluator);
