// Fields as the point data of a VTK image, in its XML format with raw data appended. Scalars become its field data.
#include "files/format.h"

#include <stdlib.h>
#include <string.h>

constexpr int INTERLEAVED_CELLS = 1 << 16;

void put_xml_text(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("&<>\"'\t\n\r", *text))
            fprintf(stream, "&#%d;", *text);
        else
            putc(*text, stream);
    }
}

static size_t count_items(const struct result *result) { return result->is_list ? (size_t)result->layout.shape[0] : 1; }

// VTK's first axis is the fastest, which is our last.
static void format_extent(const struct result *result, char text[SHAPE_BYTES]) {
    *text = '\0';
    for (int i = 0; i < GSTEP_MAX_AXES; i++)
        append(text, SHAPE_BYTES, "%s0 %lld", i ? " " : "",
               i < result_axes(result) ? (long long)result->layout.shape[result->layout.rank - 1 - i] - 1 : 0);
}

static const struct result *first_field(const struct target *target) {
    for (int i = 0; i < target->count; i++)
        if (result_axes(&target->results[i])) return &target->results[i];
    return nullptr;
}

exit_status vti_check(const struct target *target) {
    const struct result *first = first_field(target);
    if (!first) return REFUSE("%s needs a field with at least one axis", target->draft.label);
    char extent[SHAPE_BYTES], other[SHAPE_BYTES];
    format_extent(first, extent);
    for (const struct result *result = target->results; result < target->results + target->count; result++) {
        format_extent(result, other);
        if (result_axes(result) > GSTEP_MAX_AXES)
            return REFUSE("%s can hold three axes, but `%s` has more; take a slice", target->draft.label, result->name);
        if (result_axes(result) && strcmp(extent, other) != 0)
            return REFUSE("%s holds one grid, but `%s` and `%s` differ in shape", target->draft.label, first->name,
                          result->name);
    }
    return EXIT_OK;
}

static void put_declarations(const struct target *target, bool of_fields) {
    static const char *const types[] = {[GSTEP_BOOL] = "UInt8", [GSTEP_U8] = "UInt8",  [GSTEP_I32] = "Int32",
                                        [GSTEP_U32] = "UInt32", [GSTEP_I64] = "Int64", [GSTEP_F32] = "Float32",
                                        [GSTEP_F64] = "Float64"};
    size_t offset = 0;
    for (const struct result *result = target->results; result < target->results + target->count; result++) {
        if ((result_axes(result) > 0) == of_fields)
            fprintf(target->draft.stream,
                    "<DataArray type=\"%s\" Name=\"%s%s\" NumberOfComponents=\"%zu\"%s format=\"appended\" "
                    "offset=\"%zu\"/>\n",
                    types[result->layout.type], result->name, result->index, count_items(result),
                    of_fields ? "" : " NumberOfTuples=\"1\"", offset);
        offset += sizeof(uint64_t) + layout_bytes(&result->layout);
    }
}

// The fields of a list become the components of one array, which VTK keeps together for each point.
static exit_status put_interleaved(struct target *target, const struct result *result, char *chunk) {
    size_t items = count_items(result), cells = layout_count(&result->layout) / items,
           size = gstep_type_size(result->layout.type);
    for (size_t first = 0; first < cells; first += INTERLEAVED_CELLS) {
        size_t count = smaller(cells - first, INTERLEAVED_CELLS);
        for (size_t item = 0; item < items; item++) {
            struct view view;
            TRY(result_view(result, item * cells + first, count, &view));
            for (size_t i = 0; i < count; i++) memcpy(chunk + (i * items + item) * size, view.values + i * size, size);
            free(view.copy);
        }
        TRY(target_put(target, chunk, count * items * size));
    }
    return EXIT_OK;
}

static exit_status put_data(struct target *target, const struct result *result) {
    TRY(target_put(target, &(uint64_t){layout_bytes(&result->layout)}, sizeof(uint64_t)));
    if (count_items(result) <= 1) return result_stream(result, target_put, target);
    char *chunk = calloc(INTERLEAVED_CELLS * count_items(result), gstep_type_size(result->layout.type));
    exit_status status = chunk ? put_interleaved(target, result, chunk) : OUT_OF_MEMORY();
    free(chunk);
    return status;
}

exit_status vti_write(struct target *target) {
    FILE *stream = target->draft.stream;
    const struct result *first = first_field(target);
    char extent[SHAPE_BYTES];
    format_extent(first, extent);
    fprintf(stream,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
            "<ImageData WholeExtent=\"%s\" Origin=\"0 0 0\" Spacing=\"1 1 1\">\n<FieldData>\n",
            extent);
    put_declarations(target, false);
    fprintf(stream, "</FieldData>\n<Piece Extent=\"%s\">\n<PointData Scalars=\"%s%s\">\n", extent, first->name,
            first->index);
    put_declarations(target, true);
    fputs("</PointData>\n</Piece>\n</ImageData>\n<AppendedData encoding=\"raw\">\n_", stream);
    for (int i = 0; i < target->count; i++) TRY(put_data(target, &target->results[i]));
    fputs("\n</AppendedData>\n</VTKFile>\n", stream);
    return EXIT_OK;
}
