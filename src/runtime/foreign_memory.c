// Finds the device of another library's memory.
#include "backend/cuda/cuda.h"

#include <stdio.h>

constexpr int POINTER_DEVICE_ORDINAL = 9;

gstep_status gstep_device_open_for_memory(const void *memory, gstep_device **out) {
    REQUIRE(out);
    *out = nullptr;
    TRY(cuda_backend.count(&(int){}));
    int index = 0;
    if (cu.cuPointerGetAttribute(&index, POINTER_DEVICE_ORDINAL, (uintptr_t)memory))
        return FAIL(GSTEP_ERROR_ARGUMENT, "no CUDA device owns this memory; give a device pointer");
    char id[32];
    snprintf(id, sizeof id, "cuda:%d", index);
    return gstep_device_open(id, out);
}
