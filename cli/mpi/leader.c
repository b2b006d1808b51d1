// Turns what rank 0's run needs into orders.
#include "mpi/orders.h"

#include "files/format.h"
#include "run/state.h"

#include <string.h>

static struct order order_for(enum order_kind kind, const gstep_symbol *field, const char *text, int64_t number) {
    struct order order = {kind, .number = number};
    while (field && gstep_program_symbol(member.program, order.field) != field) order.field++;
    if (text) append(order.text, sizeof order.text, "%s", text);
    return order;
}

static exit_status open_device(const char *name, gstep_device **device) {
    TRY(check(give_order(order_for(OPEN_DEVICE, nullptr, name ? name : "auto", 0), nullptr)));
    *device = gstep_group_device(member.group);
    return EXIT_OK;
}

static exit_status note_shape(struct state *state, const gstep_symbol *field, const gstep_layout *layout) {
    gstep_options *settings = &state->settings;
    char given[SHAPE_BYTES], known[SHAPE_BYTES];
    int leading = field->items > 0;
    size_t bytes = sizeof *layout->shape * (size_t)field->axes;
    shape_text(layout->rank, layout->shape, given);
    if (layout->rank != leading + field->axes || (leading && layout->shape[0] != field->items))
        return REFUSE("the data of `%s` is %s, which does not fit its declaration; give it those axes, in that order",
                      field->name, given);
    if (!settings->axes) settings->axes = field->axes, memcpy(settings->shape, layout->shape + leading, bytes);
    if (settings->axes == field->axes && !memcmp(settings->shape, layout->shape + leading, bytes)) return EXIT_OK;
    return REFUSE("the grid is %s, but the data of `%s` is %s; give arrays of one shape",
                  shape_text(settings->axes, settings->shape, known), field->name, given);
}

static exit_status create(struct state *state, const gstep_binding *tables, int count) {
    member.program = state->program, member.source = state->text, member.settings = state->settings;
    TRY(check(give_order(order_for(CREATE, nullptr, member.program_path, 0), &(struct tables){tables, count})));
    state->simulation = member.simulation;
    return EXIT_OK;
}

static exit_status run(int64_t steps, gstep_report *report) {
    return check(give_order(order_for(RUN, nullptr, nullptr, steps), report));
}

static void close_simulation(void) { give_order((struct order){CLOSE}, nullptr); }

static gstep_layout layout_of(const gstep_symbol *field) {
    gstep_layout whole;
    gstep_simulation_part(member.simulation, field->name, 0, &whole, &(gstep_box){});
    return whole;
}

static exit_status move_elements(enum order_kind kind, const gstep_symbol *field, size_t first, size_t count,
                                 char *data) {
    gstep_layout whole = layout_of(field);
    gstep_box all = {};
    memcpy(all.shape, whole.shape, sizeof all.shape);
    struct order order = order_for(kind, field, nullptr, 0);
    for (size_t done = 0, length; done < count; done += length) {
        length = next_box(&all, whole.rank, first + done, count - done, &order.box);
        TRY(check(give_order(order, data + done * gstep_type_size(whole.type))));
    }
    return EXIT_OK;
}

static exit_status read_elements(const gstep_symbol *field, size_t first, size_t count, void *to) {
    return move_elements(GATHER, field, first, count, to);
}

static exit_status write_elements(void *field, size_t first, size_t count, const void *from) {
    return move_elements(SCATTER, field, first, count, (char *)from);
}

static exit_status fill(const gstep_symbol *field, const void *element) {
    struct order order = order_for(FILL, field, nullptr, 0);
    memcpy(&order.number, element, gstep_type_size(layout_of(field).type));
    return check(give_order(order, nullptr));
}

// Data that must be converted, or unpacked from another format, passes through this rank in pieces.
static exit_status load(const gstep_symbol *field, struct source *source) {
    gstep_type type = layout_of(field).type;
    bool is_plain = find_format(source->path) == &npy_format && source_file_bytes(source) >= 0 && !source->is_fortran &&
                    !source->is_big_endian && is_stored_as(source->element, type);
    if (!is_plain) return source_stream(source, type, write_elements, (void *)field);
    return check(give_order(order_for(LOAD, field, source->path, ftello(source->file)), nullptr));
}

static exit_status save(const gstep_symbol *field, const struct draft *draft, int64_t offset) {
    if (!give_order(order_for(SAVE, field, draft_file(draft), offset), nullptr)) return EXIT_OK;
    return FAIL("%s was not saved: %s", draft->label, gstep_last_error());
}

static exit_status extend_range(const gstep_symbol *field, struct range *range) {
    return check(give_order(order_for(FIND_RANGE, field, nullptr, 0), range));
}

static void print_division(bool as_json) {
    gstep_division division = gstep_simulation_division(member.simulation);
    gstep_traffic traffic = gstep_simulation_traffic(member.simulation);
    char cuts[SHAPE_BYTES] = "";
    for (int i = 0; i < GSTEP_MAX_AXES && division.cuts[i]; i++)
        append(cuts, sizeof cuts, "%s%d", !i ? "" : as_json ? ", " : "x", division.cuts[i]);
    bool overlaps = division.overlap == GSTEP_OVERLAP_ON;
    if (as_json)
        printf(", \"ranks\": %d, \"cuts\": [%s], \"halo_steps\": %d, \"overlap\": %s, \"exchanges\": %lld",
               member.count, cuts, division.halo_steps, overlaps ? "true" : "false", (long long)traffic.exchanges);
    else if (traffic.exchanges)
        printf("%d ranks, cut %s: %lld %sexchanges of halos for %d step%s\n", member.count, cuts,
               (long long)traffic.exchanges, overlaps ? "overlapped " : "", division.halo_steps,
               division.halo_steps == 1 ? "" : "s");
    else
        printf("%d rank%s, cut %s: no halos were exchanged\n", member.count, member.count == 1 ? "" : "s", cuts);
}

const struct cluster mpi_cluster = {open_device,   note_shape, create, run,  close_simulation, layout_of,
                                    read_elements, fill,       load,   save, extend_range,     print_division};
