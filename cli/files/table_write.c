// Results as text. One field is a bare grid of numbers; records, or several fields, are columns with headings.
#include "files/format.h"

#include <stdlib.h>
#include <string.h>

struct grid_writer {
    FILE *stream;
    gstep_type type;
    char separator;
    size_t width, column;
};

// In a file a float always looks like one, so that other programs, and we, read it back as one.
static void put_number(FILE *stream, gstep_type type, const void *bytes) {
    char text[NUMBER_BYTES];
    fputs(element_text(type, bytes, text), stream);
    if (stream != stdout && element_of(type).kind == 'f' && !strpbrk(text, ".en")) fputs(".0", stream);
}

// A failed write is reported when the stream is closed.
static exit_status put_grid_piece(void *context, const void *bytes, size_t byte_count) {
    struct grid_writer *w = context;
    for (size_t at = 0; at < byte_count && !ferror(w->stream); at += gstep_type_size(w->type)) {
        put_number(w->stream, w->type, (const char *)bytes + at);
        w->column = (w->column + 1) % w->width;
        putc(w->column ? w->separator : '\n', w->stream);
    }
    return EXIT_OK;
}

static size_t last_size(const gstep_layout *layout) {
    return layout->rank ? (size_t)layout->shape[layout->rank - 1] : 1;
}

exit_status table_print(const struct result *result) {
    return result_stream(result, put_grid_piece,
                         &(struct grid_writer){stdout, result->layout.type, ' ', last_size(&result->layout)});
}

static size_t count_rows(const struct result *result) {
    return result->layout.rank ? (size_t)result->layout.shape[0] : 1;
}

static size_t count_columns(const struct result *result) {
    size_t count = 1;
    for (int axis = 1; axis < result->layout.rank; axis++) count *= (size_t)result->layout.shape[axis];
    return count;
}

static void put_heading(FILE *stream, const struct result *result, size_t column) {
    const char *quote = *result->index ? "\"" : ""; // An index may hold commas and spaces.
    fprintf(stream, "%s%s%s", quote, result->name, result->index);
    size_t pitch = count_columns(result);
    for (int axis = 1; axis < result->layout.rank; axis++) {
        pitch /= (size_t)result->layout.shape[axis];
        fprintf(stream, "[%zu]", column / pitch % (size_t)result->layout.shape[axis]);
    }
    fputs(quote, stream);
}

// Each result, with the row that it has come to.
struct cursor {
    struct view view;
    size_t row;
};

static int64_t label_at(const struct result *result, size_t row) {
    return row == count_rows(result) ? INT64_MAX : result->is_record ? result->steps[row] : (int64_t)row;
}

// Records with different intervals share the column of steps, and have no value on each other's rows.
static bool put_row(const struct target *target, struct cursor *cursors, char separator) {
    FILE *stream = target->draft.stream;
    int64_t label = INT64_MAX;
    for (int i = 0; i < target->count; i++)
        if (label_at(&target->results[i], cursors[i].row) < label)
            label = label_at(&target->results[i], cursors[i].row);
    if (label == INT64_MAX) return false;
    if (target->results->is_record) fprintf(stream, "%lld", (long long)label);
    for (int i = 0; i < target->count; i++) {
        const struct result *result = &target->results[i];
        size_t columns = count_columns(result), size = gstep_type_size(result->layout.type);
        bool is_due = label_at(result, cursors[i].row) == label;
        for (size_t column = 0; column < columns; column++) {
            if (i || result->is_record) putc(separator, stream);
            if (is_due)
                put_number(stream, result->layout.type,
                           cursors[i].view.values + (cursors[i].row * columns + column) * size);
            if (!is_due && separator == ' ') fputs("nan", stream);
        }
        cursors[i].row += is_due;
    }
    return putc('\n', stream) != EOF && !ferror(stream);
}

static exit_status put_columns(const struct target *target, struct cursor *cursors, char separator) {
    FILE *stream = target->draft.stream;
    fprintf(stream, "%s%s", separator == ' ' ? "# " : "", target->results->is_record ? "step" : "");
    for (int i = 0; i < target->count; i++) {
        const struct result *result = &target->results[i];
        TRY(result_view(result, 0, layout_count(&result->layout), &cursors[i].view));
        for (size_t column = 0; column < count_columns(result); column++) {
            if (i || result->is_record) putc(separator, stream);
            put_heading(stream, result, column);
        }
    }
    putc('\n', stream);
    while (put_row(target, cursors, separator)) continue;
    return EXIT_OK;
}

exit_status table_check(const struct target *target) {
    const struct result *first = target->results;
    if (target->count == 1 && !first->is_record && first->layout.rank > 2)
        return REFUSE("%s can hold two axes, but `%s` has %d; take a slice, as in '%s[0]', or use .npy",
                      target->draft.label, first->name, first->layout.rank, first->name);
    for (const struct result *result = first; target->count > 1 && result < first + target->count; result++)
        if (result->is_record != first->is_record ||
            (!result->is_record && (result->layout.rank > 1 || count_rows(result) != count_rows(first))))
            return REFUSE(
                "%s can hold several records, or several arrays of one axis and one length; give `%s` its own file",
                target->draft.label, result->name);
    return EXIT_OK;
}

exit_status table_write(struct target *target) {
    char separator = target->format == &csv_format ? ',' : target->format == &tsv_format ? '\t' : ' ';
    const struct result *first = target->results;
    if (target->count == 1 && !first->is_record)
        return result_stream(
            first, put_grid_piece,
            &(struct grid_writer){target->draft.stream, first->layout.type, separator, count_columns(first)});
    struct cursor *cursors = calloc((size_t)target->count, sizeof *cursors);
    if (!cursors) return OUT_OF_MEMORY();
    exit_status status = put_columns(target, cursors, separator);
    for (int i = 0; i < target->count; i++) free(cursors[i].view.copy);
    free(cursors);
    return status;
}
