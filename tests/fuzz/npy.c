// Any bytes are either refused as bad input, or read into an array of their shape.
#include "npy.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *file = size ? fmemopen((void *)data, size, "rb") : NULL;
    if (!file) return 0;
    struct npy_header header;
    exit_status status = npy_read_header(file, "f", &header);
    gstep_layout layout = {(gstep_type)(GSTEP_BOOL + size % GSTEP_F64), header.rank, {0}};
    memcpy(layout.shape, header.shape, sizeof layout.shape);
    gstep_device *device;
    gstep_array *array = NULL;
    if (!status && header.count < 1 << 16 && !gstep_device_open("reference", &device) &&
        !gstep_array_create(device, &layout, &array))
        status = npy_read_data(file, "f", &header, array);
    assert(status != EXIT_FAILED_RUN);
    gstep_array_release(array);
    fclose(file);
    return 0;
}
