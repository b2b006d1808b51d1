// Boxes of a field, between the ranks that own them and rank 0.
#include "mpi/group.h"

struct gathering {
    gstep_group *group;
    gstep_simulation *simulation;
    const char *name;
    char *data;
    bool is_scatter;
    gstep_layout whole;
    gstep_box box;
    gstep_status status;
};

static gstep_status prepare(struct gathering *g, const gstep_box *box) {
    TRY(gstep_simulation_part(g->simulation, g->name, g->group->transport.count - 1, &g->whole, &g->box));
    g->box = box ? *box : whole_box(&g->whole);
    for (int axis = 0; axis < g->whole.rank; axis++)
        if (g->box.start[axis] < 0 || g->box.shape[axis] < 0 ||
            g->box.shape[axis] > g->whole.shape[axis] - g->box.start[axis])
            return FAIL(GSTEP_ERROR_ARGUMENT, "the box is not within `%s`; give a smaller one", g->name);
    if (!g->group->transport.rank && !g->data && chunks_of(&g->whole, g->box).count)
        return FAIL(GSTEP_ERROR_ARGUMENT, "rank 0 needs memory for the cells of `%s`, and gives NULL", g->name);
    return reserve_buffer(g->group, OUTWARD);
}

static gstep_box owned_within(const struct gathering *g, int rank) {
    gstep_box owned;
    gstep_simulation_part(g->simulation, g->name, rank, &(gstep_layout){}, &owned);
    for (int axis = 0; axis < g->whole.rank; axis++) {
        int64_t end = min_i64(owned.start[axis] + owned.shape[axis], g->box.start[axis] + g->box.shape[axis]);
        owned.start[axis] = max_i64(owned.start[axis], g->box.start[axis]);
        owned.shape[axis] = end - owned.start[axis];
    }
    return owned;
}

// The owner has the chunk in its buffer, and rank 0 in the caller's memory. One rank may be both.
static void move_chunk(struct gathering *g, const struct chunks *chunks, gstep_box chunk, int owner) {
    bool is_owner = g->group->transport.rank == owner, is_root = !g->group->transport.rank;
    MPI_Datatype type = chunk_type(chunks, chunk, g->box);
    void *buffer = g->group->buffers[OUTWARD],
         *place = is_root ? g->data + chunk_offset(chunks, chunk, g->box) : nullptr;
    int bytes = chunk_bytes(chunks, chunk), root = is_owner ? 0 : MPI_PROC_NULL, peer = is_root ? owner : MPI_PROC_NULL;
    if (g->is_scatter) {
        MPI_Sendrecv(place, is_root, type, peer, 0, buffer, bytes, MPI_BYTE, root, 0, g->group->own, MPI_STATUS_IGNORE);
        if (is_owner && !g->status) g->status = gstep_simulation_write(g->simulation, g->name, &chunk, buffer);
    } else {
        if (is_owner && !g->status) g->status = gstep_simulation_read(g->simulation, g->name, &chunk, buffer);
        MPI_Sendrecv(buffer, bytes, MPI_BYTE, root, 0, place, is_root, type, peer, 0, g->group->own, MPI_STATUS_IGNORE);
    }
    MPI_Type_free(&type);
}

static gstep_status move_box(struct gathering g, const gstep_box *box) {
    gstep_group *group = g.group;
    REQUIRE(group);
    TRY(gstep_group_agree(group, prepare(&g, box)));
    int own = group->transport.rank;
    for (int rank = own; rank < (own ? own + 1 : group->transport.count); rank++) {
        struct chunks chunks = chunks_of(&g.whole, owned_within(&g, rank));
        for (int64_t i = 0; i < chunks.count; i++) move_chunk(&g, &chunks, chunk_at(&chunks, i), rank);
    }
    return gstep_group_agree(group, g.status);
}

gstep_status gstep_group_gather(gstep_group *group, gstep_simulation *simulation, const char *name,
                                const gstep_box *box, void *data) {
    return move_box((struct gathering){group, simulation, name, data, false}, box);
}

gstep_status gstep_group_scatter(gstep_group *group, gstep_simulation *simulation, const char *name,
                                 const gstep_box *box, const void *data) {
    return move_box((struct gathering){group, simulation, name, (char *)data, true}, box);
}
