// From syntax to a module: what its parts share.
//
// Lowering runs the program at compile time, on values that are nodes or lists. The first error is kept, and every
// function then returns stand-ins quickly, so only loops need to ask lowering_failed().
#pragma once
#include "lang/guarded.h"
#include "lang/module.h"
#include "lang/syntax.h"

struct value {
    const struct node *node; // Null for a list.
    bool plain;              // It takes the type of what it meets.
    int count;
    const struct value *items;
    const struct node *factors[2]; // Set if it is written as a typed float product, which a sum may fuse.
};

enum binding_kind { BINDING_VALUE, BINDING_VARIABLE, BINDING_DEF };

struct binding {
    enum binding_kind kind;
    const struct name *name;
    struct value value;
    int variable, items; // The first variable, and the list's length or 0.
    const struct syntax *def;
    int frame;                        // The def call that it belongs to; 0 in `init:` and `step:`.
    int order;                        // Of a declaration outside blocks, from 1; else 0.
    struct binding *hidden, *earlier; // Of the same name, and of any name.
};

// The cells that a statement writes, a reduction covers or a record keeps.
struct region {
    struct slice slices[AXES];
    const struct node *mask;
    bool whole[AXES];
};

struct lowering {
    struct module *module;
    struct graph *graph;
    struct arena *scratch;
    const struct syntax_tree *tree;
    bool strict;
    gstep_status status;
    int at; // The statement being lowered.
    int nesting;
    int64_t expansions;
    struct map checked; // Conditions that already have a check.

    struct binding **bindings; // By name.
    struct binding *latest, *unused;
    int frame, frame_count, declaration_count;
    int visible; // Declarations up to this one; a def does not see those after it.
    struct map symbol_names, axis_extents;

    struct segment *segment; // Null outside blocks.
    struct loop *loop;
    int loop_count;
    bool in_init;
    node_list current;  // Each variable's value, or null if this segment has not written it.
    int wrapping_draws; // If not 0, a variable whose rules draws follow outside the grid.
    int draw_counter;   // The variable that counts the draws of a step.
};

/* lower.c: errors and names */

// Makes a module with `fill`.
gstep_status lower_module(const struct syntax_tree *tree, gstep_type real, bool strict,
                          void (*fill)(struct lowering *l, const void *context), const void *context,
                          struct module **out);
void enter_tree(struct lowering *l, const struct syntax_tree *tree); // Nothing may be bound.

static inline bool lowering_failed(const struct lowering *l) {
    return l->status || graph_failed(l->graph) || l->scratch->failed;
}
// The message is a cause, a newline and a remedy. Returns a stand-in.
struct value lowering_fail(struct lowering *l, const struct syntax *where, const char *format, ...) PRINTF_LIKE(3, 4);
// Counts work against the limit. False once anything has failed.
bool lowering_spend(struct lowering *l, const struct syntax *where, int64_t expansions);
void add_check(struct lowering *l, int at, const struct node *condition, const char *format, ...) PRINTF_LIKE(4, 5);
int add_variable(struct lowering *l, struct variable variable); // Its number; 0 on failure.

const struct binding *find_binding(const struct lowering *l, const struct name *name);
struct value fail_unknown_name(struct lowering *l, const struct syntax *name);
void bind(struct lowering *l, const struct syntax *where, struct binding binding, bool may_hide);
void bind_values(struct lowering *l, const struct syntax *names, struct value value, bool may_hide);
void unbind_after(struct lowering *l, const struct binding *mark);

/* lower_types.c: the number rules */

static inline struct value plain_value(const struct node *node) { return (struct value){.node = node, .plain = true}; }
static inline struct value typed_value(const struct node *node) { return (struct value){.node = node}; }
static inline const struct node *integer_node(struct lowering *l, int64_t value) {
    return node_integer(l->graph, GSTEP_I64, value);
}

bool find_type(const struct name *name, gstep_type *type);
// Converts as an assignment to that type does.
const struct node *convert_for_target(struct lowering *l, const struct syntax *where, struct value value,
                                      gstep_type type);
void unify(struct lowering *l, const struct syntax *where, struct value *a, struct value *b);
struct value as_arithmetic(struct lowering *l, struct value value); // Bools and bytes become integers.
struct value as_float(struct lowering *l, struct value value);      // Integers become plain floats.
struct value apply_unary(struct lowering *l, const struct syntax *where, enum token_kind op, struct value a);
struct value apply_binary(struct lowering *l, const struct syntax *where, enum token_kind op, struct value a,
                          struct value b);
struct value apply_select(struct lowering *l, const struct syntax *where, const struct node *condition, struct value a,
                          struct value b);
struct value apply_extreme(struct lowering *l, const struct syntax *where, enum op op, struct value a, struct value b);

/* lower_expression.c */

struct value lower_expression(struct lowering *l, const struct syntax *syntax);
struct value require_number(struct lowering *l, const struct syntax *where, struct value value);
struct value lower_number(struct lowering *l, const struct syntax *syntax);
struct value lower_list(struct lowering *l, const struct syntax *syntax);
const struct node *lower_condition(struct lowering *l, const struct syntax *syntax);
const char *advice_for_foreign_name(struct arena *arena, const char *name); // Null if there is none.
// An i64 that varies no more than `most`. `what` names it in errors.
const struct node *lower_integer(struct lowering *l, const struct syntax *syntax, enum variation most,
                                 const char *what);
int lower_item_number(struct lowering *l, const struct syntax *subscript, int count);
struct value read_variable(struct lowering *l, int number);

/* lower_builtin.c */

bool is_builtin(const char *name);
struct value lower_builtin(struct lowering *l, const struct syntax *call);

/* lower_access.c: shifts, regions and positions */

static inline int grid_axis(const struct lowering *l, int position) { return axis_at(l->module->rank, position); }
const struct node *index_node(struct lowering *l, int axis);
bool is_region(const struct syntax *syntax);
struct region whole_grid(struct lowering *l);
// From a subscript with slices, or from a position as a target.
struct region lower_region(struct lowering *l, const struct syntax *syntax);
struct value lower_shift(struct lowering *l, const struct syntax *subscript, struct value array);
struct value lower_position(struct lowering *l, const struct syntax *call, struct value array);
// Adds checks that evaluating `value` on the region reads no array where it has no rule.
void check_reads(struct lowering *l, const struct syntax *where, const struct node *value, const struct region *region);

/* lower_statement.c */

struct loop *open_top_block(struct lowering *l, bool is_init); // Null on failure.
void close_top_block(struct lowering *l);
struct loop *lower_top_block(struct lowering *l, const struct syntax *block, bool is_init);
void lower_assignment(struct lowering *l, const struct syntax *assignment);
const struct node *version_of(struct lowering *l, int variable, const struct node *value);
struct value lower_def_body(struct lowering *l, const struct syntax *def);

/* lower_declaration.c */

int add_symbol(struct lowering *l, const struct syntax *name, gstep_symbol symbol);
void lower_rule(struct lowering *l, const struct syntax *rule, struct variable *variable,
                int axis); // `rule` may be null.

/* localise.c */

// Makes each segment of the block independent of the others' nodes, by passing values on in hidden variables.
void localise(struct lowering *l, const struct loop *block);
