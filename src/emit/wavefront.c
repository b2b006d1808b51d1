// The wavefront schedule: a chain's values in rings of transposed rows.
#include "emit/emitter.h"

struct wavefront {
    struct emitter *e;
    const struct pass *pass;
    const struct blocking *blocking;
    const struct chain *chain;
    const char *shape;
};

// Lists where each slab's first cell is, going on round the ring so that no wave needs a remainder of its own.
static void emit_ring(const struct wavefront *w, int value) {
    const struct ring *ring = &w->blocking->rings[value];
    int64_t bytes = plan_vector_bytes(w->e->plan, w->chain->values.at[value].node->type);
    int64_t first_cell = -ring->reads.low[AXIS_Y] * ring->pitch - ring->reads.low[AXIS_X];
    int count =
        ring->rows + w->blocking->shape.patch[AXIS_Z] + (int)(ring->reads.high[AXIS_Z] - ring->reads.low[AXIS_Z]);
    text_format(&w->e->out, "static const int ring%d_%d[%d][%d] = {", w->pass->number, value, ring->copies, count);
    for (int i = 0; i < ring->copies * count; i++) {
        int64_t slab = i / count * ring->rows + i % count % ring->rows;
        text_format(&w->e->out, "%s,",
                    number_text(w->e, ring->offset + (slab * ring->pitch * ring->slab_rows + first_cell) * bytes));
    }
    text_line(&w->e->out, "};");
}

// The places of a value's slabs in a step, from row `z` on. Step -1 holds what was loaded.
static const char *places_text(const struct wavefront *w, int value, const char *step, const char *z) {
    const struct ring *ring = &w->blocking->rings[value];
    return FORMAT(w->e, "(ring%d_%d[(%s) & %d] + ring_place(%s - tile->first[Z], %s, %d, %d))", w->pass->number, value,
                  step, ring->copies - 1, z, step, ring->rows, ring->skew);
}

static const char *slab_text(const struct wavefront *w, int value, const char *step) {
    return FORMAT(w->e, "((%s *)(scratch + *%s))", lane_type(w->e, w->chain->values.at[value].node->type),
                  places_text(w, value, step, "z"));
}

struct wave {
    struct text places, slabs; // Once for the wave, and for each turn.
};

// Declares pointers to `JAM + extra` slabs, from the one that is `offset` from the turn's first row.
static void emit_slabs(const struct wavefront *w, const char *name, int value, const char *step, int offset, int extra,
                       struct wave *wave) {
    const char *type = lane_type(w->e, w->chain->values.at[value].node->type);
    text_line(&wave->places, "const int *const %s_places = %s;", name,
              places_text(w, value, step, FORMAT(w->e, "start + %d", offset)));
    FILL(&wave->slabs,
         "$T *$name[JAM + $extra];\nFOR(r, 0, JAM + $extra) $name[r] = ($T *)(scratch + ${name}_places[turn + r]);\n",
         {"T", type}, {"name", name}, {"extra", number_text(w->e, extra)});
}

static const char *join_text(const struct wavefront *w, int value, const char *row) {
    const struct reach *reads = &w->blocking->rings[value].reads;
    return FORMAT(w->e, "JOIN_ROW(%s, %s, VECTORS, %d, %d)", mask_type(w->chain->values.at[value].node->type), row,
                  (int)-reads->low[AXIS_X], (int)reads->high[AXIS_X]);
}

// Declares pointers to the slabs that the level reads of one value, and returns the lowest offset among them.
static int emit_read_slabs(const struct wavefront *w, const struct level *level, const struct chain_read *first,
                           struct wave *wave) {
    int low = first->offset[AXIS_Z], high = low, ring = chain_ring_of(w->chain, first->value);
    bool is_declared = false;
    EACH(read, level->reads) {
        if (read->value != first->value) continue;
        is_declared |= read < first;
        low = min_int(low, read->offset[AXIS_Z]), high = max_int(high, read->offset[AXIS_Z]);
    }
    if (!is_declared)
        emit_slabs(w, FORMAT(w->e, "from%d", first->value), ring, ring == first->value ? "k" : "k - 1", low, high - low,
                   wave);
    return low;
}

// The result goes to the row's first vector.
static void emit_fold(struct emitter *e, const struct node *fold, const char *row, struct text *out) {
    FILL(out, template_fold_lanes, {"row", row}, {"T", scalar_type(e, fold->type)}, {"S", mask_type(fold->type)},
         {"name", combiner(e, fold)}, {"identity", identity_text(e, fold)});
}

// From the finished rows, so that the inner loop knows nothing of records.
static void emit_record(const struct wavefront *w, const struct sink *sink, struct text *out) {
    struct emitter *e = w->e;
    const struct slice *columns = &sink->record->slices[AXIS_X];
    const char *each =
        FORMAT(e, "FOR(r, 0, JAM) if (owns(tile, Z, z + r) && owns(tile, Y, y) && %s)\n    EACH_OWN_COLUMN(%s, %s, %s)",
               in_recorded_row_text(e, sink->record, "z + r"), setting_text(e, columns->start),
               setting_text(e, columns->stride), setting_text(e, columns->count));
    const char *value =
        FORMAT(e, "CELL_OF(%s, to%d[r][row * %d + j])", scalar_type(e, w->chain->values.at[sink->value].node->type),
               sink->value, w->blocking->rings[sink->value].pitch);
    emit_record_cells(e, w->pass->route, sink->record, &(struct recorded){each, {"z + r", "y", "x"}, value, "k"}, out);
}

static void emit_wave(const struct wavefront *w, const struct level *level) {
    static const char each[] = "FOR(r, 0, JAM) FOR(u, 0, UNROLLED)";
    struct emitter *e = w->e;
    int number = (int)(level - w->chain->levels.at);
    struct wave wave = {new_text(e), new_text(e)};
    struct text records = new_text(e), results = new_text(e), compute = new_text(e), keep = new_text(e),
                joins = new_text(e), row_values = new_text(e);
    text_format(&compute, "%s level%d_%d(CONTEXT, edge, k, zs[r], cell_y, xs[j + u]", each, w->pass->number, number);
    for (int twin = 1; twin <= w->chain->twins; twin++) text_format(&compute, ", xs[%d * VECTORS + j + u]", twin);
    node_list look_ups = row_look_ups(e, w->pass, level);
    for (int i = 0; i < look_ups.count; i++) {
        text_line(&row_values,
                  "%s looked_up%d[JAM];\nFOR(r, 0, JAM) looked_up%d[r] = looked_up%d_%d_%d(CONTEXT, k, zs[r], cell_y);",
                  scalar_type(e, look_ups.at[i]->type), i, i, i, w->pass->number, number);
        text_format(&compute, ", looked_up%d[r]", i);
    }
    EACH(read, level->reads) {
        int low = emit_read_slabs(w, level, read, &wave),
            pitch = w->blocking->rings[chain_ring_of(w->chain, read->value)].pitch;
        const char *row = FORMAT(e, "from%d[r + %d][(row + %d) * %d", read->value, read->offset[AXIS_Z] - low,
                                 read->offset[AXIS_Y], pitch);
        if (is_fold(read->node)) { // Once for the row, and so is all that depends on it alone.
            text_line(&row_values, "%s folded%d[JAM];\nFOR(r, 0, JAM) folded%d[r] = %s];",
                      lane_type(e, read->node->type), read->value, read->value, row);
            text_format(&compute, ",\n    folded%d[r]", read->value);
        } else {
            text_format(&compute, ",\n    %s + j + u + %d]", row, read->offset[AXIS_X]);
        }
    }
    EACH(result, level->results) {
        int value = *result, pitch = w->blocking->rings[value].pitch;
        const char *type = lane_type(e, w->chain->values.at[value].node->type);
        emit_slabs(w, FORMAT(e, "to%d", value), value, "k", 0, 0, &wave);
        text_line(&results, "%s new%d[JAM][UNROLLED];", type, value);
        text_format(&compute, ",\n    &new%d[r][u]", value);
        text_line(&keep, "%s to%d[r][row * %d + j + u] = new%d[r][u];", each, value, pitch, value);
        const char *row = FORMAT(e, "to%d[r] + row * %d", value, pitch);
        text_line(&joins, "FOR(r, 0, JAM) %s", join_text(w, value, row));
        if (w->chain->values.at[value].fold) emit_fold(e, w->chain->values.at[value].fold, row, &joins);
    }
    text_line(&compute, ");");
    EACH(sink, level->sinks) emit_record(w, sink, &records);
    FILL(&e->out, template_wavefront_level, {"pass", number_text(e, w->pass->number)},
         {"level", number_text(e, number)}, {"shape", w->shape}, {"lag", number_text(e, level->lag)},
         {"row_values", text_string(&row_values)}, {"places", text_string(&wave.places)},
         {"slabs", text_string(&wave.slabs)}, {"records", text_string(&records)}, {"results", text_string(&results)},
         {"tests_columns", w->chain->coordinate_axes >> AXIS_X ? "true" : "false"}, {"compute", text_string(&compute)},
         {"keep", text_string(&keep)}, {"joins", text_string(&joins)});
}

static void emit_copies(const struct wavefront *w, const struct chain_field *field, struct text *loads,
                        struct text *prefetches, struct text *stores) {
    static const char load[] = "EACH_ROW(front + $early, low, high) {\n"
                               "    v$T *cells = $loaded + row * $pitch;\n"
                               "    LOAD_${kind}_ROW($T, cells, $from + source_row(CONTEXT, z, y))\n"
                               "    $join\n"
                               "}\n";
    static const char store[] =
        "EACH_ROW(front + $early - depth * LAG, tile->own_first, tile->own_end)\n"
        "    STORE_${kind}_ROW($T, $to + (z * SIZE(Y) + y) * PITCH, $finished + row * $pitch)\n";
    static const char prefetch_next[] = "PREFETCH_WAVE($from, front + $early + WAVE, low, high)\n";
    static const char prefetch_stored[] =
        "PREFETCH_WAVE($to, front + $early - depth * LAG, tile->own_first, tile->own_end)\n";
    struct emitter *e = w->e;
    const struct chain_value *input = &w->chain->values.at[field->input];
    const struct hole holes[] = {
        {"T", scalar_type(e, input->node->type)},
        {"kind", w->chain->twins ? "PACKED" : "SINGLE"},
        {"early", number_text(e, field->after ? w->chain->lag - w->chain->values.at[field->output].lag : 0)},
        {"pitch", number_text(e, w->blocking->rings[field->output].pitch)},
        {"loaded", slab_text(w, field->output, "-1")},
        {"finished", slab_text(w, field->output, "depth - 1")},
        {"join", join_text(w, field->output, "cells")},
        {"from", field_array(e, w->pass, field->before)},
        {"to", field->after ? field_array(e, w->pass, field->after) : ""},
        {nullptr, nullptr},
    };
    if (input->is_read) text_fill(loads, load, holes);
    if (input->is_read && w->blocking->prefetches) text_fill(prefetches, prefetch_next, holes);
    if (field->after && w->blocking->prefetches && is_read_elsewhere(w->chain, field))
        text_fill(prefetches, prefetch_stored, holes);
    if (field->after) text_fill(stores, store, holes);
}

static const char *both_sides(struct emitter *e, const struct reach *reach) {
    return FORMAT(e, "{%s}, {%s}", reach_text(e, reach, LOW), reach_text(e, reach, HIGH));
}

void emit_wavefront(struct emitter *e, const struct pass *pass) {
    const struct blocking *blocking = pass->blocking;
    const struct chain *chain = blocking->chain;
    const struct wavefront w = {e, pass, blocking, chain,
                                FORMAT(e, "WAVE = %d, VECTORS = %d, JAM = %d, UNROLLED = %d, LAG = %d, PARTS = %d",
                                       blocking->shape.patch[AXIS_Z], blocking->shape.patch[AXIS_X], blocking->jam,
                                       blocking->unroll, chain->lag, 1 + chain->twins)};
    struct text loads = new_text(e), prefetches = new_text(e), levels = new_text(e), stores = new_text(e);
    for (int value = 0; value < chain->values.count; value++)
        if (chain_ring_of(chain, value) == value) emit_ring(&w, value);
    for (int level = 0; level < chain->levels.count; level++) {
        emit_wave(&w, &chain->levels.at[level]);
        text_line(&levels, "wave%d_%d(CONTEXT, tile, low, high, front, k, xs, near_wall);", pass->number, level);
    }
    EACH(field, chain->fields) emit_copies(&w, field, &loads, &prefetches, &stores);
    FILL(&e->out, template_wavefront, {"pass", number_text(e, pass->number)},
         {"argument", number_text(e, pass->argument)}, {"shape", w.shape}, {"reach", both_sides(e, &chain->reach)},
         {"growth", both_sides(e, &chain->growth)}, {"margin", reach_text(e, &chain->margin, HIGH)},
         {"coordinates", number_text(e, blocking->coordinates_offset)}, {"work", work_offset(e, blocking)},
         {"numbered", chain->coordinate_axes >> AXIS_X ? "true" : "false"}, {"loads", text_string(&loads)},
         {"prefetches", text_string(&prefetches)}, {"levels", text_string(&levels)}, {"stores", text_string(&stores)});
}
