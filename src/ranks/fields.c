// The caller's way to a rank's part of a field.
#include "ranks/spread.h"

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

static gstep_status transfer(gstep_simulation *simulation, const char *name, const gstep_box *box, char *data,
                             bool is_write) {
    int variable;
    gstep_layout whole;
    gstep_box owned;
    TRY(find_field(simulation, name, &variable));
    struct spread *s = simulation->spread;
    TRY(gstep_simulation_part(simulation, name, s->transport.rank, &whole, &owned));
    if (!box) box = &owned;
    for (int i = 0; i < whole.rank; i++)
        if (box->shape[i] < 0 || box->start[i] < owned.start[i] ||
            box->shape[i] > owned.start[i] + owned.shape[i] - box->start[i])
            return FAIL(GSTEP_ERROR_ARGUMENT, "rank %d does not own all of those cells of `%s`; keep to its part",
                        s->transport.rank, name);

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
    s->halos.is_overwritten |= is_write;
    variable += leading ? (int)box->start[0] : 0;
    for (size_t i = 0; i < items && !status; i++, variable++)
        status = (is_write ? write_cells : read_cells)(s, holding_of(&s->part, variable), cells,
                                                       gstep_type_size(whole.type), data + i * item_bytes);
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
