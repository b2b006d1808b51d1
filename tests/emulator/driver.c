// A stand-in for libcuda and NVRTC that looks like an H100. Memory is the host's, and all work is done at once.
// "Compiling" keeps the source, and loading hands it to translate.py, whose library runs the threads.
// It takes generated kernels only.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)

constexpr int OUT_OF_MEMORY = 2;
constexpr int INVALID_IMAGE = 200;
constexpr int LAUNCH_FAILED = 719;
constexpr int NOT_SUPPORTED = 801;

// The C calling convention lets a function ignore its arguments.
#define SUCCEEDS(name)                                                                                                 \
    int name(void) { return 0; }
#define UNSUPPORTED(name)                                                                                              \
    int name(void) { return NOT_SUPPORTED; }
#define GIVES(name, type, value)                                                                                       \
    int name(typeof(type) *out) {                                                                                      \
        *out = value;                                                                                                  \
        return 0;                                                                                                      \
    }
#define COPIES(name)                                                                                                   \
    int name(void *to, const void *from, size_t bytes) { return !memmove(to, from, bytes); }
#define ALLOCATES(name)                                                                                                \
    int name(void **memory, size_t bytes) { return posix_memalign(memory, 256, bytes) ? OUT_OF_MEMORY : 0; }
#define FREES(name)                                                                                                    \
    int name(void *memory) {                                                                                           \
        free(memory);                                                                                                  \
        return 0;                                                                                                      \
    }

static char handle;
static thread_local int pushed_contexts;

// clang-format off
SUCCEEDS(cuInit) SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuPointerGetAttribute) SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(nvrtcCompileProgram) SUCCEEDS(nvrtcGetProgramLogSize) SUCCEEDS(nvrtcGetProgramLog)
SUCCEEDS(nvrtcGetPTXSize) SUCCEEDS(nvrtcGetPTX)
UNSUPPORTED(cuModuleLoadDataEx) UNSUPPORTED(cuFuncGetAttribute) UNSUPPORTED(cuLaunchKernelEx)
UNSUPPORTED(cuOccupancyMaxPotentialClusterSize) UNSUPPORTED(cuOccupancyMaxPotentialBlockSize)
GIVES(cuDeviceGetCount, int, 1) GIVES(cuDeviceGet, int, 0) GIVES(cuCtxGetDevice, int, 0)
GIVES(cuDevicePrimaryCtxRetain, void *, &handle) GIVES(cuStreamCreate, void *, &handle)
GIVES(cuCtxGetCurrent, void *, pushed_contexts ? &handle : nullptr)
GIVES(cuEventCreate, void *, &handle) GIVES(cuOccupancyMaxActiveBlocksPerMultiprocessor, int, 1)
GIVES(nvrtcVersion, int, 13) GIVES(nvrtcGetNumSupportedArchs, int, 1) GIVES(nvrtcGetSupportedArchs, int, 90)
COPIES(cuMemcpyHtoDAsync_v2) COPIES(cuMemcpyDtoHAsync_v2) COPIES(cuMemcpyDtoDAsync_v2)
ALLOCATES(cuMemAlloc_v2) ALLOCATES(cuMemHostAlloc) FREES(cuMemFree_v2) FREES(cuMemFreeHost)

int cuMemsetD8Async(void *to, unsigned char value, size_t bytes) { return !memset(to, value, bytes); }
// clang-format on

int cuCtxPushCurrent_v2(void) { return ++pushed_contexts < 0; }
int cuCtxPopCurrent_v2(void) { return --pushed_contexts < 0; }

int cuDeviceGetName(char *name, int capacity) { return snprintf(name, (size_t)capacity, "emulated GPU") < 0; }

int cuDeviceGetAttribute(int *value, int attribute) {
    static const int values[256] = {[1] = 1024,   [13] = 1980000,  [16] = 132,      [36] = 2619000,
                                    [37] = 5120,  [38] = 50 << 20, [39] = 2048,     [75] = 9,
                                    [82] = 65536, [95] = 1,        [97] = 227 << 10};
    *value = values[attribute];
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = *total_bytes = (size_t)4 << 30;
    return 0;
}

int nvrtcCreateProgram(char **program, const char *source) { return !(*program = strdup(source)); }
int nvrtcDestroyProgram(char **program) { return cuMemFree_v2(*program); }
int nvrtcGetCUBINSize(const char *program, size_t *bytes) { return !(*bytes = strlen(program) + 1); }
int nvrtcGetCUBIN(const char *program, char *cubin) { return !memcpy(cubin, program, strlen(program) + 1); }

int cuModuleLoadData(void **module, const char *source) {
    char path[] = "/tmp/emulated-XXXXXX", command[4096];
    close(mkstemp(path));
    snprintf(command, sizeof command, "python3 \"$GRIDSTEP_TRANSLATOR\" %s", path);
    FILE *translator = popen(command, "w"); // NOLINT(bugprone-command-processor): the command is fixed.
    if (translator) fputs(source, translator);
    *module = translator && !pclose(translator) ? dlopen(path, RTLD_NOW) : nullptr;
    unlink(path);
    return *module ? 0 : INVALID_IMAGE;
}

int cuModuleUnload(void *module) { return dlclose(module); }
int cuModuleGetFunction(void **function, void *module) { return !(*function = dlsym(module, "launch")); }

typedef int launcher(unsigned blocks, unsigned threads, unsigned shared_bytes, void **parameters);

int cuLaunchCooperativeKernel(launcher *launch, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                              unsigned, unsigned shared_bytes, void *, void **parameters) {
    return launch(blocks, threads, shared_bytes, parameters) ? LAUNCH_FAILED : 0;
}

extern typeof(cuLaunchCooperativeKernel) cuLaunchKernel __attribute__((alias("cuLaunchCooperativeKernel")));
