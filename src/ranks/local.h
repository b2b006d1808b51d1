// A module rewritten for one box of the grid, so that an ordinary simulation of that box computes the global values.
//
// The box's place comes from extents and parameters, so ranks share their kernels. Where the box is cut from the grid
// its edge gives wrong values, which move inwards by a step's reach in each step, and use up the halo.
#pragma once
#include "ranks/division.h"

// After the module's own extents come these, for each axis. The last two count from the box's first cell.
enum placing { WHOLE_SIZE, ORIGIN, OWNED_FIRST, OWNED_END, PLACINGS };
// After its own parameters come these, for each record and axis: the cells of a recorded region that are owned.
enum share { SHARE_START, SHARE_COUNT, SHARES };

static inline int placing_extent(const struct module *global, enum placing placing, int axis) {
    return global->extents.count + (int)placing * AXES + axis;
}
static inline int share_parameter(const struct module *global, int record, int axis, enum share share) {
    return global->parameters.count + (record * AXES + axis) * SHARES + (int)share;
}

// A value that takes several ranks to find: a reduction across a cut, or one cell of a field.
struct joint {
    const struct node *node;    // In the global module.
    const struct node *partial; // What this rank knows of it.
    const struct node *is_mine; // Of a cell: whether this rank owns it. The variable after `holder` takes that.
    int holder;                 // The scalar, or for a reduction along axes the table, from which it is then read.
};

struct local {
    const struct module *global;
    int cut_axes;
    struct module module; // Each variable is the symbol of its own number. It has no blocks or records.
    int *copies;          // By variable: the table from which a field is read by position, or 0.
    int step_holder;      // The scalar that stands in for `step` where the passes of a piece are not steps.
};

void local_start(struct local *local, const struct module *global, int cut_axes);
bool is_joint(const struct local *local, const struct node *node);

// Rewrites the nodes of one segment.
struct rewriter {
    struct local *local;
    bool counts_steps; // The segment stands directly in `step:`.
    struct walk walk;
    struct map rewritten, joints;
};

// A joint value becomes a read of its holder.
const struct node *rewrite(struct rewriter *rewriter, const struct node *node);
const struct joint *joint_of(const struct rewriter *rewriter, const struct node *node); // Once it is rewritten.
const struct slice *recorded_slices(struct rewriter *rewriter, const struct event *event);
const struct slice *partial_slices(struct local *local, const struct joint *joint); // Of a reduction along axes.
