// A CUDA-aware MPI expects the context of a message's memory to be current, and the core leaves none so.
#include "mpi/group.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// Open MPI and MPICH have this extension. Others do not say, so there the user can.
bool is_cuda_aware(void) {
    const char *setting = getenv("GRIDSTEP_CUDA_AWARE_MPI");
    if (setting && *setting) return strcmp(setting, "0") != 0;
    int (*query)(void);
    *(void **)&query = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    return query && query() == 1;
}

void *cuda_context_of(const gstep_transport *transport, const gstep_device *device) {
    bool is_reachable = transport->takes_device_memory && !strncmp(gstep_device_id(device), "cuda", 4);
    return is_reachable ? gstep_device_native(device) : nullptr;
}

// The core has loaded the driver, since it has a context.
static void call_driver(const char *name, void *argument) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*function)(void *);
    *(void **)&function = dlsym(driver, name);
    function(argument);
    dlclose(driver);
}

void push_cuda_context(void *context) {
    if (context) call_driver("cuCtxPushCurrent_v2", context);
}

void pop_cuda_context(void *context) {
    if (context) call_driver("cuCtxPopCurrent_v2", &context);
}
