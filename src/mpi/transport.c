// What the core needs of MPI.
#include "mpi/group.h"

#include <stdlib.h>

enum { MOST_MESSAGE_BYTES = 1 << 30 };

struct context {
    MPI_Comm communicator;
    void *cuda_context;
    MPI_Request requests[]; // Two for each rank.
};

MPI_Comm transport_communicator(const gstep_transport *transport) {
    return ((const struct context *)transport->context)->communicator;
}

// Counts are ints, so a very long message takes several rounds.
static void trade(void *context, const gstep_message *messages, int count) {
    struct context *c = context;
    int posted = 1;
    push_cuda_context(c->cuda_context);
    for (size_t done = 0; posted; done += MOST_MESSAGE_BYTES) {
        posted = 0;
        for (const gstep_message *m = messages; m < messages + count; m++) {
            if (m->bytes <= done) continue;
            int bytes = (int)min_i64((int64_t)(m->bytes - done), MOST_MESSAGE_BYTES);
            if (m->is_sent)
                MPI_Isend((char *)m->data + done, bytes, MPI_BYTE, m->peer, 0, c->communicator, &c->requests[posted++]);
            else
                MPI_Irecv((char *)m->data + done, bytes, MPI_BYTE, m->peer, 0, c->communicator, &c->requests[posted++]);
        }
        MPI_Waitall(posted, c->requests, MPI_STATUSES_IGNORE);
    }
    pop_cuda_context(c->cuda_context);
}

static void lowest(void *context, int64_t *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, ((struct context *)context)->communicator);
}

static void gather(void *context, const void *own, size_t bytes, void *all) {
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, ((struct context *)context)->communicator);
}

static void broadcast(void *context, void *data, size_t bytes, int root) {
    for (size_t done = 0; done < bytes; done += MOST_MESSAGE_BYTES)
        MPI_Bcast((char *)data + done, (int)min_i64((int64_t)(bytes - done), MOST_MESSAGE_BYTES), MPI_BYTE, root,
                  ((struct context *)context)->communicator);
}

static void release(void *context) {
    int is_over;
    MPI_Finalized(&is_over);
    if (!is_over) MPI_Comm_free(&((struct context *)context)->communicator);
    free(context);
}

static int lowest_rank_on_node(MPI_Comm communicator, int rank) {
    MPI_Comm node;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    return rank;
}

gstep_status transport_create(MPI_Comm communicator, const gstep_device *device, gstep_transport *out) {
    struct context first;
    if (MPI_Comm_dup(communicator, &first.communicator))
        return FAIL(GSTEP_ERROR_ARGUMENT, "MPI cannot duplicate the communicator; give a valid one");
    MPI_Comm_set_errhandler(first.communicator, MPI_ERRORS_ARE_FATAL);
    *out = (gstep_transport){&first, 0, 0, 0, is_cuda_aware(), trade, lowest, gather, broadcast, release};
    MPI_Comm_rank(first.communicator, &out->rank);
    MPI_Comm_size(first.communicator, &out->count);
    out->node = lowest_rank_on_node(first.communicator, out->rank);

    struct context *context = malloc(sizeof *context + 2 * sizeof(MPI_Request) * (size_t)out->count);
    gstep_status status = gstep_ranks_agree(out, context ? GSTEP_OK : OUT_OF_MEMORY());
    out->context = status ? nullptr : context;
    if (context && !status) {
        context->communicator = first.communicator;
        context->cuda_context = device ? cuda_context_of(out, device) : nullptr;
        return GSTEP_OK;
    }
    MPI_Comm_free(&first.communicator);
    free(context);
    return status;
}
