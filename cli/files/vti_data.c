// The numbers of a VTK array: text, or binary after a header of lengths, which may be in base64 and in zlib blocks.
#include "files/table.h"
#include "files/vti.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct decoder {
    struct source *source;
    const struct vti_array *array;
    uint32_t bits;
    int bit_count;
};

static exit_status refuse_data(const struct decoder *d) {
    return REFUSE("the data of %s is truncated or damaged; save or copy it again", d->source->label);
}

// A header may be encoded apart from its data, so padding can come anywhere.
static bool read_base64(struct decoder *d, uint8_t *to, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (count) {
        int c = getc_unlocked(d->source->file);
        if (c == '=') d->bit_count = 0;
        if (c == '=' || isspace(c)) continue;
        const char *digit = c > 0 ? strchr(digits, c) : nullptr;
        if (!digit) return false;
        d->bits = d->bits << 6 | (uint32_t)(digit - digits);
        if ((d->bit_count += 6) >= 8) *to++ = (uint8_t)(d->bits >> (d->bit_count -= 8)), count--;
    }
    return true;
}

static bool read_bytes(struct decoder *d, void *to, size_t count) {
    return d->array->encoding == VTI_RAW ? fread(to, 1, count, d->source->file) == count : read_base64(d, to, count);
}

static bool read_length(struct decoder *d, uint64_t *length) {
    *length = 0;
    if (!read_bytes(d, length, d->array->count_bytes)) return false;
    if (d->source->is_big_endian) *length = __builtin_bswap64(*length) >> (d->array->count_bytes == 4 ? 32 : 0);
    return true;
}

static exit_status inflate_block(struct decoder *d, uint64_t packed_bytes, char *to, size_t bytes) {
    if (packed_bytes > (uint64_t)source_file_bytes(d->source)) return refuse_data(d);
    Bytef *packed = malloc(packed_bytes + 1);
    if (!packed) return OUT_OF_MEMORY();
    uLongf got = bytes;
    bool is_whole =
        read_bytes(d, packed, packed_bytes) && !uncompress((Bytef *)to, &got, packed, packed_bytes) && got == bytes;
    free(packed);
    return is_whole ? EXIT_OK : refuse_data(d);
}

// The header has the number of blocks, the length of each and of the last, and then each one's packed length.
static exit_status read_blocks(struct decoder *d, char *to, size_t bytes) {
    uint64_t blocks, block_bytes, last_bytes;
    if (!read_length(d, &blocks) || !read_length(d, &block_bytes) || !read_length(d, &last_bytes) || !block_bytes ||
        blocks != (bytes - 1) / block_bytes + 1 || blocks > (uint64_t)source_file_bytes(d->source))
        return refuse_data(d);
    uint64_t *packed = calloc(blocks, sizeof *packed);
    exit_status status = packed ? EXIT_OK : OUT_OF_MEMORY();
    for (size_t i = 0; i < blocks && !status; i++) status = read_length(d, &packed[i]) ? EXIT_OK : refuse_data(d);
    for (size_t i = 0; i < blocks && !status; i++)
        status = inflate_block(d, packed[i], to + i * block_bytes, smaller(block_bytes, bytes - i * block_bytes));
    free(packed);
    return status;
}

static exit_status read_binary(struct decoder *d, char *to, size_t bytes) {
    if (d->array->is_compressed) return read_blocks(d, to, bytes);
    uint64_t length;
    return read_length(d, &length) && length == bytes && read_bytes(d, to, bytes) ? EXIT_OK : refuse_data(d);
}

static exit_status read_text(const struct decoder *d, gstep_type type, char *to) {
    char word[64];
    for (size_t i = 0; i < d->source->count; i++, to += gstep_type_size(type)) {
        struct number number;
        if (fscanf(d->source->file, " %63[^< \t\r\n]", word) != 1 ||
            !parse_cell((struct cell){word, strlen(word)}, element_of(type).kind != 'f', &number) ||
            !number_write(&number, type, to))
            return refuse_data(d);
    }
    return fscanf(d->source->file, " %c", word) == 1 && *word == '<' ? EXIT_OK : refuse_data(d);
}

static exit_status separate_components(struct source *source, size_t components) {
    size_t size = (size_t)source->element.size, points = source->count / components;
    char *apart = calloc(source->count, size);
    if (!apart) return OUT_OF_MEMORY();
    for (size_t point = 0; point < points; point++)
        for (size_t i = 0; i < components; i++)
            memcpy(apart + (i * points + point) * size, source->values + (point * components + i) * size, size);
    free(source->values);
    source->values = apart;
    return EXIT_OK;
}

exit_status vti_read_data(struct source *source, const struct vti_array *array) {
    struct decoder d = {source, array};
    bool is_text = array->encoding == VTI_ASCII;
    gstep_type type = source_narrowest_type(source);
    if (is_text) source->element = element_of(type), source->is_big_endian = false;
    size_t bytes;
    TRY(source_count(source, &bytes));
    if (is_text ? source->count > (size_t)source_file_bytes(source)
                : bytes > (size_t)source_file_bytes(source) * (array->is_compressed ? MOST_DEFLATE_RATIO : 1))
        return refuse_data(&d);
    if (!(source->values = malloc(bytes))) return OUT_OF_MEMORY();
    TRY(is_text ? read_text(&d, type, source->values) : read_binary(&d, source->values, bytes));
    return array->components > 1 ? separate_components(source, (size_t)array->components) : EXIT_OK;
}
