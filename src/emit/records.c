// Writing a recorded region's cells to its buffer.
#include "emit/emitter.h"

static const char *slice_text(struct emitter *e, const struct slice *slice, const char *number, const char *index) {
    const char *start = setting_text(e, slice->start), *stride = setting_text(e, slice->stride);
    return FORMAT(e, "within_slice(%s, %s, %s, %s, %s)", number, index, start, stride, setting_text(e, slice->count));
}

const char *in_recorded_row_text(struct emitter *e, const struct event *record, const char *z) {
    return FORMAT(e, "%s >= 0",
                  slice_text(e, &record->slices[AXIS_Y], slice_text(e, &record->slices[AXIS_Z], "0", z), "y"));
}

void emit_record_cells(struct emitter *e, const struct route *route, const struct event *record,
                       const struct recorded *cells, struct text *out) {
    static const char pattern[] = "if ($row >= 0) $each {\n"
                                  "    const i64 cell = $cell;\n"
                                  "    if (cell >= 0) ((GLOBAL $T *)BUFFER($buffer))[cell] = $value;\n"
                                  "}\n";
    const char *row = FORMAT(e, "s[%d + %s].as_i64", map_number(&route->words, record, 0), cells->step), *cell = row;
    for (int axis = 0; axis < AXES; axis++) cell = slice_text(e, &record->slices[axis], cell, cells->index[axis]);
    FILL(out, pattern, {"row", row}, {"each", cells->each}, {"cell", cell}, {"T", scalar_type(e, record->value->type)},
         {"buffer", number_text(e, plan_record_buffer(e->plan, record->record))}, {"value", cells->value});
}

void emit_record_sink(struct emitter *e, const struct route *route, const struct event *record, struct recorded cells,
                      struct text *out) {
    int axis = thin_axis(e->plan->module, record->slices);
    const char *is_near =
        axis < 0 ? "true"
                 : FORMAT(e, "%s == (index_t)%s", cells.index[axis], setting_text(e, record->slices[axis].start));
    if (axis >= 0) text_format(out, "if (HAS(edge, %d)) ", axis);
    cells.each = FORMAT(e, "%s if (%s && owns_cell(%s, %s, %s, %s))", cells.each, is_near, e->on_cpu ? "tile" : "&tile",
                        cells.index[AXIS_Z], cells.index[AXIS_Y], cells.index[AXIS_X]);
    emit_record_cells(e, route, record, &cells, out);
}
