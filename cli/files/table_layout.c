// How a table is laid out: its separator, where its titles and headings end, and which columns hold the data.
// A line above the data is passed over only if it cannot be a row with a mistake in it.
#include "files/table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

constexpr int MOST_HEAD_ROWS = 1000;

struct survey {
    const struct source *source;
    const struct wish *wish;
    struct head *head;
    struct table_layout *layout;
    struct cells model, cells; // A typical row of data, and the line that is being looked at.
};

static size_t count_numbers(const struct cells *cells, size_t *others) {
    size_t numbers = *others = 0;
    for (size_t i = cells->first; i < cells->end; i++) {
        if (is_number(cells->at[i]))
            numbers++;
        else
            *others += cells->at[i].length > 0;
    }
    return numbers;
}

// Makes the line the model if some separator finds numbers in it: only numbers, unless `may_have_text`.
static exit_status try_as_model(struct survey *s, const char *line, bool may_have_text, bool *is_model) {
    for (const char *separator = ";|\t, "; *separator; separator++) {
        if (*separator != ' ' && !strchr(line, *separator)) continue;
        if (*separator == ',' && s->wish->decimal_mark == ',' && !strchr(line, '"')) continue;
        TRY(split_cells(line, *separator, &s->model));
        size_t others;
        if (!(*is_model = count_numbers(&s->model, &others) && (may_have_text || !others))) continue;
        s->layout->separator = *separator;
        return EXIT_OK;
    }
    return EXIT_OK;
}

static exit_status keep(struct head *head, const char *text, const struct lines *lines, bool is_comment) {
    if (is_comment && head->count && head->at[head->count - 1].is_comment) free(head->at[--head->count].text);
    struct kept_line *line = &head->at[head->count++];
    *line = (struct kept_line){strdup(text), lines->number, is_comment, follows_empty(lines)};
    return line->text ? EXIT_OK : OUT_OF_MEMORY();
}

// Keeps the lines up to the first that is all numbers, and one row more. Of a run of comments it keeps the last,
// where NumPy puts its headings. If every row has text in it, the last one with a number is the model.
static exit_status read_head(struct survey *s, struct lines *lines, bool *has_model) {
    struct head *head = s->head;
    *head = (struct head){calloc(2 * MOST_HEAD_ROWS + 1, sizeof *head->at), 0};
    if (!head->at) return OUT_OF_MEMORY();
    for (int rows = 0; rows < MOST_HEAD_ROWS;) {
        char *line;
        TRY(next_line(lines, &line));
        if (!line) break;
        const char *comment = take_comment(line);
        if (is_empty_row(comment ? comment : line) || (comment && *has_model)) continue;
        TRY(keep(head, comment ? comment : line, lines, comment));
        if (*has_model) break;
        if (!comment) TRY(try_as_model(s, head->at[head->count - 1].text, false, has_model));
        rows += !comment;
    }
    for (int i = head->count - 1; i >= 0 && !*has_model; i--)
        if (!head->at[i].is_comment) TRY(try_as_model(s, head->at[i].text, true, has_model));
    return EXIT_OK;
}

static exit_status look_at(struct survey *s, int line) {
    return split_cells(s->head->at[line].text, s->layout->separator, &s->cells);
}

// It starts with a number, or has the model's length and something like numbers in half of the model's places.
static bool may_be_row(const struct cells *cells, const struct cells *model) {
    if (cells->end && is_number(cells->at[cells->first])) return true;
    size_t places = 0, alike = 0;
    for (size_t i = 0; i < smaller(model->end, cells->end); i++) {
        bool is_place = is_number(model->at[i]);
        places += is_place, alike += is_place && resembles_number(cells->at[i]);
    }
    return cells->end == model->end && alike && 2 * alike >= places;
}

static int next_row(const struct head *head, int line) {
    do line++;
    while (line < head->count && head->at[line].is_comment);
    return line;
}

// 0, 1, 2 and so on, as pandas calls columns that have no names.
static bool counts_columns(const struct cells *cells) {
    for (size_t i = cells->first; i < cells->end; i++) {
        struct number number;
        if (!parse_cell(cells->at[i], false, &number) || number.mark || number.value != (double)(i - cells->first) ||
            cells->at[i].length > 9)
            return false;
    }
    return true;
}

static exit_status pass_numbered_headings(struct survey *s) {
    int line = s->layout->first_row, next = next_row(s->head, line);
    size_t first = s->cells.first, end = s->cells.end;
    if (next == s->head->count || !end || first > 1 || !counts_columns(&s->cells)) return EXIT_OK;
    TRY(look_at(s, next));
    if (first && !s->cells.first) s->layout->first_row = next;
    struct number number;
    bool is_first_line = next_row(s->head, -1) == line;
    for (size_t i = 0; is_first_line && !first && i < s->cells.end; i++) {
        if (!parse_cell(s->cells.at[i], false, &number) || !number.mark) continue;
        if (end > 1)
            return REFUSE("%s:%ld: this line may number the columns, or be data; delete it, or write its 0 as 0.0",
                          s->source->path, s->head->at[line].number);
        // Too many series start at zero to refuse them.
        complain("%s:%ld: this 0 is taken for data; delete it if it is the heading that pandas gives a column, or else "
                 "write 0.0",
                 s->source->path, s->head->at[line].number);
        break;
    }
    return EXIT_OK;
}

static exit_status find_first_row(struct survey *s) {
    for (int line = next_row(s->head, -1); line < s->head->count; line = next_row(s->head, line)) {
        TRY(look_at(s, s->layout->first_row = line));
        if (may_be_row(&s->cells, &s->model)) return pass_numbered_headings(s);
    }
    return EXIT_OK;
}

// Finds the first row's columns. Headings tell an empty column from missing values, and labels from data.
static exit_status find_columns(struct survey *s) {
    struct table_layout *layout = s->layout;
    TRY(look_at(s, layout->first_row));
    size_t count = s->cells.count;
    bool starts_with_label = count > 1 && s->cells.at[0].is_quoted && !s->cells.at[1].is_quoted;
    layout->first = s->cells.first, layout->width = layout->end = s->cells.end ? s->cells.end : 1;
    if (!layout->first_row || s->head->at[layout->first_row - 1].is_comment) return EXIT_OK;
    TRY(look_at(s, layout->first_row - 1));
    const struct cells *headings = &s->cells;
    bool fits = headings->count == count;
    // pandas leaves the labels' heading empty, and R leaves it out.
    layout->has_labels = !layout->first && layout->end > 1 &&
                         (fits ? headings->first == 1 && headings->end >= layout->end
                               : headings->count + 1 == count && starts_with_label);
    if (fits && headings->end >= layout->end)
        layout->first = smaller(layout->first, headings->first), layout->width = layout->end = headings->end;
    layout->first += layout->has_labels;
    return EXIT_OK;
}

static void choose(struct table_layout *layout, size_t column) {
    layout->is_one_column_chosen = true;
    layout->first = column, layout->end = column + 1;
}

// Looks upwards for a line of headings that has the name. Everything below that line is data.
static exit_status choose_by_heading(struct survey *s, struct guess *guess) {
    for (int line = s->layout->first_row - 1; line >= 0; line--) {
        TRY(look_at(s, line));
        size_t matches = 0, column = 0;
        bool is_exact = false;
        for (size_t i = 0; i < s->cells.end && s->cells.end == s->layout->width; i++) {
            char name[128];
            snprintf(name, sizeof name, "%.*s", (int)smaller(s->cells.at[i].length, sizeof name), s->cells.at[i].text);
            // Case tells headings apart only where it must.
            if (!is_exact && !strcmp(name, guess->typed)) is_exact = true, matches = 0;
            if (!(is_exact ? strcmp : strcasecmp)(name, guess->typed)) matches++, column = i;
            if (*name) guess_offer(guess, name);
        }
        if (matches > 1)
            return REFUSE("%s:%ld: %zu columns are called `%s`; choose one by its number, as in %s:%zu",
                          s->source->path, s->head->at[line].number, matches, guess->typed, s->source->path,
                          column + 1);
        if (!matches) continue;
        choose(s->layout, column);
        s->layout->first_row = next_row(s->head, line);
        return EXIT_OK;
    }
    return EXIT_OK;
}

// The column that follows the file's name, or else, where one is needed, the one named like the symbol.
static exit_status choose_column(struct survey *s) {
    const char *part = s->source->part;
    struct table_layout *layout = s->layout;
    if (!part && (s->wish->rank != 1 || layout->end - layout->first == 1)) return EXIT_OK;
    struct guess guess = {.typed = part ? part : s->wish->name};
    TRY(choose_by_heading(s, &guess));
    if (!part || layout->is_one_column_chosen) return EXIT_OK;
    char *end;
    unsigned long number = strtoul(part, &end, 10);
    if (!*end && number >= 1 && number <= layout->width) return choose(layout, number - 1), EXIT_OK;
    return REFUSE("%s has no column `%s` (their numbers are 1 to %zu); %s", s->source->path, part, layout->width,
                  guess_advice(&guess, "its headings are"));
}

// Above a single column, nothing tells a heading under a title from a word under a heading.
static void note_second_heading(const struct survey *s) {
    int last = s->layout->first_row - 1;
    if (s->model.count == 1 && next_row(s->head, -1) < last && !s->head->at[last].is_comment)
        complain("%s:%ld: `%.40s` is taken for a heading", s->source->path, s->head->at[last].number,
                 s->head->at[last].text);
}

static exit_status refuse_without_numbers(const struct survey *s) {
    int line = s->head->count - 1;
    while (line >= 0 && s->head->at[line].is_comment) line--;
    if (line < 0) return REFUSE("%s is empty; a table needs at least one row of numbers", s->source->path);
    return REFUSE("%s:%ld: `%.40s` is not a row of numbers, and there is none above it; leave out units, such as %%",
                  s->source->path, s->head->at[line].number, s->head->at[line].text);
}

static exit_status survey_head(struct survey *s, struct lines *lines) {
    bool has_model = false;
    TRY(read_head(s, lines, &has_model));
    if (!has_model) return refuse_without_numbers(s);
    // One column shows no separator. Titles above it then stay whole, and a stray comma in it is not a decimal mark.
    if (s->model.count == 1) s->layout->separator = s->wish->decimal_mark == ',' ? ';' : ',';
    TRY(find_first_row(s));
    TRY(find_columns(s));
    TRY(choose_column(s));
    note_second_heading(s);
    return EXIT_OK;
}

exit_status find_layout(struct lines *lines, const struct wish *wish, struct head *head, struct table_layout *layout) {
    struct survey s = {lines->source, wish, head, layout};
    exit_status status = survey_head(&s, lines);
    free(s.model.at);
    free(s.cells.at);
    return status;
}

void head_free(struct head *head) {
    for (int i = 0; i < head->count; i++) free(head->at[i].text);
    free(head->at);
}
