// The caller's way to a rank's part of a field.
#include "ranks/spread.h"

#include "support/integers.h"

enum { RELAY_BYTES = 32 << 20 };

static gstep_status find_field(const gstep_simulation *simulation, const char *name, int *first_variable) {
    REQUIRE(simulation);
    if (!simulation->spread)
        return FAIL(GSTEP_ERROR_ARGUMENT, "this simulation is not spread over ranks; use its arrays");
    int symbol = find_symbol(simulation->module, name, 1 << GSTEP_FIELD, "field");
    if (symbol < 0) return GSTEP_ERROR_ARGUMENT;
    for (*first_variable = 0; simulation->module->variables.at[*first_variable].symbol != symbol;) ++*first_variable;
    return GSTEP_OK;
}

gstep_status gstep_simulation_part(const gstep_simulation *simulation, const char *name, int rank, gstep_layout *whole,
                                   gstep_box *owned) {
    REQUIRE(whole);
    REQUIRE(owned);
    int variable;
    TRY(find_field(simulation, name, &variable));
    const struct module *module = simulation->module;
    const struct spread *s = simulation->spread;
    if (rank < 0 || rank >= s->transport.count)
        return FAIL(GSTEP_ERROR_ARGUMENT, "there is no rank %d among %d", rank, s->transport.count);
    int items = module->symbols.at[module->variables.at[variable].symbol].items;
    struct box box = owned_box(&s->division, rank);
    *whole = (gstep_layout){module->variables.at[variable].type, items > 0, {items}};
    *owned = (gstep_box){.shape = {items}};
    for (int position = 0; position < module->rank; position++, whole->rank++) {
        int axis = axis_at(module->rank, position);
        whole->shape[whole->rank] = s->division.sizes[axis];
        owned->start[whole->rank] = box.first[axis], owned->shape[whole->rank] = box.count[axis];
    }
    return GSTEP_OK;
}

struct transfer {
    struct spread *s;
    int variable;
    bool is_write;
};

// On a GPU the cells pass through a dense array.
static gstep_status relay(const struct transfer *t, struct box cells, char *host, gstep_array *dense) {
    struct holding field = holding_of(&t->s->part, t->variable), other = {dense, 0, cells, host};
    size_t size = variable_size(t->s, t->variable), bytes = (size_t)box_cells(cells) * size;
    if (dense && t->is_write) TRY(gstep_array_write(dense, 0, bytes, host));
    TRY(copy_cells(t->s, t->is_write ? field : other, t->is_write ? other : field, cells, size));
    TRY(finish_copies(t->s));
    return dense && !t->is_write ? gstep_array_read(dense, 0, bytes, host) : GSTEP_OK;
}

static gstep_status transfer_cells(const struct transfer *t, struct box cells, char *host) {
    if (is_on_host(t->s)) return relay(t, cells, host, NULL);
    size_t size = variable_size(t->s, t->variable), bytes = (size_t)box_cells(cells) * size;
    if (bytes > RELAY_BYTES) {
        int axis = cells.count[AXIS_Z] > 1 ? AXIS_Z : cells.count[AXIS_Y] > 1 ? AXIS_Y : AXIS_X;
        struct box front = cells, back = cells;
        front.count[axis] /= 2, back.first[axis] += front.count[axis], back.count[axis] -= front.count[axis];
        TRY(transfer_cells(t, front, host));
        return transfer_cells(t, back, host + (size_t)box_cells(front) * size);
    }
    gstep_array *dense;
    TRY(gstep_array_create(t->s->whole->device, &(gstep_layout){GSTEP_U8, 1, {(int64_t)bytes}}, &dense));
    gstep_status status = relay(t, cells, host, dense);
    gstep_array_release(dense);
    return status;
}

static gstep_status transfer(gstep_simulation *simulation, const char *name, const gstep_box *box, char *data,
                             bool is_write) {
    struct transfer t = {.is_write = is_write};
    gstep_layout whole;
    gstep_box owned;
    TRY(find_field(simulation, name, &t.variable));
    t.s = simulation->spread;
    TRY(gstep_simulation_part(simulation, name, t.s->transport.rank, &whole, &owned));
    if (!box) box = &owned;
    for (int i = 0; i < whole.rank; i++)
        if (box->shape[i] < 0 || box->start[i] < owned.start[i] ||
            box->shape[i] > owned.start[i] + owned.shape[i] - box->start[i])
            return FAIL(GSTEP_ERROR_ARGUMENT, "rank %d does not own all of those cells of `%s`; keep to its part",
                        t.s->transport.rank, name);

    int rank = simulation->module->rank, leading = whole.rank - rank;
    struct box cells = {.count = {1, 1, 1}};
    for (int position = 0; position < rank; position++) {
        cells.first[axis_at(rank, position)] = box->start[leading + position];
        cells.count[axis_at(rank, position)] = box->shape[leading + position];
    }
    size_t items = leading ? (size_t)box->shape[0] : 1,
           item_bytes = (size_t)box_cells(cells) * gstep_type_size(whole.type);
    if (!items || !item_bytes) return GSTEP_OK;
    REQUIRE(data);
    if (is_write && whole.type == GSTEP_BOOL) TRY(check_bools((const uint8_t *)data, items * item_bytes));

    gstep_status status = GSTEP_OK;
    pthread_mutex_lock(&simulation->mutex);
    t.s->halos.is_overwritten |= is_write;
    t.variable += leading ? (int)box->start[0] : 0;
    for (size_t i = 0; i < items && !status; i++, t.variable++)
        status = transfer_cells(&t, cells, data + i * item_bytes);
    pthread_mutex_unlock(&simulation->mutex);
    return status;
}

gstep_status gstep_simulation_read(gstep_simulation *simulation, const char *name, const gstep_box *box, void *data) {
    return transfer(simulation, name, box, data, false);
}

gstep_status gstep_simulation_write(gstep_simulation *simulation, const char *name, const gstep_box *box,
                                    const void *data) {
    return transfer(simulation, name, box, (char *)data, true);
}
