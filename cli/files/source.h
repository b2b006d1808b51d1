// An array in a file of any format. Opening it gives its shape, so that the data can go straight to its place.
#pragma once
#include "files/elements.h"

#include <limits.h>

constexpr int ANY_RANK = -1;

// What the array is for. Formats that leave something open, as a table of one column does, settle it by this.
struct wish {
    const char *name;
    gstep_type type; // GSTEP_REAL if any will do.
    int rank, items;
    char decimal_mark;
};

struct source {
    const char *label; // FILE or FILE:PART, as the user gave it.
    char path[PATH_MAX];
    const char *part; // Null if none is named.
    FILE *file;

    struct element element;
    bool is_big_endian, is_fortran;
    int rank;
    int64_t shape[GSTEP_MAX_RANK];
    size_t count;

    // The elements come from `values` if there are any, else from `read_all` if there is one, else from `file`.
    char *values;
    exit_status (*read_all)(struct source *source, void *to);
    void (*release)(struct source *source);
    void *handle;
    size_t position;
};

constexpr int MOST_DEFLATE_RATIO = 1032; // No stream inflates by more, so a header that claims more is false.

// The caller calls source_close() even if these fail. The second does not go by the file's name.
struct format;
exit_status source_open(const char *label, const struct wish *wish, struct source *source);
exit_status source_open_as(const struct format *format, const char *label, const char *path, const char *part,
                           const struct wish *wish, struct source *source);
void source_close(struct source *source);

// For the formats.
exit_status source_count(struct source *source, size_t *bytes); // Sets `count` from the shape.
int64_t source_file_bytes(const struct source *source);         // -1 for a pipe.
exit_status source_refuse_reading(const struct source *source); // After a short read.
// For a part that the file lacks. `guess` has been offered those that it has.
exit_status source_refuse_part(const struct source *source, const char *what, struct guess *guess);

/* source_data.c. These convert where no value changes by more than rounding, and may be called once. */

exit_status source_read(struct source *source, gstep_type type, void *to);
typedef exit_status element_taker(void *context, size_t first, size_t count, const void *elements);
exit_status source_stream(struct source *source, gstep_type type, element_taker *take, void *context);
exit_status source_load(struct source *source, const gstep_device *device, gstep_array *array);
gstep_layout source_layout(const struct source *source, gstep_type type);
gstep_type source_narrowest_type(const struct source *source); // That holds its values.
// The array's own memory if the host can use it, else null.
void *host_memory(const gstep_device *device, gstep_array *array);
