#include "ranks/division.h"

#include "support/integers.h"

#include <math.h>

constexpr int ROW_GRAIN = 4;
constexpr int ROW_WASTE = 48;

int cut_axes(const struct division *division) {
    int axes = 0;
    for (int axis = 0; axis < AXES; axis++) axes |= (division->cuts[axis] > 1) << axis;
    return axes;
}

/* Choosing the cuts */

// The cells of the largest part, with a typical halo. Rows that are cut are slow to pack, so their halo counts double,
// and their odd lengths leave lanes of the last vectors idle.
static double cost_of(const struct division *division, const int cuts[AXES], const struct habits *habits) {
    double cost = 1, halo_steps = division->sizes[AXIS_Y] > 1 ? 8 : 32;
    for (int axis = 0; axis < AXES; axis++) {
        double halo = halo_steps * (double)(habits->reach.on[axis][LOW] + habits->reach.on[axis][HIGH]) + 0.01;
        if (cuts[axis] == 2 && !division->periodic[axis]) halo /= 2;
        if (axis == AXIS_X) halo = 2 * halo + ROW_WASTE;
        cost *= (double)max_i64(ceil_div(division->sizes[axis], cuts[axis]), 1) + (cuts[axis] > 1 ? halo : 0);
        if (cuts[axis] > 1 && (habits->reduced_axes | habits->far_reads.copied_axes) >> axis & 1) cost *= 4;
    }
    return cost;
}

// The first axis that the cuts would divide although the program reads far along it, or -1.
static int torn_axis(const struct habits *habits, const int cuts[AXES]) {
    for (int axis = 0; axis < AXES; axis++)
        if (cuts[axis] > 1 && habits->far_reads.changing[axis]) return axis;
    return -1;
}

static gstep_status refuse_far_read(const struct module *module, int axis, int at) {
    struct arena arena = {};
    const char *name = module->extents.at[axis];
    gstep_status status = source_fail(
        module->source, at,
        arena_format(&arena,
                     "this reads a changing field at a position that another rank may hold, so `%s` cannot be divided\n"
                     "Use shifts, or give the index `%s` itself on each axis that is cut, or run in one process.",
                     name, name));
    arena_free(&arena);
    return status;
}

gstep_status choose_cuts(struct division *division, const struct module *module, const int wanted[GSTEP_MAX_AXES],
                         int rank_count, const struct habits *habits) {
    int fixed[AXES] = {1, 1, 1}, torn = -1;
    for (int position = 0; position < GSTEP_MAX_AXES; position++) {
        if (position < module->rank) fixed[axis_at(module->rank, position)] = wanted[position];
        if (position >= module->rank && wanted[position])
            return FAIL(GSTEP_ERROR_ARGUMENT, "there are more cuts than the grid has axes; give one number for each");
    }
    double best = INFINITY;
    for (int z = rank_count; z >= 1; z--) {
        for (int y = rank_count / z; y >= 1 && rank_count % z == 0; y--) {
            int cuts[AXES] = {z, y, rank_count / z / y};
            bool is_wanted = rank_count / z % y == 0;
            for (int axis = 0; axis < AXES; axis++) is_wanted &= !fixed[axis] || fixed[axis] == cuts[axis];
            if (!is_wanted) continue;
            if (torn < 0) torn = torn_axis(habits, cuts);
            double cost = cost_of(division, cuts, habits);
            if (torn_axis(habits, cuts) >= 0 || cost >= best) continue;
            best = cost;
            for (int axis = 0; axis < AXES; axis++) division->cuts[axis] = cuts[axis];
        }
    }
    if (best < INFINITY) return GSTEP_OK;
    if (torn >= 0) return refuse_far_read(module, torn, habits->far_reads.changing[torn]);
    return FAIL(GSTEP_ERROR_ARGUMENT, "the cuts must multiply to the number of ranks, %d; give 0 for any to be chosen",
                rank_count);
}

/* Parts */

static int64_t cut_at(const struct division *division, int axis, int64_t number) {
    int64_t size = division->sizes[axis], cuts = division->cuts[axis];
    return size / cuts * number + min_i64(number, size % cuts);
}

struct box whole_grid_box(const struct division *division) {
    return (struct box){{}, {division->sizes[AXIS_Z], division->sizes[AXIS_Y], division->sizes[AXIS_X]}};
}

struct box owned_box(const struct division *division, int rank) {
    struct box box;
    for (int axis = AXIS_X; axis >= 0; rank /= division->cuts[axis--]) {
        box.first[axis] = cut_at(division, axis, rank % division->cuts[axis]);
        box.count[axis] = cut_at(division, axis, rank % division->cuts[axis] + 1) - box.first[axis];
    }
    return box;
}

int middle_rank(const struct division *division) {
    int rank = 0;
    for (int axis = 0; axis < AXES; axis++) rank = rank * division->cuts[axis] + (division->cuts[axis] > 2);
    return rank;
}

// A widened box stops at a wall, so that the field's own rule applies there.
static void widen(const struct division *division, struct box *box, int axis, int64_t low, int64_t high) {
    int64_t first = box->first[axis] - low, end = box_end(*box, axis) + high;
    if (!division->periodic[axis]) first = max_i64(first, 0), end = min_i64(end, division->sizes[axis]);
    box->first[axis] = first, box->count[axis] = end - first;
}

struct box needed_box(const struct division *division, int rank) {
    struct box box = owned_box(division, rank);
    for (int axis = 0; axis < AXES && box_cells(box); axis++)
        widen(division, &box, axis, division->halo.on[axis][LOW], division->halo.on[axis][HIGH]);
    return box;
}

// A rank that owns nothing still steps one cell, to keep its scalars. Rows get a length that suits wide loads.
struct box held_box(const struct division *division, int rank) {
    struct box box = needed_box(division, rank);
    for (int axis = 0; axis < AXES; axis++) {
        if (division->cuts[axis] == 1 || !division->sizes[axis]) continue;
        int64_t count = round_up(max_i64(box.count[axis], 1), axis == AXIS_X ? ROW_GRAIN : 1);
        widen(division, &box, axis, 0, count - box.count[axis]);
        widen(division, &box, axis, count - box.count[axis], 0);
    }
    return box;
}

/* Parcels. A halo may reach past the nearest neighbour, and more than once around a periodic axis. */

static int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }

struct search {
    struct arena *arena;
    const struct division *division;
    struct box sender, receiver, needed;
    parcel_list found;
};

static void add_parcels(struct search *s, struct parcel parcel, int axis) {
    if (axis == AXES) {
        if (parcel.axis >= 0) PUSH(s->arena, s->found, parcel);
        return;
    }
    int64_t size = s->division->sizes[axis], needed_end = box_end(s->needed, axis);
    for (int64_t lap = floor_div(s->needed.first[axis], size) * size; lap < needed_end; lap += size) {
        int64_t first = max_i64(s->sender.first[axis] + lap, s->needed.first[axis]);
        int64_t end = min_i64(box_end(s->sender, axis) + lap, needed_end);
        if (first >= end) continue;
        struct parcel next = parcel;
        next.received.first[axis] = first, next.sent.first[axis] = first - lap;
        next.received.count[axis] = next.sent.count[axis] = end - first;
        if (next.axis < 0 && first != s->receiver.first[axis])
            next.axis = axis, next.side = first > s->receiver.first[axis] ? LOW : HIGH;
        add_parcels(s, next, axis + 1);
    }
}

parcel_list find_parcels(struct arena *arena, const struct division *division, int sender, int receiver) {
    struct search search = {arena, division, owned_box(division, sender), owned_box(division, receiver),
                            needed_box(division, receiver)};
    if (box_cells(search.needed)) add_parcels(&search, (struct parcel){.axis = -1}, 0);
    return search.found;
}
