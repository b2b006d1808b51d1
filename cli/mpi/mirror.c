#include "mpi/orders.h"

#include <stdlib.h>
#include <string.h>

constexpr int PIECE_BYTES = 1 << 22;

#define AGREE(call)                                                                                                    \
    do {                                                                                                               \
        gstep_status agreed = agree(call);                                                                             \
        if (agreed) return agreed;                                                                                     \
    } while (0)

static gstep_status mirror_program(const char *path) {
    size_t bytes = member.rank ? 0 : strlen(member.source) + 1;
    broadcast(&bytes, sizeof bytes);
    char *text = malloc(bytes);
    if (text && !member.rank) memcpy(text, member.source, bytes);
    gstep_status status = agree(need(text));
    if (!status) broadcast(text, bytes);
    if (!status && member.rank) status = gstep_program_parse(text, path, &member.program);
    free(text);
    return agree(status);
}

// They come in the order of the symbols. The other ranks' are still empty.
static gstep_status mirror_tables(const struct tables *given, gstep_binding *tables, int count) {
    const gstep_symbol *symbol;
    for (int i = 0, made = 0; made < count && (symbol = gstep_program_symbol(member.program, i)); i++) {
        if (symbol->kind != GSTEP_TABLE) continue;
        gstep_binding *table = &tables[made];
        if (given) *table = given->at[made];
        gstep_layout layout = gstep_array_layout(table->array);
        broadcast(&layout, sizeof layout);
        table->name = given ? table->name : symbol->name;
        AGREE(given ? GSTEP_OK : gstep_array_create(gstep_group_device(member.group), &layout, &table->array));
        made++;
    }
    return GSTEP_OK;
}

gstep_status mirror_simulation(const char *program_path, const struct tables *given) {
    struct {
        gstep_options settings;
        gstep_division division;
        char schedule[256];
        int table_count;
    } setup = {member.settings, member.division, "", given ? given->count : 0};
    if (member.settings.schedule) append(setup.schedule, sizeof setup.schedule, "%s", member.settings.schedule);
    broadcast(&setup, sizeof setup);
    if (member.rank) setup.settings.progress = nullptr;
    if (setup.settings.schedule) setup.settings.schedule = setup.schedule;
    AGREE(mirror_program(program_path));

    gstep_binding *tables = calloc((size_t)setup.table_count + 1, sizeof *tables);
    gstep_status status = agree(need(tables));
    if (!status && tables) status = mirror_tables(given, tables, setup.table_count);
    if (!status)
        status = gstep_group_simulate(member.group, member.program, tables, setup.table_count, &setup.settings,
                                      &setup.division, &member.simulation);
    for (int i = 0; i < setup.table_count && tables && !given; i++) gstep_array_release(tables[i].array);
    free(tables);
    return status;
}

static gstep_status mirror_table(const char *name) {
    static char piece[PIECE_BYTES];
    gstep_array *array;
    AGREE(gstep_simulation_array(member.simulation, name, &array));
    gstep_layout layout = gstep_array_layout(array);
    size_t size = gstep_type_size(layout.type), count = layout_count(&layout);
    gstep_status status = GSTEP_OK;
    for (size_t first = 0, length; first < count; first += length) {
        length = smaller(count - first, PIECE_BYTES / size);
        if (!status && !member.rank) status = gstep_array_read(array, first, length, piece);
        broadcast(piece, length * size);
        if (!status && member.rank) status = gstep_array_write(array, first, length, piece);
    }
    gstep_array_release(array);
    return status;
}

// The name and the type are the program's own, so none of these calls can fail.
static void mirror_number(const gstep_symbol *symbol) {
    union {
        int64_t integer;
        double real;
    } value;
    if (symbol->type == GSTEP_I64)
        gstep_simulation_get_integer(member.simulation, symbol->name, &value.integer);
    else
        gstep_simulation_get(member.simulation, symbol->name, &value.real);
    broadcast(&value, sizeof value);
    if (symbol->type == GSTEP_I64)
        gstep_simulation_set_integer(member.simulation, symbol->name, value.integer);
    else
        gstep_simulation_set(member.simulation, symbol->name, value.real);
}

gstep_status mirror_state(void) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(member.program, i)); i++) {
        if (symbol->kind == GSTEP_TABLE) AGREE(mirror_table(symbol->name));
        if (symbol->kind == GSTEP_PARAMETER || symbol->kind == GSTEP_SCALAR) mirror_number(symbol);
    }
    int64_t step = -1;
    if (member.is_resumed) gstep_simulation_get_integer(member.simulation, "step", &step);
    broadcast(&step, sizeof step);
    return agree(step < 0 ? GSTEP_OK : gstep_simulation_resume(member.simulation, step));
}
