#include "files/format.h"

#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

exit_status source_refuse_reading(const struct source *source) {
    if (!ferror(source->file)) return REFUSE("%s is truncated; save or copy it again", source->label);
    if (errno == EBADMSG) return REFUSE("%s is damaged; save or copy it again", source->label);
    return REFUSE("cannot read %s: %s", source->label, strerror(errno));
}

exit_status source_refuse_part(const struct source *source, const char *what, struct guess *guess) {
    if (source->part)
        return REFUSE("%s has no %s `%s`; %s", source->path, what, guess->typed, guess_advice(guess, "it has"));
    return REFUSE("%s has no %s `%s`, so choose one as in %s:NAME; %s", source->path, what, guess->typed, source->path,
                  guess_advice(guess, "it has"));
}

exit_status source_count(struct source *source, size_t *bytes) {
    bool overflows = false;
    source->count = 1;
    for (int axis = 0; axis < source->rank; axis++)
        overflows |= source->shape[axis] < 0 || ckd_mul(&source->count, source->count, source->shape[axis]);
    if (overflows || source->count > SIZE_MAX / 16)
        return REFUSE("the header of %s claims an impossibly large array; save it again", source->label);
    *bytes = source->count * (size_t)source->element.size;
    return EXIT_OK;
}

int64_t source_file_bytes(const struct source *source) {
    struct stat about;
    return fstat(fileno(source->file), &about) || !S_ISREG(about.st_mode) ? -1 : about.st_size;
}

// A pipe has no telling name. No text starts as a .npy file does.
static const struct format *format_of_stream(FILE *file) {
    return ungetc(getc(file), file) == (unsigned char)*NPY_MAGIC ? &npy_format : &csv_format;
}

exit_status source_open_as(const struct format *format, const char *label, const char *path, const char *part,
                           const struct wish *wish, struct source *source) {
    *source = (struct source){.label = label, .part = part, .file = fopen(path, "rbe")};
    if (!source->file) return REFUSE("cannot read %s: %s", path, strerror(errno));
    snprintf(source->path, sizeof source->path, "%s", path);
    if (!format) format = format_of_stream(source->file);
    if (!format->open && format->lacks) return format_refuse_lacking(format, path);
    if (!format->open) return REFUSE("cannot read %s: gridstep only writes files of this kind", path);
    return format->open(source, wish);
}

exit_status source_open(const char *label, const struct wish *wish, struct source *source) {
    char path[PATH_MAX];
    const char *part = split_part(label, path);
    return source_open_as(find_format(path), label, path, part, wish, source);
}

void source_close(struct source *source) {
    if (source->file) fclose(source->file);
    if (source->release) source->release(source);
    free(source->values);
    *source = (struct source){};
}
