// Records: their rows collect on the device, and are drained to the host before its buffers fill.
#include "runtime/simulation.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int BUFFER_BYTES = 16 << 20;
constexpr int MOST_BUFFER_ROWS = 1 << 16;

gstep_status history_describe(gstep_simulation *simulation, struct evaluator *evaluator, int number) {
    const struct record *record = &simulation->module->records.at[number];
    struct history *history = &simulation->histories[number];
    gstep_layout row = {.type = record->type};
    size_t row_bytes = gstep_type_size(record->type);
    for (int axis = 0; axis < AXES && record->slices; axis++) {
        if (!record->slices[axis].kept) continue;
        row.shape[row.rank] = evaluate_integer(evaluator, record->slices[axis].count);
        row_bytes *= (size_t)row.shape[row.rank++];
    }
    if (history->count && memcmp(row.shape, history->row.shape, sizeof row.shape) != 0)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "the parameters change the shape of the record `%s`, which already has rows; use a new simulation",
                    simulation->module->symbols.at[record->symbol].name);
    if (row_bytes != history->row_bytes) history->capacity = 0;
    history->row = row;
    history->row_bytes = row_bytes;
    history->every = max_i64(evaluate_integer(evaluator, record->every), 1);
    return GSTEP_OK;
}

static gstep_status prepare(gstep_simulation *simulation, struct evaluator *evaluator, int number, int64_t last_step) {
    TRY(history_describe(simulation, evaluator, number));
    struct history *history = &simulation->histories[number];
    size_t row_bytes = history->row_bytes;
    int64_t needed = last_step / history->every - simulation->step / history->every;
    history->buffer_rows =
        max_i64(min_i64(min_i64(needed, MOST_BUFFER_ROWS), BUFFER_BYTES / max_i64((int64_t)row_bytes, 1)), 1);
    return allocation_reserve(&history->buffer, simulation->device, (size_t)history->buffer_rows * row_bytes);
}

gstep_status histories_prepare(gstep_simulation *simulation, struct evaluator *evaluator, int64_t last_step) {
    for (int i = 0; i < simulation->module->records.count; i++) TRY(prepare(simulation, evaluator, i, last_step));
    return arena_status(evaluator->walk.arena);
}

int64_t histories_limit(const gstep_simulation *simulation, int64_t last_step) {
    for (int i = 0; i < simulation->module->records.count; i++) {
        const struct history *history = &simulation->histories[i];
        int64_t last_row = simulation->step / history->every + history->buffer_rows;
        if (last_step / history->every > last_row) last_step = last_row * history->every;
    }
    return last_step;
}

gstep_status history_reserve(struct history *history, int64_t rows) {
    if (history->count + rows <= history->capacity) return GSTEP_OK;
    size_t capacity = (size_t)max_i64(history->count + rows, history->capacity + history->capacity / 2);
    char *values = os_resize(history->values, capacity * history->row_bytes + 1);
    if (values) history->values = values;
    int64_t *steps = values ? realloc(history->steps, capacity * sizeof *steps) : nullptr;
    if (!steps)
        return FAIL(GSTEP_ERROR_MEMORY,
                    "the records no longer fit in host memory; record less often, or smaller regions");
    history->steps = steps;
    history->capacity = (int64_t)capacity;
    return GSTEP_OK;
}

gstep_status histories_drain(gstep_simulation *simulation, int64_t first_step) {
    gstep_device *device = simulation->device;
    for (int i = 0; i < simulation->module->records.count; i++) {
        struct history *history = &simulation->histories[i];
        int64_t earlier = first_step / history->every, rows = simulation->step / history->every - earlier;
        if (!rows) continue;
        TRY(history_reserve(history, rows));
        char *end = history->values + (size_t)history->count * history->row_bytes;
        if (history->row_bytes)
            TRY(device->backend->read(device, nullptr, end, (struct buffer){history->buffer.memory, 0},
                                      (size_t)rows * history->row_bytes));
        for (int64_t row = 1; row <= rows; row++) history->steps[history->count++] = (earlier + row) * history->every;
    }
    return GSTEP_OK;
}

void history_free(struct history *history) {
    allocation_free(&history->buffer);
    free(history->values);
    free(history->steps);
}

static gstep_status copy_history(const struct history *history, gstep_type type, gstep_record *out) {
    size_t rows = (size_t)history->count;
    *out = (gstep_record){{type, history->row.rank + 1, {history->count}},
                          os_resize(nullptr, rows * history->row_bytes + 1),
                          malloc(rows * sizeof *out->steps + 1)};
    if (!out->values || !out->steps) {
        gstep_record_free(out);
        return OUT_OF_MEMORY();
    }
    memcpy(out->layout.shape + 1, history->row.shape, sizeof *history->row.shape * GSTEP_MAX_AXES);
    if (rows) memcpy(out->values, history->values, rows * history->row_bytes);
    if (rows) memcpy(out->steps, history->steps, rows * sizeof *out->steps);
    return GSTEP_OK;
}

gstep_status gstep_simulation_record(gstep_simulation *simulation, const char *name, gstep_record *out) {
    REQUIRE(out);
    *out = (gstep_record){};
    REQUIRE(simulation);
    int symbol = find_symbol(simulation->module, name, 1 << GSTEP_RECORD, "record"), record = 0;
    if (symbol < 0) return GSTEP_ERROR_ARGUMENT;
    while (simulation->module->records.at[record].symbol != symbol) record++;
    if (simulation->histories[record].is_elsewhere)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the record `%s` holds a region, which only rank 0 has; read it there", name);
    pthread_mutex_lock(&simulation->mutex);
    gstep_status status =
        copy_history(&simulation->histories[record], simulation->module->records.at[record].type, out);
    pthread_mutex_unlock(&simulation->mutex);
    return status;
}

void gstep_record_free(gstep_record *record) {
    if (!record) return;
    free(record->values);
    free(record->steps);
    *record = (gstep_record){};
}
