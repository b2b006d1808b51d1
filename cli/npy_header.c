// The header of a .npy file: a Python dict with the keys descr, fortran_order and shape.
#include "npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = 6, MOST_READ_BYTES = 65535, ALIGNMENT = 64 };

static bool skip(const char **text, const char *expected) {
    *text += strspn(*text, " \t\r\n");
    if (strncmp(*text, expected, strlen(expected)) != 0) return false;
    *text += strlen(expected);
    return true;
}

static bool read_string(const char **text, char *string, size_t capacity) {
    const char *quote = skip(text, "'") ? "'" : skip(text, "\"") ? "\"" : NULL;
    size_t length = quote ? strcspn(*text, quote) : 0;
    if (!quote || !(*text)[length]) return false;
    snprintf(string, capacity, "%.*s", (int)length, *text);
    *text += length + 1;
    return true;
}

// Counts all the axes, and keeps those that fit.
static bool read_shape(const char **text, struct npy_header *header) {
    if (!skip(text, "(")) return false;
    for (header->rank = 0; !skip(text, ")"); header->rank++) {
        char *end;
        errno = 0;
        long long size = strtoll(*text, &end, 10);
        if (end == *text || errno || size < 0) return false;
        if (header->rank < GSTEP_MAX_RANK) header->shape[header->rank] = size;
        *text = end + (*end == 'L'); // As Python 2 wrote them.
        skip(text, ",");
    }
    return true;
}

static exit_status read_element(const char *path, const char *descr, struct element *element) {
    const char *kind = descr + (*descr && strchr("<>|=", *descr));
    *element = (struct element){*kind, *kind && kind[1] && !kind[2] ? kind[1] - '0' : 0, *descr == '>'};
    bool is_power = element->size == 1 || element->size == 2 || element->size == 4 || element->size == 8;
    if (is_power &&
        (*kind == 'i' || *kind == 'u' || (*kind == 'f' && element->size > 1) || (*kind == 'b' && element->size == 1)))
        return EXIT_OK;
    return REFUSE(
        "%s holds `%s`, which is not a bool, an integer or a float of up to 64 bits; convert it with astype()", path,
        descr);
}

static exit_status read_dict(const char *path, const char *text, struct npy_header *header) {
    char key[32], descr[32] = "";
    bool valid = skip(&text, "{"), has_order = false, has_shape = false;
    while (valid && !skip(&text, "}")) {
        valid = read_string(&text, key, sizeof key) && skip(&text, ":");
        if (valid && !strcmp(key, "descr")) {
            if (skip(&text, "["))
                return REFUSE("%s holds records with several fields; save each field as its own array", path);
            valid = read_string(&text, descr, sizeof descr);
        } else if (valid && !strcmp(key, "fortran_order")) {
            valid = has_order = (header->is_fortran = skip(&text, "True")) || skip(&text, "False");
        } else {
            valid = has_shape = valid && !strcmp(key, "shape") && read_shape(&text, header);
        }
        skip(&text, ",");
    }
    if (!valid || !*descr || !has_order || !has_shape)
        return REFUSE("the header of %s is damaged; save the array again with numpy.save", path);
    if (header->rank > GSTEP_MAX_RANK)
        return REFUSE("%s has %d axes, and the most is %d; reshape it", path, header->rank, GSTEP_MAX_RANK);
    return read_element(path, descr, &header->element);
}

static exit_status check_length(FILE *file, const char *path, struct npy_header *header) {
    size_t bytes = 0;
    bool overflows = false;
    header->count = 1;
    for (int axis = 0; axis < header->rank; axis++)
        overflows |= __builtin_mul_overflow(header->count, header->shape[axis], &header->count);
    if (overflows || __builtin_mul_overflow(header->count, header->element.size, &bytes))
        return REFUSE("the header of %s claims an impossibly large array; save it again with numpy.save", path);
    struct stat about;
    if (fstat(fileno(file), &about) || !S_ISREG(about.st_mode)) return EXIT_OK;
    size_t left = (size_t)(about.st_size - ftello(file));
    if (left < bytes)
        return REFUSE("%s is truncated: it has %zu of its %zu bytes of data; save or copy it again", path, left, bytes);
    if (left > bytes)
        return REFUSE("%s has %zu more bytes after its array; save one array in each file", path, left - bytes);
    return EXIT_OK;
}

exit_status npy_read_header(FILE *file, const char *path, struct npy_header *header) {
    *header = (struct npy_header){.rank = 0};
    uint8_t start[MAGIC_BYTES + 2] = {0}, length_bytes[4] = {0};
    size_t got = fread(start, 1, sizeof start, file);
    if (ferror(file)) return REFUSE("cannot read %s: %s", path, strerror(errno));
    if (memcmp(start, magic, got < MAGIC_BYTES ? got : MAGIC_BYTES) != 0)
        return REFUSE("%s is not a .npy file; save the array with numpy.save", path);
    int version = start[MAGIC_BYTES], width = version == 1 ? 2 : 4;
    bool is_whole = got == sizeof start && fread(length_bytes, (size_t)width, 1, file);
    if (is_whole && (version < 1 || version > 3))
        return REFUSE("%s is in version %d of the .npy format, and only 1 to 3 are known", path, version);
    size_t length = (size_t)element_read((struct element){'u', width, false}, length_bytes);
    if (length > MOST_READ_BYTES)
        return REFUSE("the header of %s is damaged; save the array again with numpy.save", path);

    char text[MOST_READ_BYTES + 1];
    if (!is_whole || fread(text, 1, length, file) < length)
        return REFUSE("%s is truncated within its header; save or copy it again", path);
    text[length] = '\0';
    TRY(read_dict(path, text, header));
    return check_length(file, path, header);
}

size_t npy_format_header(const gstep_layout *layout, char header[MOST_HEADER_BYTES]) {
    enum { PREFIX_BYTES = MAGIC_BYTES + 4 };
    struct element element = element_of(layout->type);
    int length = PREFIX_BYTES;
    length += snprintf(header + length, (size_t)(MOST_HEADER_BYTES - length),
                       "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", element.size > 1 ? '<' : '|',
                       element.kind, element.size);
    for (int axis = 0; axis < layout->rank; axis++)
        length +=
            snprintf(header + length, (size_t)(MOST_HEADER_BYTES - length), "%lld,", (long long)layout->shape[axis]);
    length += snprintf(header + length, (size_t)(MOST_HEADER_BYTES - length), ")}");
    while (length % ALIGNMENT != ALIGNMENT - 1) header[length++] = ' ';
    header[length++] = '\n';
    memcpy(header, magic, MAGIC_BYTES);
    memcpy(header + MAGIC_BYTES, (uint8_t[]){1, 0, (uint8_t)(length - PREFIX_BYTES), 0}, 4);
    return (size_t)length;
}
