// The geometry of a grid that is divided among ranks. Every rank can work out every other's part.
#pragma once
#include "gridstep_ranks.h"
#include "ranks/far_reads.h"

// Cells by their indices in the whole grid. On a periodic axis they count on past its ends.
struct box {
    int64_t first[AXES], count[AXES];
};

static inline int64_t box_cells(struct box box) { return box.count[AXIS_Z] * box.count[AXIS_Y] * box.count[AXIS_X]; }
static inline int64_t box_end(struct box box, int axis) { return box.first[axis] + box.count[axis]; }

// Cells on each side of each axis.
struct margins {
    int64_t on[AXES][SIDES];
};

struct division {
    int64_t sizes[AXES];
    bool periodic[AXES];
    int cuts[AXES];
    struct margins halo; // None on an axis that is not cut.
};

int cut_axes(const struct division *division); // As bits.

// What a program's reads mean for cutting its grid.
struct habits {
    struct margins reach; // Of a step.
    int reduced_axes;     // Of its reductions along axes.
    struct far_reads far_reads;
};

// Sets the cuts that `wanted` leaves open.
gstep_status choose_cuts(struct division *division, const struct module *module, const int wanted[GSTEP_MAX_AXES],
                         int rank_count, const struct habits *habits);

struct box whole_grid_box(const struct division *division);
struct box owned_box(const struct division *division, int rank);
struct box needed_box(const struct division *division, int rank); // With the halo, as far as the grid goes.
struct box held_box(const struct division *division, int rank);   // With padding too.
int middle_rank(const struct division *division);                 // One that has as many neighbours as any.

// Some of a receiver's halo that a sender owns.
struct parcel {
    struct box sent, received;
    int axis, side; // A side of the sender's part, within a halo's width of which they all lie.
};

typedef LIST(struct parcel) parcel_list;
parcel_list find_parcels(struct arena *arena, const struct division *division, int sender, int receiver);
