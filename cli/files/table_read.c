// The rows of a table, as numbers of the type that they are meant for.
#include "files/table.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct source *source;
    const struct wish *wish;
    gstep_type type;
    struct table_layout layout;
    struct cells cells;
    size_t rows, capacity;
    long line, first_line;
    long gap_line; // The first empty one that may stand for a row.

    // The file's decimal mark, the first number to have it, and whether any shows that it does not group thousands.
    char mark, marked[NUMBER_BYTES];
    long mark_line;
    bool is_mark_certain;
    const struct lines *lines;
};

static int shown_length(struct cell cell) { return (int)smaller(cell.length, NUMBER_BYTES - 1); }

static exit_status refuse_cell(const struct reader *r, size_t column, const char *cause) {
    struct cell cell = r->cells.at[column];
    return REFUSE("%s:%ld: `%.*s` in column %zu %s", r->source->path, r->line, shown_length(cell), cell.text,
                  column + 1, cause);
}

static exit_status refuse_text(const struct reader *r, size_t column) {
    if (!r->rows && !column && r->wish->rank == 2 && r->cells.end > 1 && is_number(r->cells.at[1]))
        return refuse_cell(r, column,
                           "is not a number; correct it, or if this row and column hold coordinates, delete both");
    if (!r->cells.at[column].length)
        return REFUSE("%s:%ld: column %zu is empty; write a number there, or nan", r->source->path, r->line,
                      column + 1);
    if (resembles_number(r->cells.at[column]))
        return refuse_cell(
            r, column,
            r->rows ? "is not a plain number; leave out units and thousands separators, and write nan if it is missing"
                    : "is not a plain number; leave out units and thousands separators, or start the line with #");
    return refuse_cell(r, column,
                       r->wish->rank == 1 && !r->layout.is_one_column_chosen && r->layout.width > 1
                           ? "is not a number; choose a column, as in FILE:2, or start the line with # if it is no data"
                           : "is not a number; correct it, or start the line with # if it is no data");
}

static exit_status note_mark(struct reader *r, size_t column, const struct number *number) {
    r->is_mark_certain |= !number->may_be_grouped;
    if (number->mark == r->mark) return EXIT_OK;
    struct cell cell = r->cells.at[column];
    if (r->wish->decimal_mark) return refuse_cell(r, column, "does not have the mark that --decimal gives");
    if (r->mark)
        return REFUSE(
            "%s:%ld: `%.*s` and `%s` on line %ld have different decimal marks; use one, and no thousands separators",
            r->source->path, r->line, shown_length(cell), cell.text, r->marked, r->mark_line);
    r->mark = number->mark, r->mark_line = r->line;
    snprintf(r->marked, sizeof r->marked, "%.*s", shown_length(cell), cell.text);
    return EXIT_OK;
}

// Semicolons go with decimal commas, and all other separators with points. The other mark may group thousands.
static exit_status check_mark(const struct reader *r) {
    if (!r->mark || r->is_mark_certain || r->wish->decimal_mark || (r->mark == ',') == (r->layout.separator == ';'))
        return EXIT_OK;
    return REFUSE(
        "%s:%ld: `%s` may have a decimal mark or a thousands separator; add --decimal %s, or remove the separators",
        r->source->path, r->mark_line, r->marked, r->mark == ',' ? "comma" : "point");
}

static exit_status check_width(const struct reader *r) {
    const struct table_layout *layout = &r->layout;
    const struct cells *cells = &r->cells;
    bool may_be_commas = layout->separator == ',' && layout->width <= 2 && cells->end <= 2 && !r->mark;
    if (cells->end > layout->width || cells->count < layout->width)
        return REFUSE("%s:%ld: this row has %zu column%s, but line %ld has %zu; %s", r->source->path, r->line,
                      cells->end, cells->end == 1 ? "" : "s", r->first_line, layout->width,
                      may_be_commas ? "if the commas are decimal marks, add --decimal comma"
                                    : "give every row the same number, and start other lines with #");
    if (cells->first < layout->first && !layout->has_labels && !layout->is_one_column_chosen)
        return REFUSE("%s:%ld: column %zu is empty, but not on line %ld; write a number there, or nan", r->source->path,
                      r->first_line, cells->first + 1, r->line);
    return EXIT_OK;
}

static exit_status check_label(const struct reader *r) {
    static const char *const summaries[] = {"total", "totals", "total:", "sum", "mean", "average"};
    for (int i = 0; r->layout.first && i < COUNT_OF(summaries); i++)
        if (cell_spells(*r->cells.at, summaries[i]))
            return refuse_cell(r, 0, "marks a row that sums up the others; delete it, or start the line with #");
    return EXIT_OK;
}

static exit_status check_gap(const struct reader *r, long line) {
    long hashes = r->lines->hashes_number;
    if (r->layout.width > 1 || !r->line || hashes < r->line || hashes > line) return EXIT_OK;
    return REFUSE("%s:%ld: this line may be a comment, or a number that its column was too narrow for; delete it, or "
                  "export the number",
                  r->source->path, hashes);
}

static exit_status read_row(struct reader *r, const char *text, long line, bool is_after_gap) {
    struct source *source = r->source;
    TRY(check_gap(r, line));
    r->line = line;
    if (!r->rows) r->first_line = line;
    if (is_after_gap && !r->gap_line && (r->rows || r->layout.first_row)) r->gap_line = line - 1;
    TRY(split_cells(text, r->layout.separator, &r->cells));
    TRY(check_width(r));
    TRY(check_label(r));
    size_t size = (size_t)source->element.size, row_bytes = (r->layout.end - r->layout.first) * size;
    if (r->rows == r->capacity) {
        char *grown = reallocarray(source->values, r->capacity += r->capacity / 2 + 1, row_bytes);
        if (!grown) return OUT_OF_MEMORY();
        source->values = grown;
    }
    char *to = source->values + r->rows * row_bytes;
    for (size_t column = r->layout.first; column < r->layout.end; column++, to += size) {
        struct number number;
        if (!parse_cell(r->cells.at[column], source->element.kind != 'f', &number)) return refuse_text(r, column);
        if (number.mark) TRY(note_mark(r, column, &number));
        if (number_write(&number, r->type, to)) continue;
        char cause[80];
        snprintf(cause, sizeof cause, "is a value that %s cannot hold; declare another type", gstep_type_name(r->type));
        return refuse_cell(r, column, cause);
    }
    r->rows++;
    return EXIT_OK;
}

// One row or one column has a single axis, unless two are wanted.
static exit_status set_shape(const struct reader *r) {
    struct source *source = r->source;
    size_t columns = r->layout.end - r->layout.first;
    source->count = r->rows * columns;
    source->rank = r->wish->rank == 2 || (r->rows > 1 && columns > 1) ? 2 : 1;
    source->shape[0] = (int64_t)(source->rank == 2 ? r->rows : source->count);
    source->shape[1] = source->rank == 2 ? (int64_t)columns : 0;
    if (r->wish->rank != 1 || source->rank == 1) return EXIT_OK;
    return REFUSE("%s:%ld: this row has %zu columns, but `%s` has one axis; choose a column, as in %s:2%s",
                  source->path, r->first_line, columns, r->wish->name, source->path,
                  r->layout.separator == ',' && columns == 2 && !r->mark ? ", or add --decimal comma" : "");
}

static exit_status read_rows(struct reader *r, struct lines *lines, struct head *head) {
    TRY(find_layout(lines, r->wish, head, &r->layout));
    for (int i = 0; i < r->layout.first_row; i++)
        if (!head->at[i].is_comment) r->line = head->at[i].number;
    for (int i = r->layout.first_row; i < head->count; i++)
        if (!head->at[i].is_comment) TRY(read_row(r, head->at[i].text, head->at[i].number, head->at[i].follows_empty));
    for (char *line;;) {
        TRY(next_line(lines, &line));
        if (!line) break;
        if (!take_comment(line) && !is_empty_row(line)) TRY(read_row(r, line, lines->number, follows_empty(lines)));
    }
    TRY(check_gap(r, lines->number));
    TRY(check_mark(r));
    if (r->gap_line && r->layout.width == 1)
        complain("%s:%ld: empty lines are passed over; write nan for a missing value", r->source->path, r->gap_line);
    if (r->layout.has_labels && !r->layout.is_one_column_chosen)
        complain("%s: the first column has no heading, so it is taken for the rows' labels", r->source->path);
    return set_shape(r);
}

exit_status table_open(struct source *source, const struct wish *wish) {
    if (wish->rank > 2)
        return REFUSE("`%s` has %d axes, but a table such as %s has two; use .npy, .npz or .h5", wish->name, wish->rank,
                      source->path);
    struct reader r = {source, wish, wish->type == GSTEP_REAL ? GSTEP_F64 : wish->type, .mark = wish->decimal_mark};
    source->element = element_of(r.type);
    struct lines lines = {source};
    r.lines = &lines;
    struct head head = {};
    exit_status status = read_rows(&r, &lines, &head);
    head_free(&head);
    free(lines.buffer);
    free(r.cells.at);
    return status;
}
