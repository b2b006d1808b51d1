#include "files/result.h"

#include "files/source.h"

#include <stdlib.h>
#include <string.h>

constexpr int PIECE_BYTES = 1 << 22;

struct result result_of_array(const char *name, const gstep_device *device, gstep_array *array) {
    return (struct result){
        .name = name, .layout = gstep_array_layout(array), .values = host_memory(device, array), .array = array};
}

exit_status result_detach(struct result *result) {
    if (!result->array) return EXIT_OK;
    if (!(result->storage = malloc(layout_bytes(&result->layout) + 1))) return OUT_OF_MEMORY();
    TRY(check(gstep_array_read(result->array, 0, layout_count(&result->layout), result->storage)));
    result->array = nullptr;
    result->values = result->storage;
    return EXIT_OK;
}

void result_free(struct result *result) {
    free(result->storage);
    free(result->steps);
    *result = (struct result){};
}

int result_axes(const struct result *result) { return result->layout.rank - result->is_list; }

exit_status result_view(const struct result *result, size_t first, size_t count, struct view *view) {
    size_t size = gstep_type_size(result->layout.type);
    if (result->values) return *view = (struct view){result->values + first * size, nullptr}, EXIT_OK;
    view->values = view->copy = malloc(count * size + 1);
    if (!view->copy) return OUT_OF_MEMORY();
    exit_status status = result->spread ? cluster->read(result->spread, first, count, view->copy)
                                        : check(gstep_array_read(result->array, first, count, view->copy));
    if (status) free(view->copy), view->copy = nullptr;
    return status;
}

exit_status result_stream(const struct result *result, piece_taker *take, void *context) {
    size_t size = gstep_type_size(result->layout.type), count = layout_count(&result->layout);
    for (size_t first = 0, length; first < count; first += length) {
        struct view view;
        TRY(result_view(result, first, length = smaller(count - first, PIECE_BYTES / size), &view));
        exit_status status = take(context, view.values, length * size);
        free(view.copy);
        TRY(status);
    }
    return EXIT_OK;
}
