// Creating a simulation, and reading and setting its state.
#include "runtime/simulation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static gstep_status fill(gstep_simulation *simulation, const gstep_binding *bindings, int binding_count) {
    gstep_options *options = &simulation->options;
    TRY(apply_options(simulation->device, options, simulation->program->any_module->rank, &simulation->target,
                      &simulation->forced));
    options->schedule = nullptr; // The caller's string is not ours to keep.
    options->real = choose_real(simulation->program, bindings, binding_count, options->real);
    TRY(program_module(simulation->program, options->real, options->strict, &simulation->module));

    const struct module *module = simulation->module;
    struct arena *arena = &simulation->arena;
    simulation->extents = NEW(arena, int64_t, module->extents.count);
    simulation->parameters = NEW(arena, word, module->parameters.count);
    simulation->scalars = NEW(arena, word, module->variables.count);
    simulation->arrays = NEW(arena, gstep_array *, module->symbols.count);
    simulation->histories = NEW(arena, struct history, module->records.count);
    TRY(arena_status(arena));
    for (int i = 0; i < module->parameters.count; i++) simulation->parameters[i] = module->parameters.at[i].initial;
    for (int i = 0; i < module->variables.count; i++) simulation->scalars[i] = module->variables.at[i].initial;
    return bind_arrays(simulation, bindings, binding_count);
}

gstep_status simulation_create(gstep_program *program, gstep_device *device, const gstep_binding *bindings,
                               int binding_count, const gstep_options *options, const struct delegate *delegate,
                               gstep_simulation **out) {
    gstep_simulation *simulation = calloc(1, sizeof *simulation);
    if (!simulation) return OUT_OF_MEMORY();
    *simulation = (gstep_simulation){
        .mutex = PTHREAD_MUTEX_INITIALIZER, .program = program, .device = device_retain(device), .delegate = delegate};
    COUNT_USAGE(simulations, 1);
    if (options) simulation->options = *options;
    retain(&program->references);
    gstep_status status = fill(simulation, bindings, binding_count);
    if (status) gstep_simulation_release(simulation);
    *out = status ? nullptr : simulation;
    return status;
}

gstep_status gstep_simulation_create(gstep_program *program, gstep_device *device, const gstep_binding *bindings,
                                     int binding_count, const gstep_options *options, gstep_simulation **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(program);
    REQUIRE(device);
    if (binding_count > 0) REQUIRE(bindings);
    return simulation_create(program, device, bindings, binding_count, options, nullptr, out);
}

void gstep_simulation_release(gstep_simulation *simulation) {
    if (!simulation) return;
    if (simulation->delegate) simulation->delegate->release(simulation);
    executable_free(&simulation->executable);
    for (int i = 0; simulation->histories && i < simulation->module->records.count; i++)
        history_free(&simulation->histories[i]);
    for (int i = 0; simulation->arrays && i < simulation->module->symbols.count; i++)
        gstep_array_release(simulation->arrays[i]);
    arena_free(&simulation->arena);
    gstep_program_release(simulation->program);
    gstep_device_release(simulation->device);
    COUNT_USAGE(simulations, -1);
    pthread_mutex_destroy(&simulation->mutex);
    free(simulation);
}

static gstep_status find_number(gstep_simulation *simulation, const char *name, gstep_type *type, word **place) {
    const struct module *module = simulation->module;
    int symbol = find_symbol(module, name, 1 << GSTEP_PARAMETER | 1 << GSTEP_SCALAR, "parameter or scalar");
    if (symbol < 0) return GSTEP_ERROR_ARGUMENT;
    *type = module->symbols.at[symbol].type;
    int i = 0;
    if (module->symbols.at[symbol].kind == GSTEP_PARAMETER) {
        while (module->parameters.at[i].symbol != symbol) i++;
        *place = &simulation->parameters[i];
    } else {
        while (module->variables.at[i].symbol != symbol) i++;
        *place = &simulation->scalars[i];
    }
    return GSTEP_OK;
}

static gstep_status set_number(gstep_simulation *simulation, const char *name, gstep_type given, word value) {
    REQUIRE(simulation);
    gstep_type type;
    word *place;
    TRY(find_number(simulation, name, &type, &place));
    if (is_float(given) && !is_float(type)) {
        if (!(value.as_f64 >= -0x1p63 && value.as_f64 < 0x1p63) || value.as_f64 != trunc(value.as_f64))
            return FAIL(
                GSTEP_ERROR_ARGUMENT,
                "`%s` is an integer, and this value is not one; to make it a float, declare it with a decimal point",
                name);
        value.as_i64 = (int64_t)value.as_f64;
    }
    if (!is_float(given) && is_float(type)) value.as_f64 = (double)value.as_i64;
    pthread_mutex_lock(&simulation->mutex);
    *place = value;
    pthread_mutex_unlock(&simulation->mutex);
    return GSTEP_OK;
}

gstep_status gstep_simulation_set(gstep_simulation *simulation, const char *name, double value) {
    return set_number(simulation, name, GSTEP_F64, (word){.as_f64 = value});
}

gstep_status gstep_simulation_set_integer(gstep_simulation *simulation, const char *name, int64_t value) {
    return set_number(simulation, name, GSTEP_I64, (word){.as_i64 = value});
}

static gstep_status get_number(gstep_simulation *simulation, const char *name, gstep_type *type, word *value) {
    REQUIRE(simulation);
    word *place = nullptr;
    *type = GSTEP_I64;
    if (!name || strcmp(name, "step") != 0) TRY(find_number(simulation, name, type, &place));
    pthread_mutex_lock(&simulation->mutex);
    *value = place ? *place : (word){.as_i64 = simulation->step};
    pthread_mutex_unlock(&simulation->mutex);
    return GSTEP_OK;
}

gstep_status gstep_simulation_get(gstep_simulation *simulation, const char *name, double *value) {
    REQUIRE(value);
    gstep_type type;
    word number;
    TRY(get_number(simulation, name, &type, &number));
    *value = word_float(type, number);
    return GSTEP_OK;
}

gstep_status gstep_simulation_get_integer(gstep_simulation *simulation, const char *name, int64_t *value) {
    REQUIRE(value);
    gstep_type type;
    word number;
    TRY(get_number(simulation, name, &type, &number));
    if (is_float(type)) return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is a float; read it with gstep_simulation_get()", name);
    *value = number.as_i64;
    return GSTEP_OK;
}

gstep_status gstep_simulation_array(gstep_simulation *simulation, const char *name, gstep_array **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(simulation);
    int symbol = find_symbol(simulation->module, name, 1 << GSTEP_FIELD | 1 << GSTEP_TABLE, "field or table");
    if (symbol < 0) return GSTEP_ERROR_ARGUMENT;
    if (!simulation->arrays[symbol])
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "`%s` is spread over ranks, so no array holds it; read and write this rank's part", name);
    *out = simulation->arrays[symbol];
    retain(&(*out)->references);
    return GSTEP_OK;
}

gstep_status gstep_simulation_resume(gstep_simulation *simulation, int64_t step) {
    REQUIRE(simulation);
    if (step < 0 || step > MOST_STEPS)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a simulation cannot resume after %lld steps", (long long)step);
    pthread_mutex_lock(&simulation->mutex);
    simulation->step = step;
    simulation->is_started = true;
    pthread_mutex_unlock(&simulation->mutex);
    return GSTEP_OK;
}
