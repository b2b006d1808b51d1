#include "run/state.h"

#include <stdlib.h>
#include <string.h>

exit_status state_open(struct state *state, const char *program_path) {
    TRY(load_program(program_path, &state->text, &state->program));
    int count = count_symbols(state->program, ALL_KINDS);
    state->arrays = calloc((size_t)count + 1, sizeof *state->arrays);
    state->earlier = calloc((size_t)count + 1, sizeof *state->earlier);
    if (!state->arrays || !state->earlier) return OUT_OF_MEMORY();
    state->symbol_count = count;
    return EXIT_OK;
}

exit_status state_expect(struct state *state, const gstep_symbol *symbol, const struct source *source) {
    gstep_layout layout = source_layout(source, symbol->type == GSTEP_REAL ? state->settings.real : symbol->type);
    if (is_spread(symbol)) return cluster->note_shape(state, symbol, &layout);
    return check(gstep_array_create(state->device, &layout, &state->arrays[symbol_number(state, symbol)]));
}

exit_status state_create_simulation(struct state *state) {
    gstep_binding *bindings = calloc((size_t)state->symbol_count + 1, sizeof *bindings);
    if (!bindings) return OUT_OF_MEMORY();
    int count = 0;
    for (int i = 0; i < state->symbol_count; i++)
        if (state->arrays[i])
            bindings[count++] = (gstep_binding){gstep_program_symbol(state->program, i)->name, state->arrays[i]};
    exit_status status = cluster ? cluster->create(state, bindings, count)
                                 : check(gstep_simulation_create(state->program, state->device, bindings, count,
                                                                 &state->settings, &state->simulation));
    free(bindings);
    for (int i = 0; i < state->symbol_count && !status; i++) {
        const gstep_symbol *symbol = gstep_program_symbol(state->program, i);
        if (is_among(symbol, ARRAY_KINDS) && !state->arrays[i] && !is_spread(symbol))
            status = check(gstep_simulation_array(state->simulation, symbol->name, &state->arrays[i]));
    }
    return status;
}

int symbol_number(const struct state *state, const gstep_symbol *symbol) {
    int number = 0;
    while (gstep_program_symbol(state->program, number) != symbol) number++;
    return number;
}

static exit_status take_number(const struct state *state, const gstep_symbol *symbol, struct result *result) {
    result->layout.type = symbol->type;
    if (!(result->values = result->storage = malloc(sizeof(int64_t)))) return OUT_OF_MEMORY();
    return check(symbol->type == GSTEP_I64
                     ? gstep_simulation_get_integer(state->simulation, symbol->name, result->storage)
                     : gstep_simulation_get(state->simulation, symbol->name, result->storage));
}

static void *join(const void *first, size_t first_bytes, const void *second, size_t second_bytes) {
    char *both = malloc(first_bytes + second_bytes + 1);
    if (both && first_bytes) memcpy(both, first, first_bytes);
    if (both && second_bytes) memcpy(both + first_bytes, second, second_bytes);
    return both;
}

static exit_status join_rows(const gstep_record *earlier, const gstep_record *later, struct result *result) {
    size_t earlier_rows = (size_t)earlier->layout.shape[0], later_rows = (size_t)later->layout.shape[0];
    result->layout = later->layout;
    if (earlier_rows && (earlier->layout.type != later->layout.type || earlier->layout.rank != later->layout.rank ||
                         memcmp(earlier->layout.shape + 1, later->layout.shape + 1,
                                sizeof(int64_t) * (size_t)(later->layout.rank - 1)) != 0))
        return REFUSE("the record `%s` has rows of another shape in the checkpoint; keep the parameters that set it",
                      result->name);
    result->layout.shape[0] += (int64_t)earlier_rows;
    result->values = result->storage = join(earlier->values, earlier_rows ? layout_bytes(&earlier->layout) : 0,
                                            later->values, layout_bytes(&later->layout));
    result->steps = join(earlier->steps, earlier_rows * sizeof(int64_t), later->steps, later_rows * sizeof(int64_t));
    return result->storage && result->steps ? EXIT_OK : OUT_OF_MEMORY();
}

exit_status state_take(const struct state *state, const gstep_symbol *symbol, struct result *result) {
    int number = symbol_number(state, symbol);
    *result = (struct result){.name = symbol->name, .is_record = symbol->kind == GSTEP_RECORD};
    if (is_among(symbol, ARRAY_KINDS)) {
        *result = is_spread(symbol) ? (struct result){symbol->name, .layout = cluster->layout(symbol), .spread = symbol}
                                    : result_of_array(symbol->name, state->device, state->arrays[number]);
        result->is_list = symbol->items > 0;
        return EXIT_OK;
    }
    if (!result->is_record) return take_number(state, symbol, result);
    gstep_record later;
    TRY(check(gstep_simulation_record(state->simulation, symbol->name, &later)));
    exit_status status = join_rows(&state->earlier[number], &later, result);
    gstep_record_free(&later);
    return status;
}

void state_close(struct state *state) {
    for (int i = 0; i < state->symbol_count; i++) {
        gstep_array_release(state->arrays[i]);
        free(state->earlier[i].values);
        free(state->earlier[i].steps);
    }
    free(state->arrays);
    free(state->earlier);
    if (cluster) cluster->close();
    gstep_simulation_release(state->simulation);
    gstep_device_release(state->device);
    gstep_program_release(state->program);
    free(state->text);
}
