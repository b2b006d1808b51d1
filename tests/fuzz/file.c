// Any bytes in the format FORMAT are either refused as bad input, or read into an array of their shape.
#include "files/format.h"
#include "sample.h"

#include <assert.h>

static exit_status load(struct source *source, gstep_type type, const char *device_name) {
    gstep_layout layout = source_layout(source, type ? type : source_narrowest_type(source));
    gstep_device *device = nullptr;
    gstep_array *array = nullptr;
    exit_status status = EXIT_OK;
    if (source->count < 1 << 16 && !gstep_device_open(device_name, &device) &&
        !gstep_array_create(device, &layout, &array)) {
        assert(layout_count(&layout) == source->count);
        status = source_load(source, device, array);
    }
    gstep_array_release(array);
    gstep_device_release(device);
    return status;
}

// The length chooses what is asked of the file, so that a sample stays an ordinary file.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const parts[] = {nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                                        "u",     "2",     "red",   "rgba",  "/g/u"};
    struct wish wish = {"u", (gstep_type)(size % (GSTEP_F64 + 1)), (int[]){ANY_RANK, 1, 2, 2, 3}[size % 5], 0,
                        "\0\0\0\0\0.,"[size % 7]};
    wish.items = wish.rank == 3 ? (int)(size % 3 + 2) : 0;
    struct sample sample = sample_create(data, size);
    struct source source;
    exit_status status = source_open_as(&FORMAT, "f", sample.path, parts[size % COUNT_OF(parts)], &wish, &source);
    if (!status) status = load(&source, wish.type, size % 13 % 2 ? "reference" : "cpu");
    assert(status != EXIT_FAILED_RUN);
    source_close(&source);
    close(sample.file);
    return 0;
}
