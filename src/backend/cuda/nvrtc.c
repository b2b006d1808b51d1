// Compiles CUDA source with NVRTC.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NVRTC_FUNCTIONS(F)                                                                                             \
    F(nvrtcVersion, int *major, int *minor)                                                                            \
    F(nvrtcGetNumSupportedArchs, int *count)                                                                           \
    F(nvrtcGetSupportedArchs, int *architectures)                                                                      \
    F(nvrtcCreateProgram, void **program, const char *source, const char *name, int header_count,                      \
      const char *const *headers, const char *const *header_names)                                                     \
    F(nvrtcCompileProgram, void *program, int option_count, const char *const *options)                                \
    F(nvrtcDestroyProgram, void **program)                                                                             \
    F(nvrtcGetProgramLogSize, void *program, size_t *bytes)                                                            \
    F(nvrtcGetProgramLog, void *program, char *log)                                                                    \
    F(nvrtcGetCUBINSize, void *program, size_t *bytes)                                                                 \
    F(nvrtcGetCUBIN, void *program, char *cubin)                                                                       \
    F(nvrtcGetPTXSize, void *program, size_t *bytes)                                                                   \
    F(nvrtcGetPTX, void *program, char *ptx)

static struct nvrtc {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
    NVRTC_FUNCTIONS(DECLARE)
} nvrtc;

static const struct import imports[] = {
#define IMPORT(name, ...) {#name, offsetof(struct nvrtc, name)},
    NVRTC_FUNCTIONS(IMPORT)};

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;
static int version, architectures[64], architecture_count;

static void *open_library(struct arena *arena) {
    const char *chosen = os_environment("GRIDSTEP_NVRTC"), *toolkit = os_environment("CUDA_HOME");
    if (chosen) return os_library_open(chosen);
    for (int major = 13; major >= 12; major--) {
        const char *name = arena_format(arena, "libnvrtc.so.%d", major);
        void *found = os_library_open(name);
        if (!found)
            found = os_library_open(arena_format(arena, "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", name));
        if (found) return found;
    }
    return NULL;
}

static gstep_status open_nvrtc(struct arena *arena) {
    library = open_library(arena);
    if (!library)
        return FAIL(GSTEP_ERROR_COMPILER,
                    "NVRTC, CUDA's run-time compiler, was not found (%s); install the CUDA toolkit 12 or 13, or name "
                    "libnvrtc.so in GRIDSTEP_NVRTC",
                    os_library_error());
    TRY(load_functions(library, imports, COUNT_OF(imports), &nvrtc));
    int major = 0, minor = 0;
    nvrtc.nvrtcVersion(&major, &minor);
    version = 100 * major + minor;
    nvrtc.nvrtcGetNumSupportedArchs(&architecture_count);
    if (architecture_count > COUNT_OF(architectures) || nvrtc.nvrtcGetSupportedArchs(architectures))
        architecture_count = 0;

    // Outside the loader's path, NVRTC finds its built-ins only if they are loaded already.
    const char *path = os_library_path(library), *slash = strrchr(path, '/');
    if (slash)
        os_library_open(
            arena_format(arena, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - path), path, major, minor));
    return GSTEP_OK;
}

static void load(void) {
    struct arena arena = {0};
    note_loading(&loading, open_nvrtc(&arena));
    arena_free(&arena);
}

// The newest that NVRTC knows and the device can run. If it is older than the device, the driver finishes the job.
static int nearest_architecture(const gstep_device *device) {
    int nearest = 0;
    for (int i = 0; i < architecture_count; i++)
        if (architectures[i] <= device->architecture) nearest = max_int(nearest, architectures[i]);
    return nearest;
}

gstep_status nvrtc_find(gstep_device *device) {
    TRY(load_once(&loading, load));
    if (!nearest_architecture(device))
        return FAIL(GSTEP_ERROR_COMPILER, "NVRTC %d.%d cannot compile for sm_%d; name an older one in GRIDSTEP_NVRTC",
                    version / 100, version % 100, device->architecture);
    struct arena arena = {0};
    snprintf(device->compiler, sizeof device->compiler, "sm_%d nvrtc %d %s", device->architecture, version,
             os_file_identity(&arena, os_library_path(library)));
    gstep_status status = arena_status(&arena);
    arena_free(&arena);
    return status;
}

struct compilation {
    const gstep_device *device;
    const char *source;
    struct arena *arena;
    struct binary *out;
};

static int spilled_bytes(const char *log) {
    int bytes = 0;
    for (const char *found = log; (found = strstr(found, " bytes spill stores")); found++) {
        const char *digits = found;
        while (digits > log && digits[-1] != ' ') digits--;
        bytes += (int)strtol(digits, NULL, 10);
    }
    return bytes;
}

static gstep_status compile_program(const struct compilation *job, void *program) {
    int architecture = nearest_architecture(job->device), count = 4;
    bool is_exact = architecture == job->device->architecture;
    const char *options[8] = {
        arena_format(job->arena, "--gpu-architecture=%s_%d", is_exact ? "sm" : "compute", architecture), "--fmad=false",
        "-w", "--ptxas-options=-v"};
    if (version >= 1204) options[count++] = "--minimal";
    if (version >= 1200) options[count++] = "--modify-stack-limit=false";
    if (version >= 1209) options[count++] = "--no-cache"; // Its cache would start the driver, which spoils later forks.
    int failed = nvrtc.nvrtcCompileProgram(program, count, options);

    size_t log_bytes = 0, bytes = 0;
    nvrtc.nvrtcGetProgramLogSize(program, &log_bytes);
    if (!failed) (is_exact ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize)(program, &bytes);
    char *log = arena_allocate(job->arena, log_bytes + 1), *code = arena_allocate(job->arena, bytes);
    TRY(arena_status(job->arena));
    nvrtc.nvrtcGetProgramLog(program, log);
    if (failed || (is_exact ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX)(program, code))
        return FAIL(GSTEP_ERROR_COMPILER,
                    "NVRTC failed on the generated kernel; try another schedule, and report this:\n%s", log);
    *job->out = (struct binary){{code, bytes}, is_exact ? spilled_bytes(log) : -1, NULL};
    return GSTEP_OK;
}

static gstep_status compile(void *pointer) {
    const struct compilation *job = pointer;
    void *program;
    if (nvrtc.nvrtcCreateProgram(&program, job->source, "gridstep.cu", 0, NULL, NULL)) return OUT_OF_MEMORY();
    gstep_status status = compile_program(job, program);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

static void compile_nothing(void) {
    struct arena arena = {0};
    gstep_device device = {.architecture = architectures[0]};
    os_call_on_large_stack(compile, &(struct compilation){&device, "", &arena, &(struct binary){.spill_bytes = 0}});
    arena_free(&arena);
}

// A process's first compilation takes over its handlers for SIGINT and SIGTERM.
static void warm_up(void) { os_call_keeping_signals(compile_nothing); }

gstep_status nvrtc_compile(gstep_device *device, const char *source, struct arena *arena, struct binary *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warm_up);
    return os_call_on_large_stack(compile, &(struct compilation){device, source, arena, out});
}
