// An array on its way out of the command, whose elements may still be on a device.
#pragma once
#include "cluster.h"
#include "files/elements.h"

struct result {
    const char *name;
    char index[SHAPE_BYTES]; // Such as "[8, :, :]", if it is a slice.
    const char *part;        // Its place in an HDF5 file, or null.
    gstep_layout layout;
    bool is_list; // Its first axis counts fields.
    bool is_record;
    int64_t *steps; // A record's, one for each row. Owned.

    const char *values;         // Null if they are in `array`, or with the ranks.
    const gstep_symbol *spread; // The field that those hold, or null.
    gstep_array *array;         // Borrowed.
    void *storage;              // Owned; where `values` points, unless that is the array's memory.
};

struct result result_of_array(const char *name, const gstep_device *device, gstep_array *array);
// Copies the elements to the host, so that the array may change.
exit_status result_detach(struct result *result);
void result_free(struct result *result);
int result_axes(const struct result *result); // Not counting a list's.

// Some elements on the host. They are copied only from a device; the caller frees `copy`.
struct view {
    const char *values;
    void *copy;
};

exit_status result_view(const struct result *result, size_t first, size_t count, struct view *view);
// Hands over all the elements in order, a piece at a time.
typedef exit_status piece_taker(void *context, const void *bytes, size_t byte_count);
exit_status result_stream(const struct result *result, piece_taker *take, void *context);

/* range.c */

struct range {
    double low, high; // Of the finite values; low > high if there are none.
    size_t nans, infinities;
};

struct range empty_range(void);
void range_include(struct range *range, const struct range *other);
exit_status range_extend(struct range *range, const struct result *result);
// Such as "3 NaN and 1 infinity"; empty if there are none. Returns `text`.
char *nonfinite_text(const struct range *range, char text[SHAPE_BYTES]);

/* selection.c: Python's indices and slices */

struct selection {
    int count;
    struct subscript {
        int64_t start, stop, step;
        bool is_slice, has_start, has_stop;
    } at[GSTEP_MAX_RANK];
};

// `*text` is at a `[`, and moves past the `]`.
bool parse_selection(const char **text, struct selection *selection);
exit_status result_select(struct result *result, const struct selection *selection);
// Leaves the middle plane of a field with three axes, and anything else as it is.
exit_status result_select_plane(struct result *result);
