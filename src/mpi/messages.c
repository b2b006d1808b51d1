// Typed messages. MPI checks no types, so a label with the type and the length goes first, and then come the chunks.
#include "mpi/group.h"

#include <stdio.h>
#include <string.h>

enum { TYPE, COUNT, LABEL_WORDS }; // With no type, the sender has failed.
constexpr int MOST_TAG = 32767;    // The least that MPI promises.

struct end {
    gstep_span span;
    int peer;
    char *memory;        // Of the span, if MPI can reach that.
    gstep_status status; // A chunk that cannot be moved ends the message, or is dropped.
    size_t done, count;  // Elements of the message.
    size_t element_bytes;
    int64_t label[LABEL_WORDS];
    void *cuda_context;
};

static gstep_status prepare(gstep_group *group, struct end *end, int direction) {
    const gstep_span *span = &end->span;
    if (!gstep_type_size(span->type) || (!span->array && !span->host && span->count))
        return FAIL(GSTEP_ERROR_ARGUMENT, "a span needs an element type and memory, and must lie within its array");
    if (!span->array) {
        end->memory = span->host;
        return GSTEP_OK;
    }
    gstep_layout layout = gstep_array_layout(span->array);
    size_t count = 1;
    for (int axis = 0; axis < layout.rank; axis++) count *= (size_t)layout.shape[axis];
    if (layout.type != span->type || span->first > count || span->count > count - span->first)
        return FAIL(GSTEP_ERROR_ARGUMENT, "%zu elements of %s from element %zu on are not in an array of %zu of %s",
                    span->count, gstep_type_name(span->type), span->first, count, gstep_type_name(layout.type));
    const gstep_device *device = gstep_array_device(span->array);
    end->cuda_context = cuda_context_of(&group->transport, device);
    bool is_reachable = end->cuda_context || !strcmp(gstep_device_id(device), "cpu");
    return is_reachable ? gstep_array_native(span->array, nullptr, (void **)&end->memory)
                        : reserve_buffer(group, direction);
}

static size_t next_count(const struct end *end) {
    return end->done < end->count
               ? (size_t)min_i64((int64_t)(end->count - end->done), CHUNK_BYTES / (int64_t)end->element_bytes)
               : 0;
}

static void *next_place(const gstep_group *group, const struct end *end, int direction) {
    return end->memory && !end->status ? end->memory + (end->span.first + end->done) * end->element_bytes
                                       : group->buffers[direction];
}

static gstep_status check_label(const struct end *in, const int64_t label[LABEL_WORDS]) {
    if (!label[TYPE]) return FAIL(GSTEP_ERROR_ARGUMENT, "rank %d failed to send its message", in->peer);
    if (label[TYPE] == in->span.type && (size_t)label[COUNT] == in->span.count) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT,
                "rank %d sent %lld elements of %s, but %zu of %s are expected; make both ends agree", in->peer,
                (long long)label[COUNT], gstep_type_name((gstep_type)label[TYPE]), in->span.count,
                gstep_type_name(in->span.type));
}

static void send_next(gstep_group *group, struct end *out, int tag, MPI_Request *request) {
    size_t count = next_count(out);
    if (!count) return;
    void *from = next_place(group, out, OUTWARD);
    if (!out->memory) out->status = gstep_array_read(out->span.array, out->span.first + out->done, count, from);
    MPI_Isend(from, out->status ? 0 : (int)(count * out->element_bytes), MPI_BYTE, out->peer, tag, group->messages,
              request);
    out->done = out->status ? out->count : out->done + count;
}

static void take_label(gstep_group *group, struct end *in, int sender) {
    in->peer = sender;
    in->element_bytes = gstep_type_size((gstep_type)in->label[TYPE]);
    in->count = in->label[TYPE] ? (size_t)in->label[COUNT] : 0;
    if (!in->status) in->status = check_label(in, in->label);
    // With nowhere to drop the chunks, the sender would wait for ever.
    if (in->status && in->count && reserve_buffer(group, INWARD)) MPI_Abort(group->messages, 1);
}

static void take_chunk(gstep_group *group, struct end *in, const MPI_Status *arrival) {
    size_t count = next_count(in);
    int bytes;
    MPI_Get_count(arrival, MPI_BYTE, &bytes);
    if (!bytes) in->status = check_label(in, (int64_t[LABEL_WORDS]){}), in->count = 0;
    if (!in->memory && !in->status)
        in->status = gstep_array_write(in->span.array, in->span.first + in->done, count, group->buffers[INWARD]);
    in->done += count;
}

static void receive_next(gstep_group *group, struct end *in, int tag, const MPI_Status *arrival, MPI_Request *request) {
    if (in->count)
        take_chunk(group, in, arrival);
    else
        take_label(group, in, arrival->MPI_SOURCE);
    int bytes = (int)(next_count(in) * in->element_bytes);
    if (bytes) MPI_Irecv(next_place(group, in, INWARD), bytes, MPI_BYTE, in->peer, tag, group->messages, request);
}

// Each direction goes at its own pace, since the other rank may send only after it has received.
static void trade(gstep_group *group, struct end *out, struct end *in, int tag) {
    MPI_Request requests[DIRECTIONS] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    out->label[TYPE] = out->status ? 0 : out->span.type, out->label[COUNT] = (int64_t)out->span.count;
    out->element_bytes = gstep_type_size(out->span.type);
    out->count = out->status ? 0 : out->span.count;
    if (out->peer != MPI_PROC_NULL)
        MPI_Isend(out->label, LABEL_WORDS, MPI_INT64_T, out->peer, tag, group->messages, &requests[OUTWARD]);
    if (in->peer != MPI_PROC_NULL)
        MPI_Irecv(in->label, LABEL_WORDS, MPI_INT64_T, in->peer, tag, group->messages, &requests[INWARD]);
    for (int direction = OUTWARD; direction != MPI_UNDEFINED;) {
        MPI_Status arrival;
        MPI_Waitany(DIRECTIONS, requests, &direction, &arrival);
        if (direction == OUTWARD) send_next(group, out, tag, &requests[OUTWARD]);
        if (direction == INWARD) receive_next(group, in, tag, &arrival, &requests[INWARD]);
    }
}

gstep_status gstep_group_exchange(gstep_group *group, gstep_span sent, int to, gstep_span received, int from, int tag) {
    REQUIRE(group);
    TRY(check_thread());
    int count = group->transport.count;
    if ((to != MPI_PROC_NULL && (to < 0 || to >= count)) || tag < 0 || tag > MOST_TAG ||
        (from != MPI_PROC_NULL && from != MPI_ANY_SOURCE && (from < 0 || from >= count)))
        return FAIL(GSTEP_ERROR_ARGUMENT, "a message needs ranks from 0 to %d, and a tag from 0 to %d", count - 1,
                    MOST_TAG);
    struct end out = {sent, to}, in = {received, from};
    if (to != MPI_PROC_NULL) out.status = prepare(group, &out, OUTWARD);
    char cause[512];
    snprintf(cause, sizeof cause, "%s", out.status ? gstep_last_error() : "");
    if (from != MPI_PROC_NULL) in.status = prepare(group, &in, INWARD);
    void *context = out.cuda_context ? out.cuda_context : in.cuda_context;
    push_cuda_context(context);
    trade(group, &out, &in, tag);
    pop_cuda_context(context);
    return *cause ? gstep_fail(out.status, cause) : out.status ? out.status : in.status;
}
