// Results as .npy files of version 1.
#include "files/format.h"

#include <fcntl.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read and written as memory holds numbers");

constexpr int PREFIX_BYTES = 10;
constexpr int ALIGNMENT = 64;
constexpr int MOST_HEADER_BYTES = 192;

static size_t format_header(const gstep_layout *layout, char header[MOST_HEADER_BYTES]) {
    struct element element = element_of(layout->type);
    char *dict = header + PREFIX_BYTES;
    size_t room = MOST_HEADER_BYTES - PREFIX_BYTES;
    snprintf(dict, room, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (", element.size > 1 ? '<' : '|',
             element.kind, element.size);
    for (int axis = 0; axis < layout->rank; axis++) append(dict, room, "%lld,", (long long)layout->shape[axis]);
    append(dict, room, ")}");
    size_t length = PREFIX_BYTES + strlen(dict);
    while (length % ALIGNMENT != ALIGNMENT - 1) header[length++] = ' ';
    header[length++] = '\n';
    memcpy(mempcpy(header, NPY_MAGIC, strlen(NPY_MAGIC)), (uint8_t[]){1, 0, (uint8_t)(length - PREFIX_BYTES), 0}, 4);
    return length;
}

exit_status npy_stream(const struct result *result, piece_taker *take, void *context) {
    char header[MOST_HEADER_BYTES];
    TRY(take(context, header, format_header(&result->layout, header)));
    return result_stream(result, take, context);
}

static exit_status write_from_ranks(struct draft *draft, const struct result *result) {
    char header[MOST_HEADER_BYTES];
    size_t bytes = format_header(&result->layout, header);
    TRY(draft_put(draft, header, bytes));
    return fflush(draft->stream) ? draft_fail(draft) : cluster->save(result->spread, draft, (int64_t)bytes);
}

exit_status npy_write(struct target *target) {
    if (target->results->spread && !target->draft.is_direct) return write_from_ranks(&target->draft, target->results);
    // Reserving the blocks at once makes large writes faster. If it cannot be done, the writes will say why.
    size_t bytes = layout_bytes(&target->results->layout);
    if (bytes > 1 << 24) fallocate(fileno(target->draft.stream), FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes);
    return npy_stream(target->results, target_put, target);
}
