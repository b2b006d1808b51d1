// The parts of the reader of text tables: CSV, TSV and columns apart by spaces.
#pragma once
#include "files/format.h"

/* table_lines.c */

struct lines {
    const struct source *source;
    char *buffer, *next; // `next` is the rest of the buffer, or null.
    size_t capacity;
    long number;        // Of the latest line, from 1.
    long empty_number;  // Of the latest that was empty.
    long hashes_number; // Of the latest that was all `#`, like a number in a column that is too narrow.
};

// Sets `*line` to the next line, without its end, or to null after the last. The caller frees `buffer`.
exit_status next_line(struct lines *lines, char **line);
static inline bool follows_empty(const struct lines *lines) {
    return lines->empty_number && lines->empty_number == lines->number - 1;
}
// The text of a line that is all comment, or null. From any other line it cuts a comment at the end.
char *take_comment(char *line);

struct cell {
    const char *text; // Without quotes and the space around it, and with no NUL at its end.
    size_t length;
    bool is_quoted;
};

struct cells {
    struct cell *at;
    size_t count, capacity;
    size_t first, end; // Only empty cells lie outside these. `end` is 0 if all are empty.
};

// A space as the separator stands for any run of spaces and tabs.
exit_status split_cells(const char *line, char separator, struct cells *cells);
bool is_empty_row(const char *line);
bool cell_spells(struct cell cell, const char *word); // In either case.

/* table_numbers.c */

struct number {
    double value;
    long double exact; // With 64 bits, if that was asked for.
    bool overflows;
    char mark;           // The decimal mark that it was written with, or 0.
    bool may_be_grouped; // As 1,234 may be.
};

// The value is rounded as strtod() rounds it. An integer type needs `is_exact`.
bool parse_cell(struct cell cell, bool is_exact, struct number *number);
bool number_write(const struct number *number, gstep_type type, void *to); // False if the type cannot hold it.
bool is_number(struct cell cell);
// A number, or what stands in a number's place and so cannot be a heading: `NA`, `1.2.3`, `12%`.
bool resembles_number(struct cell cell);

/* table_layout.c */

struct kept_line {
    char *text;
    long number;
    bool is_comment, follows_empty;
};

// The first lines, which are kept until they show how the table is laid out.
struct head {
    struct kept_line *at;
    int count;
};

struct table_layout {
    char separator;
    int first_row;     // In the head.
    size_t first, end; // The columns of data. Those after them are empty.
    bool has_labels;   // The first column names the rows. Otherwise the columns before the data are empty too.
    bool is_one_column_chosen;
    size_t width; // The cells in a row, where one column is chosen.
};

// The caller calls head_free() even if this fails.
exit_status find_layout(struct lines *lines, const struct wish *wish, struct head *head, struct table_layout *layout);
void head_free(struct head *head);
