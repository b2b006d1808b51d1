// Exchanges: each rank gets one message from every rank that owns some of its halo, corners included.
#include "ranks/spread.h"

#include "support/integers.h"

// Each field's cells in a message start on a multiple of any element's size.
static size_t packed_bytes(const struct spread *s, const struct link *link, int variable) {
    return (size_t)round_up(link->cells * (int64_t)variable_size(s, variable), sizeof(word));
}

static size_t message_bytes(const struct spread *s, const struct link *link) {
    size_t bytes = 0;
    for (int i = 0; i < local_module(s)->variables.count; i++)
        if (s->halos.is_stale[i]) bytes += packed_bytes(s, link, i);
    return bytes;
}

static void mark_all(struct spread *s, bool is_stale) {
    for (int i = 0; i < local_module(s)->variables.count; i++) s->halos.is_stale[i] = is_stale && is_field(s, i);
    s->halos.spent = is_stale ? s->division.halo : (struct margins){};
}

static gstep_status mail_create(struct spread *s, struct mail *mail) {
    gstep_device *device = s->whole->device;
    size_t bytes = 0;
    for (int peer = 0, own = s->transport.rank; peer < s->transport.count; peer++) {
        bool is_out = mail == &s->halos.out;
        struct link link = {peer, find_parcels(s->arena, &s->division, is_out ? own : peer, is_out ? peer : own)};
        EACH(parcel, link.parcels) link.cells += box_cells(parcel->sent);
        if (link.cells) PUSH(s->arena, mail->links, link);
        bytes += message_bytes(s, &link);
    }
    TRY(create_bytes(device, bytes, &mail->array));
    bool is_reachable = is_on_host(s) || (s->transport.takes_device_memory && device->target.family == FAMILY_CUDA);
    return is_reachable ? GSTEP_OK : gstep_host_allocate(device, bytes, &mail->pinned);
}

gstep_status halos_create(struct spread *s) {
    struct halos *halos = &s->halos;
    halos->is_stale = NEW(s->arena, bool, local_module(s)->variables.count);
    TRY(arena_status(s->arena));
    mark_all(s, true);
    TRY(mail_create(s, &halos->out));
    TRY(mail_create(s, &halos->in));
    mark_all(s, false);
    halos->messages = NEW(s->arena, gstep_message, halos->out.links.count + halos->in.links.count);
    return arena_status(s->arena);
}

void halos_free(struct spread *s) {
    gstep_array_release(s->halos.out.array), gstep_array_release(s->halos.in.array);
    gstep_host_free(s->halos.out.pinned), gstep_host_free(s->halos.in.pinned);
}

/* Accounts */

void halos_discard(struct spread *s) { mark_all(s, true); }

int64_t halos_room(const struct spread *s, const struct margins *reach) {
    int64_t passes = INT64_MAX;
    for (int axis = 0; axis < AXES; axis++)
        for (int side = 0; side < SIDES; side++)
            if (s->division.cuts[axis] > 1 && reach->on[axis][side])
                passes = min_i64(passes, (s->division.halo.on[axis][side] - s->halos.spent.on[axis][side]) /
                                             reach->on[axis][side]);
    return passes;
}

void halos_spend(struct spread *s, const struct course *course, int64_t passes) {
    bool writes = false;
    EACH(assignment, course->writer->module.segments.at[0]->assignments) {
        if (is_field(s, assignment->variable)) s->halos.is_stale[assignment->variable] = writes = true;
    }
    for (int axis = 0; axis < AXES && writes; axis++)
        for (int side = 0; side < SIDES && s->division.cuts[axis] > 1; side++)
            s->halos.spent.on[axis][side] += passes * course->reach.on[axis][side];
}

/* Exchanging */

static gstep_status move_field(struct spread *s, const struct mail *mail, const struct link *link, int variable,
                               size_t offset, const struct piece *ahead) {
    size_t size = variable_size(s, variable);
    bool is_out = mail == &s->halos.out, is_in_strips = ahead && piece_writes(ahead, variable);
    EACH(parcel, link->parcels) {
        struct box cells = is_out ? parcel->sent : parcel->received;
        struct holding packed = {mail->array, offset, cells};
        struct holding field =
            holding_of(is_in_strips ? &s->halos.strips[parcel->axis][parcel->side] : &s->part, variable);
        TRY(copy_cells(s, is_out ? packed : field, is_out ? field : packed, cells, size));
        offset += (size_t)box_cells(cells) * size;
    }
    return GSTEP_OK;
}

static gstep_status move_mail(struct spread *s, const struct mail *mail, const struct piece *ahead) {
    double began = os_seconds();
    size_t offset = 0;
    EACH(link, mail->links) {
        for (int i = 0; i < local_module(s)->variables.count; i++) {
            if (!s->halos.is_stale[i]) continue;
            TRY(move_field(s, mail, link, i, offset, ahead));
            offset += packed_bytes(s, link, i);
        }
    }
    TRY(finish_copies(s));
    s->traffic.copy_seconds += os_seconds() - began;
    return GSTEP_OK;
}

void halos_pack(struct spread *s, const struct piece *ahead) { ATTEMPT(s, move_mail(s, &s->halos.out, ahead)); }

void halos_unpack(struct spread *s) {
    ATTEMPT(s, move_mail(s, &s->halos.in, nullptr));
    mark_all(s, false);
}

// Returns their bytes.
static size_t list_messages(struct spread *s, const struct mail *mail, gstep_message *messages) {
    char *memory = mail->pinned ? mail->pinned : mail->array->storage.memory;
    size_t offset = 0;
    EACH(link, mail->links) {
        *messages = (gstep_message){memory + offset, message_bytes(s, link), link->peer, mail == &s->halos.out};
        offset += messages++->bytes;
    }
    return offset;
}

void halos_trade(struct spread *s) {
    struct mail *in = &s->halos.in, *out = &s->halos.out;
    double began = os_seconds();
    size_t received = list_messages(s, in, s->halos.messages);
    size_t sent = list_messages(s, out, s->halos.messages + in->links.count);
    if (out->pinned) ATTEMPT(s, gstep_array_read(out->array, 0, sent, out->pinned));
    s->transport.trade(s->transport.context, s->halos.messages, in->links.count + out->links.count);
    if (in->pinned) ATTEMPT(s, gstep_array_write(in->array, 0, received, in->pinned));
    s->traffic.exchanges++, s->traffic.messages += out->links.count, s->traffic.bytes += (int64_t)sent;
    s->traffic.message_seconds += os_seconds() - began;
}

void halos_exchange(struct spread *s) {
    halos_pack(s, nullptr);
    halos_trade(s);
    halos_unpack(s);
}
