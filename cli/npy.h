// NumPy's .npy files.
#pragma once
#include "cli.h"

// How a file stores a number.
struct element {
    char kind; // 'b', 'i', 'u' or 'f'.
    int size;
    bool is_big_endian;
};

struct npy_header {
    struct element element;
    bool is_fortran;
    int rank;
    int64_t shape[GSTEP_MAX_RANK];
    size_t count;
};

// Leaves the file at its data, whose length has been checked if the file has one.
exit_status npy_read_header(FILE *file, const char *path, struct npy_header *header);
// Reads the data into an array of the same shape, converting where no value changes by more than rounding.
exit_status npy_read_data(FILE *file, const char *path, const struct npy_header *header, gstep_array *array);

enum { MOST_HEADER_BYTES = 192 };
size_t npy_format_header(const gstep_layout *layout, char header[MOST_HEADER_BYTES]);

/* convert.c */

struct element element_of(gstep_type type);
long double element_read(struct element element, const void *bytes);
// False if the type cannot hold the value: floats may round, but nothing else may change.
bool element_write(gstep_type type, long double value, void *bytes);
