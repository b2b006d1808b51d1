// The header of a .npy file: a Python dict with the keys descr, fortran_order and shape.
#include "files/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAGIC_BYTES = 6;
constexpr int MOST_READ_BYTES = 65535;

static bool skip(const char **text, const char *expected) {
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, expected, strlen(expected)) != 0) return false;
    *text += strlen(expected);
    return true;
}

static bool read_string(const char **text, char *string, size_t capacity) {
    const char *quote = skip(text, "'") ? "'" : skip(text, "\"") ? "\"" : nullptr;
    size_t length = quote ? strcspn(*text, quote) : 0;
    if (!quote || !(*text)[length]) return false;
    snprintf(string, capacity, "%.*s", (int)length, *text);
    *text += length + 1;
    return true;
}

// Counts all the axes, and keeps those that fit.
static bool read_shape(const char **text, struct source *source) {
    if (!skip(text, "(")) return false;
    for (source->rank = 0; !skip(text, ")"); source->rank++) {
        char *end;
        errno = 0;
        long long size = strtoll(*text, &end, 10);
        if (end == *text || errno || size < 0) return false;
        if (source->rank < GSTEP_MAX_RANK) source->shape[source->rank] = size;
        *text = end + (*end == 'L'); // As Python 2 wrote them.
        skip(text, ",");
    }
    return true;
}

static exit_status read_element(struct source *source, const char *descr) {
    struct element *element = &source->element;
    const char *kind = descr + (*descr && strchr("<>|=", *descr));
    *element = (struct element){*kind, *kind && kind[1] && !kind[2] ? kind[1] - '0' : 0};
    source->is_big_endian = *descr == '>';
    bool is_power = element->size == 1 || element->size == 2 || element->size == 4 || element->size == 8;
    if (is_power &&
        (*kind == 'i' || *kind == 'u' || (*kind == 'f' && element->size > 1) || (*kind == 'b' && element->size == 1)))
        return EXIT_OK;
    return REFUSE(
        "%s holds `%s`, which is not a bool, an integer or a float of up to 64 bits; convert it with astype()",
        source->label, descr);
}

static exit_status read_dict(struct source *source, const char *text) {
    const char *path = source->label;
    char key[32], descr[32] = "";
    bool valid = skip(&text, "{"), has_order = false, has_shape = false;
    while (valid && !skip(&text, "}")) {
        valid = read_string(&text, key, sizeof key) && skip(&text, ":");
        if (valid && !strcmp(key, "descr")) {
            if (skip(&text, "["))
                return REFUSE("%s holds records with several fields; save each field as its own array", path);
            valid = read_string(&text, descr, sizeof descr);
        } else if (valid && !strcmp(key, "fortran_order")) {
            valid = has_order = (source->is_fortran = skip(&text, "True")) || skip(&text, "False");
        } else {
            valid = has_shape = valid && !strcmp(key, "shape") && read_shape(&text, source);
        }
        skip(&text, ",");
    }
    if (!valid || !*descr || !has_order || !has_shape)
        return REFUSE("the header of %s is damaged; save the array again with numpy.save", path);
    if (source->rank > GSTEP_MAX_RANK)
        return REFUSE("%s has %d axes, and the most is %d; reshape it", path, source->rank, GSTEP_MAX_RANK);
    return read_element(source, descr);
}

static exit_status check_length(struct source *source, int64_t left) {
    size_t bytes;
    TRY(source_count(source, &bytes));
    if (left >= 0 && (size_t)left < bytes)
        return REFUSE("%s is truncated: it has %lld of its %zu bytes of data; save or copy it again", source->label,
                      (long long)left, bytes);
    if (left >= 0 && (size_t)left > bytes)
        return REFUSE("%s has %zu more bytes after its array; save one array in each file", source->label,
                      (size_t)left - bytes);
    return EXIT_OK;
}

exit_status npy_read_header(struct source *source, int64_t bytes) {
    const char *path = source->label;
    uint8_t start[MAGIC_BYTES + 2] = {};
    size_t got = fread(start, 1, sizeof start, source->file);
    if (ferror(source->file)) return source_refuse_reading(source);
    if (memcmp(start, NPY_MAGIC, smaller(got, MAGIC_BYTES)) != 0)
        return REFUSE("%s is not a .npy file; save the array with numpy.save", path);
    int version = start[MAGIC_BYTES], width = version == 1 ? 2 : 4;
    uint32_t length = 0;
    bool is_whole = got == sizeof start && fread(&length, (size_t)width, 1, source->file);
    if (is_whole && (version < 1 || version > 3))
        return REFUSE("%s is in version %d of the .npy format, and only 1 to 3 are known", path, version);
    if (length > MOST_READ_BYTES)
        return REFUSE("the header of %s is damaged; save the array again with numpy.save", path);

    char text[MOST_READ_BYTES + 1];
    if (!is_whole || fread(text, 1, length, source->file) < length)
        return ferror(source->file) ? source_refuse_reading(source)
                                    : REFUSE("%s is truncated within its header; save or copy it again", path);
    text[length] = '\0';
    TRY(read_dict(source, text));
    return check_length(source, bytes < 0 ? -1 : bytes - (int64_t)(sizeof start + (size_t)width + length));
}

exit_status npy_open(struct source *source, const struct wish *) {
    if (source->part) return REFUSE("%s holds one array; leave out `:%s`", source->path, source->part);
    return npy_read_header(source, source_file_bytes(source));
}
