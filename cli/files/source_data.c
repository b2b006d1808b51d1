// The elements of a source, into memory or an array, a chunk at a time.
#include "files/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr int CHUNK_ELEMENTS = 1 << 16;
constexpr int TRANSPOSED_ELEMENTS = 1 << 19;
constexpr int PIECE_BYTES = 1 << 20;

struct transfer {
    const struct source *source;
    off_t start;
    char *to;
    atomic_bool has_failed;
};

static void read_share(void *context, int, size_t first, size_t bytes) {
    struct transfer *t = context;
    for (size_t at = first, length; at < first + bytes && !t->has_failed; at += length) {
        length = smaller(first + bytes - at, PIECE_BYTES);
        if (pread(fileno(t->source->file), t->to + at, length, t->start + (off_t)at) != (ssize_t)length)
            t->has_failed = true;
        if (t->source->is_big_endian)
            elements_swap_bytes(t->to + at, t->source->element.size, length / (size_t)t->source->element.size);
    }
}

// All the data of an ordinary file, on several threads. If that fails, reading it in order finds why.
static bool read_at_once(const struct source *source, char *to) {
    if (source->values || source->read_all || source_file_bytes(source) < 0) return false;
    struct transfer transfer = {source, ftello(source->file), to};
    share_out(source->count * (size_t)source->element.size, read_share, &transfer);
    return !transfer.has_failed;
}

// What has been copied is not read again, so its whole pages go back to the system, and it is never held twice.
static void move_values(char *to, char *from, size_t bytes) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (size_t done = 0, length; done < bytes; done += length) {
        memcpy(to + done, from + done, length = smaller(bytes - done, PIECE_BYTES));
        size_t before_page = -(uintptr_t)(from + done) % page;
        if (length >= before_page + page)
            madvise(from + done + before_page, (length - before_page) / page * page, MADV_DONTNEED);
    }
}

// The next elements as they are stored, but in our byte order.
static exit_status read_stored(struct source *source, void *to, size_t count) {
    size_t size = (size_t)source->element.size, first = source->position;
    source->position += count;
    if (source->read_all && count == source->count) return source->read_all(source, to);
    if (source->read_all && !source->values) {
        if (!(source->values = malloc(source->count * size))) return OUT_OF_MEMORY();
        TRY(source->read_all(source, source->values));
    }
    if (source->values)
        move_values(to, source->values + first * size, count * size);
    else if (fread(to, size, count, source->file) < count)
        return source_refuse_reading(source);
    if (source->is_big_endian) elements_swap_bytes(to, source->element.size, count);
    return EXIT_OK;
}

static exit_status refuse_value(const struct source *source, size_t number, long double value, gstep_type type) {
    int64_t index[GSTEP_MAX_RANK] = {};
    for (int i = 0; i < source->rank; i++) {
        int axis = source->is_fortran ? i : source->rank - 1 - i;
        index[axis] = (int64_t)(number % (size_t)source->shape[axis]);
        number /= (size_t)source->shape[axis];
    }
    char place[SHAPE_BYTES] = "";
    for (int axis = 0; axis < source->rank; axis++)
        append(place, sizeof place, "%s%lld", axis ? ", " : "", (long long)index[axis]);
    return REFUSE("element [%s] of %s is %.17Lg, which %s cannot hold; convert the data, or declare another type",
                  place, source->label, value, gstep_type_name(type));
}

// The next elements in the file's order.
static exit_status read_converted(struct source *source, gstep_type type, char *to, size_t count) {
    bool is_same = is_stored_as(source->element, type);
    if (is_same && count == source->count && read_at_once(source, to)) return EXIT_OK;
    if (is_same && !source->is_big_endian) return read_stored(source, to, count);
    static int64_t stored[CHUNK_ELEMENTS];
    for (size_t done = 0; done < count; done += CHUNK_ELEMENTS, to += CHUNK_ELEMENTS * gstep_type_size(type)) {
        size_t first = source->position, length = smaller(count - done, CHUNK_ELEMENTS);
        TRY(read_stored(source, is_same ? (void *)to : stored, length));
        size_t good = is_same ? length : elements_convert(source->element, stored, type, to, length);
        if (good < length)
            return refuse_value(source, first + good,
                                element_read(source->element, (char *)stored + good * (size_t)source->element.size),
                                type);
    }
    return EXIT_OK;
}

static inline void gather(char *to, const char *from, size_t count, size_t stride, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * size, from + i * stride * size, size);
}

// In Fortran order the file holds a slab for each index on the last axis. Several are read at once where they fit,
// so that each row of the array gets a run of neighbours.
static exit_status read_transposed(struct source *source, gstep_type type, char *to, char *chunk) {
    int last = source->rank - 1;
    size_t size = gstep_type_size(type), width = (size_t)source->shape[last], slab = source->count / width;
    size_t cells = smaller(slab, TRANSPOSED_ELEMENTS), most_slabs = TRANSPOSED_ELEMENTS / cells;
    for (size_t column = 0; column < width; column += most_slabs) {
        size_t slabs = smaller(width - column, most_slabs), index[GSTEP_MAX_RANK] = {};
        for (size_t first = 0; first < slab; first += cells) {
            size_t length = smaller(slab - first, cells);
            TRY(read_converted(source, type, chunk, slabs * length));
            for (size_t cell = 0; cell < length; cell++) {
                size_t row = 0;
                for (int axis = 0; axis < last; axis++) row = row * (size_t)source->shape[axis] + index[axis];
                char *run = to + (row * width + column) * size;
                if (size == 8) gather(run, chunk + cell * 8, slabs, length, 8);
                if (size == 4) gather(run, chunk + cell * 4, slabs, length, 4);
                if (size == 1) gather(run, chunk + cell, slabs, length, 1);
                for (int axis = 0; axis < last && ++index[axis] == (size_t)source->shape[axis]; axis++) index[axis] = 0;
            }
        }
    }
    return EXIT_OK;
}

static bool is_transposed(const struct source *source) { return source->is_fortran && source->rank > 1; }

exit_status source_read(struct source *source, gstep_type type, void *to) {
    if (!source->count) return EXIT_OK;
    if (!is_transposed(source)) return read_converted(source, type, to, source->count);
    char *chunk = malloc(TRANSPOSED_ELEMENTS * gstep_type_size(type));
    exit_status status = chunk ? read_transposed(source, type, to, chunk) : OUT_OF_MEMORY();
    free(chunk);
    return status;
}

void *host_memory(const gstep_device *device, gstep_array *array) {
    void *memory = nullptr;
    if (!strcmp(gstep_device_id(device), "cpu")) gstep_array_native(array, nullptr, &memory);
    return memory;
}

exit_status source_stream(struct source *source, gstep_type type, element_taker *take, void *context) {
    if (!source->count) return EXIT_OK;
    size_t most = is_transposed(source) ? source->count : 4 * CHUNK_ELEMENTS;
    char *chunk = malloc(most * gstep_type_size(type));
    exit_status status = chunk ? EXIT_OK : OUT_OF_MEMORY();
    for (size_t first = 0; first < source->count && !status; first += most) {
        size_t count = smaller(source->count - first, most);
        status = is_transposed(source) ? source_read(source, type, chunk) : read_converted(source, type, chunk, count);
        if (!status) status = take(context, first, count, chunk);
    }
    free(chunk);
    return status;
}

static exit_status write_to_array(void *array, size_t first, size_t count, const void *elements) {
    return check(gstep_array_write(array, first, count, elements));
}

exit_status source_load(struct source *source, const gstep_device *device, gstep_array *array) {
    gstep_type type = gstep_array_layout(array).type;
    char *memory = host_memory(device, array);
    return memory ? source_read(source, type, memory) : source_stream(source, type, write_to_array, array);
}

gstep_layout source_layout(const struct source *source, gstep_type type) {
    gstep_layout layout = {type, source->rank, {}};
    memcpy(layout.shape, source->shape, sizeof layout.shape);
    return layout;
}

gstep_type source_narrowest_type(const struct source *source) {
    struct element element = source->element;
    if (element.kind == 'f') return element.size == 8 ? GSTEP_F64 : GSTEP_F32;
    if (element.kind == 'b') return GSTEP_BOOL;
    if (element.kind == 'u' && element.size == 1) return GSTEP_U8;
    if (element.kind == 'u' && element.size == 4) return GSTEP_U32;
    return element.size == 8 ? GSTEP_I64 : GSTEP_I32;
}
