// The formats of files. Each is a constant table, and is known by the endings of its files' names.
#pragma once
#include "files/source.h"
#include "files/target.h"

struct format {
    const char *endings[5];
    const char *lacks; // The library whose absence from this build leaves functions below null.
    int usual_kinds;   // The symbols that it gets when -o names none; 0 for the program's only field.
    bool holds_several, is_drawn;

    exit_status (*open)(struct source *source, const struct wish *wish);
    exit_status (*check)(const struct target *target);
    exit_status (*write)(struct target *target); // Into the open draft.

    // A series has these in place of `write`. Settling puts what it can of the snapshots so far under the real name.
    exit_status (*add)(struct target *target);
    exit_status (*settle)(struct target *target, bool is_complete);
    void (*abandon)(struct target *target);
};

extern const struct format npy_format, npz_format, csv_format, tsv_format, text_format, hdf5_format, png_format,
    gif_format, vti_format, pvd_format;

bool has_ending(const char *path, const char *ending); // In either case.
const struct format *find_format(const char *path);    // Null if the ending is not known.
// Reads FILE or FILE.h5:PART for an output. A name with no ending, such as a pipe's, means .npy.
exit_status parse_destination(const char *text, char path[PATH_MAX], const char **part, const struct format **format);
exit_status format_refuse_lacking(const struct format *format, const char *path);
// Cuts FILE:PART in two, and returns the part or null.
const char *split_part(const char *text, char path[PATH_MAX]);

#define NPY_MAGIC "\x93NUMPY"
exit_status npy_open(struct source *source, const struct wish *wish);
// `bytes` is the length of all that `source->file` holds, or -1 if that is not known.
exit_status npy_read_header(struct source *source, int64_t bytes);
exit_status npy_write(struct target *target);
exit_status npy_stream(const struct result *result, piece_taker *take, void *context);

exit_status npz_open(struct source *source, const struct wish *wish);
exit_status npz_check(const struct target *target);
exit_status npz_write(struct target *target);

exit_status table_open(struct source *source, const struct wish *wish);
exit_status table_check(const struct target *target);
exit_status table_write(struct target *target);
exit_status table_print(const struct result *result); // To the standard output, a row to a line.

exit_status hdf5_open(struct source *source, const struct wish *wish);
exit_status hdf5_check(const struct target *target);
exit_status hdf5_write(struct target *target);

exit_status image_open(struct source *source, const struct wish *wish);
exit_status image_check(const struct target *target);
exit_status image_write(struct target *target);

exit_status gif_add(struct target *target);
exit_status gif_settle(struct target *target, bool is_complete);
void gif_abandon(struct target *target);

exit_status vti_open(struct source *source, const struct wish *wish);
exit_status vti_check(const struct target *target);
exit_status vti_write(struct target *target);
void put_xml_text(FILE *stream, const char *text);

exit_status pvd_check(const struct target *target);
exit_status pvd_add(struct target *target);
exit_status pvd_settle(struct target *target, bool is_complete);
void pvd_abandon(struct target *target);
