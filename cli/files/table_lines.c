// A table's text, as lines and cells.
#include "files/table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static exit_status fill_buffer(struct lines *lines) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const struct source *source = lines->source;
    ssize_t length = getline(&lines->buffer, &lines->capacity, source->file);
    if (length < 0 && feof(source->file)) return EXIT_OK;
    if (length < 0) return ferror(source->file) ? source_refuse_reading(source) : OUT_OF_MEMORY();
    if (strlen(lines->buffer) < (size_t)length)
        return REFUSE("%s is not UTF-8 text; export a workbook or a table as UTF-8 CSV, and other data as .npy, .npz, "
                      ".h5, .png or .vti",
                      source->path);
    lines->next = lines->buffer + (starts_with(lines->buffer, byte_order_mark) ? strlen(byte_order_mark) : 0);
    return EXIT_OK;
}

exit_status next_line(struct lines *lines, char **line) {
    if (!lines->next) TRY(fill_buffer(lines));
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): `lines` owns the buffer.
    if (!(*line = lines->next)) return EXIT_OK;
    char *end = *line + strcspn(*line, "\r\n");
    lines->next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    if (!*lines->next) lines->next = nullptr;
    *end = '\0';
    lines->number++;
    if (end == *line) lines->empty_number = lines->number;
    if (*line + strspn(*line, "# \t\"") == end && strstr(*line, "##")) lines->hashes_number = lines->number;
    return EXIT_OK;
}

// Hashes that fill a cell, and then more cells.
static bool starts_with_hidden_number(const char *text) {
    size_t hashes = strspn(text, "#");
    const char *rest = text + hashes + (text[hashes] == '"');
    if (hashes < 2 || !*rest || is_empty_row(rest)) return false;
    if (*rest == ' ') return hashes > 2 && strpbrk(rest, "0123456789") && !rest[strspn(rest, " #0123456789+-.eE")];
    return strchr(",;|\t", *rest);
}

// A spreadsheet puts these where a formula failed or a number did not fit. Taking one for a comment would drop its row.
static bool is_failed_formula(const char *text) {
    size_t length = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    char next = text[1 + length];
    return starts_with_hidden_number(text) || (length >= 3 && (next == '!' || next == '?')) ||
           starts_with(text, "#N/A") || (starts_with(text, "#NV") && !isalpha((unsigned char)text[3]));
}

char *take_comment(char *line) {
    char *start = line + strspn(line, " \t");
    start += *start == '"';
    if ((*start == '#' && !is_failed_formula(start)) || *start == '%' || *start == '!' || starts_with(start, "//"))
        return start + strspn(start, "#%!/");
    if (!strchr(start, '#')) return nullptr;
    bool is_quoted = false;
    for (char *c = line + 1; *c; c++) {
        is_quoted ^= c[-1] == '"';
        if (*c != '#' || is_quoted || !isblank((unsigned char)c[-1]) || is_failed_formula(c)) continue;
        *c = '\0';
        break;
    }
    return nullptr;
}

// pandas writes a missing value in a single column as "", which is therefore no empty row.
bool is_empty_row(const char *line) { return !line[strspn(line, " \t\f,;|\"\x1A")] && strcmp(line, "\"\"") != 0; }

bool cell_spells(struct cell cell, const char *word) {
    return cell.length == strlen(word) && !strncasecmp(cell.text, word, cell.length);
}

static const char *skip_blanks(const char *text, char separator) {
    while (*text == ' ' || (*text == '\t' && separator != '\t')) text++;
    return text;
}

static bool ends_cell(char c, char separator) { return !c || c == separator || (separator == ' ' && c == '\t'); }

// Returns the closing quote, if the cell ends there.
static const char *find_closing_quote(const char *text, char separator) {
    const char *quote = text;
    while ((quote = strchr(quote + 1, *text)) && quote[1] == *text) quote++;
    if (!quote) return nullptr;
    return ends_cell(separator == ' ' ? quote[1] : *skip_blanks(quote + 1, separator), separator) ? quote : nullptr;
}

// Returns the separator after it, or the end of the line.
static const char *read_cell(const char *text, char separator, struct cell *cell) {
    const char *quote = *text == '"' || *text == '\'' ? find_closing_quote(text, separator) : nullptr;
    const char *next = quote ? quote : text;
    next = separator == ' ' ? next + strcspn(next, " \t") : strchrnul(next, separator);
    const char *start = quote ? skip_blanks(text + 1, ' ') : text, *end = quote ? quote : next;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
    *cell = (struct cell){start, (size_t)(end - start), quote};
    return next;
}

exit_status split_cells(const char *line, char separator, struct cells *cells) {
    cells->count = cells->first = cells->end = 0;
    for (const char *next = line;; next++) {
        next = skip_blanks(next, separator);
        if (!*next && separator == ' ') return EXIT_OK;
        if (cells->count == cells->capacity) {
            struct cell *grown = reallocarray(cells->at, 2 * cells->capacity + 16, sizeof *grown);
            if (!grown) return OUT_OF_MEMORY();
            cells->at = grown, cells->capacity = 2 * cells->capacity + 16;
        }
        struct cell *cell = &cells->at[cells->count++];
        next = read_cell(next, separator, cell);
        if (cell->length && !cells->end) cells->first = cells->count - 1;
        if (cell->length) cells->end = cells->count;
        if (!*next) return EXIT_OK;
    }
}
