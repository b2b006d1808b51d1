// Hides an exchange behind the steps that lead up to it. Narrow strips along the part's sides take those steps first,
// which gives the cells that other ranks will need; these then travel while the whole part takes the same steps.
#include "ranks/spread.h"

#include "support/integers.h"

#include <stdio.h>
#include <string.h>

// The cells to be sent fill the halo of the far side of a neighbour, and need as many again to be computed.
static struct box strip_box(const struct spread *s, int axis, int side) {
    struct box box = s->part.box, owned = s->part.owned;
    int64_t first = box.first[axis], end = box_end(box, axis), width = 2 * s->division.halo.on[axis][!side];
    if (side == LOW) end = min_i64(end, owned.first[axis] + width);
    if (side == HIGH) first = max_i64(first, box_end(owned, axis) - width);
    box.first[axis] = first, box.count[axis] = end - first;
    return box;
}

gstep_status strips_create(struct spread *s) {
    EACH(link, s->halos.out.links) {
        EACH(parcel, link->parcels) {
            struct block *strip = &s->halos.strips[parcel->axis][parcel->side];
            if (strip->extents) continue;
            strip->box = strip_box(s, parcel->axis, parcel->side);
            TRY(block_create(s, strip, s->busiest->writer));
        }
    }
    return GSTEP_OK;
}

static gstep_status run_strip(struct spread *s, struct block *strip, int64_t done, int64_t passes,
                              gstep_report *report) {
    const struct module *module = local_module(s);
    for (int i = 0; i < module->variables.count; i++)
        if (is_field(s, i) && strip->arrays[i])
            TRY(copy_cells(s, holding_of(strip, i), holding_of(&s->part, i), strip->box, variable_size(s, i)));
    TRY(finish_copies(s));
    memcpy(strip->scalars, s->part.scalars, sizeof(word) * (size_t)module->variables.count);
    return block_run(strip, s->busiest->writer, done, passes, report);
}

// The messages stay with the caller's thread, which may be the only one that can send them.
struct interior {
    struct spread *s;
    int64_t done, passes;
    gstep_report *report;
    gstep_status status;
    char message[2048];
};

static void *run_interior(void *context) {
    struct interior *i = context;
    i->status = block_run(&i->s->part, i->s->busiest->writer, i->done, i->passes, i->report);
    if (i->status) snprintf(i->message, sizeof i->message, "%s", gstep_last_error());
    return nullptr;
}

void run_overlapped(struct spread *s, int64_t done, int64_t passes, gstep_report *report) {
    for (int axis = 0; axis < AXES; axis++)
        for (struct block *strip = s->halos.strips[axis]; strip < s->halos.strips[axis] + SIDES; strip++)
            if (strip->extents) ATTEMPT(s, run_strip(s, strip, done, passes, report));
    halos_spend(s, s->busiest, passes);
    halos_pack(s, s->busiest->writer);

    struct interior interior = {s, done, passes, report};
    pthread_t thread;
    if (!s->status && pthread_create(&thread, nullptr, run_interior, &interior))
        keep_status(s, FAIL(GSTEP_ERROR_MEMORY, "cannot start a thread; raise the limit on them, or turn overlap off"));
    bool has_thread = !s->status;
    halos_trade(s);
    if (has_thread) pthread_join(thread, nullptr);
    if (interior.status) keep_status(s, gstep_fail(interior.status, interior.message));
    halos_unpack(s);
}
