// The parts of the reader of VTK images.
#pragma once
#include "files/format.h"

// Where and how the file keeps one array.
struct vti_array {
    enum { VTI_ASCII, VTI_BASE64, VTI_RAW } encoding;
    int64_t start;      // In the file.
    size_t count_bytes; // Of each number in the header that comes before binary data.
    bool is_compressed;
    int64_t components;
};

// Fills `source->values`, with the components apart. The source's element and count must be set.
exit_status vti_read_data(struct source *source, const struct vti_array *array);
