// Records. Each rank keeps its own cells of a region until the run ends, and rank 0 then puts them together.
#include "ranks/spread.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

gstep_status recordings_prepare(struct spread *s, struct evaluator *evaluator) {
    for (int record = 0; record < s->whole->module->records.count; record++) {
        TRY(history_describe(s->whole, evaluator, record));
        const struct slice *slices = s->pieces.regions[record];
        for (int axis = 0; axis < AXES && slices; axis++)
            s->recordings[record].spans[axis] = (struct span){evaluate_integer(evaluator, slices[axis].start),
                                                              evaluate_integer(evaluator, slices[axis].stride),
                                                              evaluate_integer(evaluator, slices[axis].count)};
    }
    return GSTEP_OK;
}

// The cells of the region that lie in a box, by their places in a row of the record.
static struct box share_of(const struct recording *recording, struct box box) {
    struct box share;
    for (int axis = 0; axis < AXES; axis++) {
        struct span span = recording->spans[axis];
        int64_t first = ceil_div(max_i64(box.first[axis] - span.start, 0), span.stride);
        int64_t end = min_i64(ceil_div(max_i64(box_end(box, axis) - span.start, 0), span.stride), span.count);
        share.first[axis] = first, share.count[axis] = max_i64(end - first, 0);
    }
    return share;
}

// A single index that another rank owns becomes the box's first, whose rows are never used.
void share_recordings(const struct spread *s, struct block *block) {
    const struct module *global = s->whole->module;
    for (int record = 0; record < global->records.count; record++) {
        if (!s->pieces.regions[record]) continue;
        const struct recording *recording = &s->recordings[record];
        struct box share = share_of(recording, block->owned);
        for (int axis = 0; axis < AXES; axis++) {
            struct span span = recording->spans[axis];
            block->parameters[share_parameter(global, record, axis, SHARE_START)].as_i64 =
                share.count[axis] ? span.start + share.first[axis] * span.stride - block->box.first[axis] : 0;
            block->parameters[share_parameter(global, record, axis, SHARE_COUNT)].as_i64 = share.count[axis];
        }
    }
}

static char *end_of(const struct history *history) {
    return history->values + (size_t)history->count * history->row_bytes;
}

// Their values are in place.
static void count_rows(struct history *history, const struct history *rows) {
    memcpy(history->steps + history->count, rows->steps, sizeof *rows->steps * (size_t)rows->count);
    history->count += rows->count;
}

gstep_status recordings_take(struct spread *s, const struct piece *piece) {
    for (int i = 0; i < piece->records.count; i++) {
        int record = piece->records.at[i];
        const struct history *rows = &s->part.simulations[piece->number]->histories[i];
        if (record < 0 || !rows->count) continue;
        struct history *history =
            s->pieces.regions[record] ? &s->recordings[record].rows : &s->whole->histories[record];
        if (history->row_bytes != rows->row_bytes) history->capacity = 0, history->row_bytes = rows->row_bytes;
        TRY(history_reserve(history, rows->count));
        memcpy(end_of(history), rows->values, (size_t)rows->count * rows->row_bytes);
        count_rows(history, rows);
    }
    return GSTEP_OK;
}

static void place_rows(struct spread *s, int record, struct box share, char *values) {
    const struct history *history = &s->whole->histories[record];
    const struct span *spans = s->recordings[record].spans;
    struct box row = {{}, {spans[AXIS_Z].count, spans[AXIS_Y].count, spans[AXIS_X].count}};
    size_t size = gstep_type_size(history->row.type);
    for (size_t i = 0; i < (size_t)s->recordings[record].rows.count; i++)
        copy_cells(s, (struct holding){.box = row, .host = end_of(history) + i * history->row_bytes},
                   (struct holding){.box = share, .host = values + i * (size_t)box_cells(share) * size}, share, size);
}

static void collect_rows(struct spread *s, int record, char *inbox) {
    const gstep_transport *transport = &s->transport;
    const struct history *rows = &s->recordings[record].rows;
    struct history *history = &s->whole->histories[record];
    for (int rank = 0; rank < transport->count; rank++) {
        struct box share = share_of(&s->recordings[record], owned_box(&s->division, rank));
        size_t bytes = (size_t)(rows->count * box_cells(share)) * gstep_type_size(history->row.type);
        if (!bytes) continue;
        if (rank && rank == transport->rank)
            transport->trade(transport->context, &(gstep_message){rows->values, bytes, 0, true}, 1);
        if (transport->rank) continue;
        if (rank) transport->trade(transport->context, &(gstep_message){inbox, bytes, rank, false}, 1);
        place_rows(s, record, share, rank ? inbox : rows->values);
    }
    if (!s->whole->module->records.at[record].slices)
        transport->broadcast(transport->context, end_of(history), (size_t)rows->count * history->row_bytes, 0);
    if (!history->is_elsewhere) count_rows(history, rows);
}

gstep_status recordings_gather(struct spread *s) {
    for (int record = 0; record < s->whole->module->records.count; record++) {
        struct history *rows = &s->recordings[record].rows, *history = &s->whole->histories[record];
        if (!rows->count) continue;
        char *inbox = s->transport.rank ? nullptr : malloc((size_t)rows->count * history->row_bytes + 1);
        if (!s->transport.rank && !inbox) keep_status(s, OUT_OF_MEMORY());
        if (!history->is_elsewhere) ATTEMPT(s, history_reserve(history, rows->count));
        gstep_status status = agree_on_status(s);
        if (!status) collect_rows(s, record, inbox);
        free(inbox);
        rows->count = 0;
        TRY(status);
    }
    return GSTEP_OK;
}
