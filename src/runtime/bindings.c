// Matches the caller's arrays with a program's fields and tables.
#include "runtime/simulation.h"

#include "support/integers.h"

#include <string.h>

constexpr int ARRAY_KINDS = 1 << GSTEP_FIELD | 1 << GSTEP_TABLE;
constexpr int UNKNOWN = -1;

gstep_type choose_real(const gstep_program *program, const gstep_binding *bindings, int count, gstep_type wanted) {
    for (int i = 0; i < count && wanted == GSTEP_REAL; i++) {
        int symbol = find_symbol(program->any_module, bindings[i].name, ARRAY_KINDS, "field or table");
        bool is_real = symbol >= 0 && program->any_module->symbols.at[symbol].type == GSTEP_REAL;
        if (is_real && bindings[i].array && is_float(bindings[i].array->layout.type))
            wanted = bindings[i].array->layout.type;
    }
    return wanted == GSTEP_REAL ? GSTEP_F32 : wanted;
}

struct binder {
    gstep_simulation *simulation;
    const struct module *module;
    const char **givers; // What each extent's size came from.
};

static const struct variable *first_variable(const struct module *module, int symbol) {
    const struct variable *variable = module->variables.at;
    while (variable->symbol != symbol) variable++;
    return variable;
}

static gstep_status note_size(const struct binder *b, int extent, int64_t size, const char *giver) {
    int64_t *known = &b->simulation->extents[extent];
    if (*known != UNKNOWN && *known != size)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "the axis `%s` has %lld cells in %s, but %lld in %s; give arrays of one shape",
                    b->module->extents.at[extent], (long long)*known, b->givers[extent], (long long)size, giver);
    *known = size;
    b->givers[extent] = giver;
    return GSTEP_OK;
}

static const char *declared_shape(const struct binder *b, const gstep_symbol *symbol, const struct variable *variable) {
    struct text text = {.arena = &b->simulation->arena};
    if (symbol->items) text_format(&text, "%d, ", symbol->items);
    for (int position = 0; position < variable->rank; position++)
        text_format(&text, "%sn%s", position ? ", " : "",
                    b->module->extents.at[variable->extents[axis_at(variable->rank, position)]]);
    return text_string(&text);
}

static gstep_status bind_one(const struct binder *b, const gstep_binding *binding) {
    gstep_simulation *simulation = b->simulation;
    int number = find_symbol(b->module, binding->name, ARRAY_KINDS, "field or table");
    if (number < 0) return GSTEP_ERROR_ARGUMENT;
    const gstep_symbol *symbol = &b->module->symbols.at[number];
    const struct variable *variable = first_variable(b->module, number);
    gstep_array *array = binding->array;
    if (!array) return FAIL(GSTEP_ERROR_ARGUMENT, "the array for `%s` is NULL", symbol->name);
    if (simulation->delegate && symbol->kind == GSTEP_FIELD)
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is spread over ranks, so it takes no array; write each rank's part",
                    symbol->name);
    if (simulation->arrays[number])
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is given twice; give it once", symbol->name);
    if (array->storage.device != simulation->device)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the array for `%s` is on %s, but the simulation is on %s; create it there",
                    symbol->name, array->storage.device->info.id, simulation->device->info.id);
    const gstep_layout *layout = &array->layout;
    if (layout->type != variable->type)
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is %s%s, but its array holds %s; convert the data", symbol->name,
                    symbol->type == GSTEP_REAL ? "`real`, here " : "", gstep_type_name(variable->type),
                    gstep_type_name(layout->type));

    int leading = symbol->items > 0;
    const char *shape = shape_text(&simulation->arena, layout->shape, layout->rank);
    if (layout->rank != leading + variable->rank || (leading && layout->shape[0] != symbol->items))
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "`%s` needs the shape (%s), but its data is %s; give it those axes, in that order", symbol->name,
                    declared_shape(b, symbol, variable), shape);
    const char *giver = arena_format(&simulation->arena, "`%s` (%s)", symbol->name, shape);
    for (int position = 0; position < variable->rank; position++)
        TRY(note_size(b, variable->extents[axis_at(variable->rank, position)], layout->shape[leading + position],
                      giver));
    retain(&array->references);
    simulation->arrays[number] = array;
    return GSTEP_OK;
}

static gstep_status create_missing(const struct binder *b, int number) {
    const gstep_symbol *symbol = &b->module->symbols.at[number];
    const struct variable *variable = first_variable(b->module, number);
    gstep_layout layout = {.type = variable->type};
    if (symbol->items) layout.shape[layout.rank++] = symbol->items;
    for (int position = 0; position < variable->rank; position++) {
        int extent = variable->extents[axis_at(variable->rank, position)];
        layout.shape[layout.rank++] = b->simulation->extents[extent];
        if (b->simulation->extents[extent] == UNKNOWN)
            return FAIL(GSTEP_ERROR_ARGUMENT,
                        "the size of the axis `%s` is not known; give the grid's shape, or data for a field",
                        b->module->extents.at[extent]);
    }
    if (b->simulation->delegate) return GSTEP_OK;
    return gstep_array_create(b->simulation->device, &layout, &b->simulation->arrays[number]);
}

static bool writes_symbol(const struct module *module, int symbol) {
    for (int i = 0; i < module->variables.count; i++)
        if (module->variables.at[i].symbol == symbol &&
            (module_writes(module, module->init, i) || module_writes(module, module->step, i)))
            return true;
    return false;
}

// A constant that f32 rounds can decide whether a statement changes anything, so both forms of the program count.
bool gstep_program_writes(const gstep_program *program, const char *name) {
    int symbol = program ? find_symbol(program->any_module, name, ARRAY_KINDS, "field or table") : -1;
    const struct module *wide;
    return symbol >= 0 &&
           (writes_symbol(program->any_module, symbol) ||
            program_module((gstep_program *)program, GSTEP_F64, false, &wide) || writes_symbol(wide, symbol));
}

// Only what comes before any `repeat` counts, since that may have no passes.
static bool discards_symbol(const struct module *module, int symbol) {
    if (!module->init) return false;
    const struct segment *segment = module->segments.at[module->init->first_segment - 1];
    struct arena arena = {};
    struct walk walk = {.arena = &arena};
    segment_walk(segment, &walk);
    bool discards = !arena.failed;
    EACH(node, walk.order) discards &= (*node)->op != OP_LOAD || variable_of(module, *node)->symbol != symbol;
    for (int i = 0; i < module->variables.count; i++)
        discards &= module->variables.at[i].symbol != symbol || segment_assignment(segment, i);
    arena_free(&arena);
    return discards;
}

bool gstep_program_discards(const gstep_program *program, const char *name) {
    int symbol =
        program ? find_symbol(program->any_module, name, 1 << GSTEP_FIELD | 1 << GSTEP_SCALAR, "field or scalar") : -1;
    return symbol >= 0 && discards_symbol(program->any_module, symbol);
}

static gstep_status hold(const struct binder *b, int number) {
    const struct module *module = b->module;
    struct use use = {b->simulation->arrays[number], writes_symbol(module, number) ? ACCESS_WRITE : ACCESS_READ};
    EACH(other, b->simulation->uses) {
        if (other->array == use.array && (other->access || use.access))
            return FAIL(
                GSTEP_ERROR_ARGUMENT,
                "the array for `%s` is also given for another name, and the program writes it; give each its own copy",
                module->symbols.at[number].name);
    }
    PUSH(&b->simulation->arena, b->simulation->uses, use);
    return GSTEP_OK;
}

gstep_status bind_arrays(gstep_simulation *simulation, const gstep_binding *bindings, int count) {
    const struct module *module = simulation->module;
    const gstep_options *options = &simulation->options;
    const struct binder b = {simulation, module, NEW(&simulation->arena, const char *, module->extents.count)};
    TRY(arena_status(&simulation->arena));
    for (int extent = 0; extent < module->extents.count; extent++)
        simulation->extents[extent] = module->extents.at[extent] ? UNKNOWN : 1;
    if (options->axes) TRY(check_grid_shape(module, options));
    for (int position = 0; position < options->axes; position++)
        TRY(note_size(&b, axis_at(module->rank, position), options->shape[position], "the grid's shape"));
    for (int i = 0; i < count; i++) TRY(bind_one(&b, &bindings[i]));

    EACH(symbol, module->symbols) {
        if (symbol->kind == GSTEP_TABLE && !simulation->arrays[symbol - module->symbols.at])
            return FAIL(GSTEP_ERROR_ARGUMENT, "the table `%s` has no data; give it an array", symbol->name);
    }
    for (int number = 0; number < module->symbols.count; number++) {
        if (!(ARRAY_KINDS >> module->symbols.at[number].kind & 1)) continue;
        if (!simulation->arrays[number]) TRY(create_missing(&b, number));
        if (simulation->arrays[number]) TRY(hold(&b, number));
    }
    TRY(arena_status(&simulation->arena));
    return uses_arrange(simulation->uses.at, &simulation->uses.count);
}

struct buffer variable_buffer(const gstep_simulation *simulation, const struct variable *variable) {
    const gstep_array *array = simulation->arrays[variable->symbol];
    size_t items = (size_t)max_int(simulation->module->symbols.at[variable->symbol].items, 1);
    return (struct buffer){array->storage.memory,
                           array->count / items * (size_t)variable->item * gstep_type_size(variable->type)};
}
