// The data of a .npy file, into an array, a chunk at a time.
#include "npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_ELEMENTS = 1 << 18 };

struct reader {
    FILE *file;
    const char *path;
    const struct npy_header *header;
    gstep_array *array;
    char *stored, *converted; // A chunk of each; all of the file if it is in Fortran order.
};

static exit_status read_elements(const struct reader *reader, size_t count) {
    if (fread(reader->stored, (size_t)reader->header->element.size, count, reader->file) == count) return EXIT_OK;
    if (ferror(reader->file)) return REFUSE("cannot read %s: %s", reader->path, strerror(errno));
    return REFUSE("%s is truncated; save or copy it again", reader->path);
}

// Where a file in Fortran order keeps the element that is `number`th in row-major order.
static size_t fortran_place(const struct npy_header *header, size_t number) {
    size_t place = 0;
    for (int axis = header->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)header->shape[axis];
        place = place * size + number % size;
        number /= size;
    }
    return place;
}

static exit_status read_chunk(const struct reader *reader, size_t first, size_t count) {
    const struct npy_header *header = reader->header;
    gstep_type type = gstep_array_layout(reader->array).type;
    struct element stored = header->element, wanted = element_of(type);
    bool is_same =
        stored.kind == wanted.kind && stored.size == wanted.size && !stored.is_big_endian && type != GSTEP_BOOL;
    if (!header->is_fortran) TRY(read_elements(reader, count));
    if (is_same && !header->is_fortran) return check(gstep_array_write(reader->array, first, count, reader->stored));

    for (size_t i = 0; i < count; i++) {
        const char *from =
            reader->stored + (header->is_fortran ? fortran_place(header, first + i) : i) * (size_t)stored.size;
        char *to = reader->converted + i * (size_t)wanted.size;
        if (is_same)
            memcpy(to, from, (size_t)wanted.size);
        else if (!element_write(type, element_read(stored, from), to))
            return REFUSE(
                "element %zu of %s is %.17Lg, which %s cannot hold; convert the data, or declare another type",
                first + i, reader->path, element_read(stored, from), gstep_type_name(type));
    }
    return check(gstep_array_write(reader->array, first, count, reader->converted));
}

static exit_status read_chunks(const struct reader *reader) {
    size_t count = reader->header->count;
    if (reader->header->is_fortran) TRY(read_elements(reader, count));
    for (size_t first = 0; first < count; first += CHUNK_ELEMENTS)
        TRY(read_chunk(reader, first, count - first < CHUNK_ELEMENTS ? count - first : CHUNK_ELEMENTS));
    return EXIT_OK;
}

exit_status npy_read_data(FILE *file, const char *path, const struct npy_header *header, gstep_array *array) {
    size_t held = header->is_fortran ? header->count + 1 : CHUNK_ELEMENTS;
    struct reader reader = {file,
                            path,
                            header,
                            array,
                            malloc(held * (size_t)header->element.size),
                            malloc(CHUNK_ELEMENTS * gstep_type_size(GSTEP_I64))};
    exit_status status =
        reader.stored && reader.converted ? read_chunks(&reader) : FAIL("out of memory reading %s", path);
    free(reader.stored);
    free(reader.converted);
    return status;
}
