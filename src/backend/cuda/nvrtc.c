// Compiles CUDA source with NVRTC.
#include "backend/cuda/cuda.h"

#include "support/integers.h"

#include <stdatomic.h>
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
    // Only CUDA C++ needs these.
    int (*add_name)(void *program, const char *expression);
    int (*lowered_name)(void *program, const char *expression, const char **name);
} nvrtc;

static const struct import imports[] = {
#define IMPORT(name, ...) {#name, offsetof(struct nvrtc, name)},
    NVRTC_FUNCTIONS(IMPORT)};

static struct loading loading = {.once = PTHREAD_ONCE_INIT};
static void *library;
static int version, architectures[64], architecture_count;

static char *_Atomic suggested_path;

gstep_status gstep_suggest_nvrtc(const char *path) {
    REQUIRE(path);
    char *copy = strdup(path), *none = nullptr;
    if (!copy) return OUT_OF_MEMORY();
    if (!atomic_compare_exchange_strong(&suggested_path, &none, copy)) free(copy);
    return GSTEP_OK;
}

static void *open_library(struct arena *arena) {
    const char *chosen = os_environment("GRIDSTEP_NVRTC"), *toolkit = os_environment("CUDA_HOME");
    if (chosen) return os_library_open(chosen);
    void *suggested = suggested_path ? os_library_open(suggested_path) : nullptr;
    if (suggested) return suggested;
    for (int major = 13; major >= 12; major--) {
        const char *name = arena_format(arena, "libnvrtc.so.%d", major);
        void *found = os_library_open(name);
        if (!found)
            found = os_library_open(arena_format(arena, "%s/lib64/%s", toolkit ? toolkit : "/usr/local/cuda", name));
        if (found) return found;
    }
    return nullptr;
}

static gstep_status open_nvrtc(struct arena *arena) {
    library = open_library(arena);
    if (!library)
        return FAIL(GSTEP_ERROR_COMPILER,
                    "NVRTC, CUDA's run-time compiler, was not found (%s); install the CUDA toolkit 12 or 13, or for "
                    "Python gridstep[cuda13], or name libnvrtc.so in GRIDSTEP_NVRTC",
                    os_library_error());
    TRY(load_functions(library, imports, COUNT_OF(imports), &nvrtc));
    os_library_function(library, "nvrtcAddNameExpression", &nvrtc.add_name);
    os_library_function(library, "nvrtcGetLoweredName", &nvrtc.lowered_name);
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
    struct arena arena = {};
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
    struct arena arena = {};
    snprintf(device->compiler, sizeof device->compiler, "sm_%d nvrtc %d %s", device->architecture, version,
             os_file_identity(&arena, os_library_path(library)));
    gstep_status status = arena_status(&arena);
    arena_free(&arena);
    return status;
}

struct compilation {
    const gstep_device *device;
    const struct code *code;
    struct arena *arena;
    struct binary *out;
};

static int spilled_bytes(const char *log) {
    int bytes = 0;
    for (const char *found = log; (found = strstr(found, " bytes spill stores")); found++) {
        const char *digits = found;
        while (digits > log && digits[-1] != ' ') digits--;
        bytes += (int)strtol(digits, nullptr, 10);
    }
    return bytes;
}

typedef LIST(const char *) options;

// The toolkit's headers lie beside NVRTC, if they were installed with it.
static void add_toolkit_headers(struct arena *arena, options *list) {
    const char *path = os_library_path(library), *slash = strrchr(path, '/'), *toolkit = os_environment("CUDA_HOME");
    const char *roots[] = {arena_format(arena, "%.*s/..", slash ? (int)(slash - path) : 0, path),
                           toolkit ? toolkit : "/usr/local/cuda"};
    for (int i = 0; i < COUNT_OF(roots); i++) {
        PUSH(arena, *list, arena_format(arena, "-I%s/include", roots[i]));
        PUSH(arena, *list, arena_format(arena, "-I%s/include/cccl", roots[i]));
    }
}

// A native kernel gets the compiler's own defaults, and its author's options.
static options choose_options(const struct compilation *job, int architecture, bool is_exact) {
    struct arena *arena = job->arena;
    const struct code *code = job->code;
    options list = {};
    PUSH(arena, list, arena_format(arena, "--gpu-architecture=%s_%d", is_exact ? "sm" : "compute", architecture));
    PUSH(arena, list, "-w");
    if (version >= 1200) PUSH(arena, list, "--modify-stack-limit=false");
    if (version >= 1209) PUSH(arena, list, "--no-cache"); // Its cache would start the driver, which spoils later forks.
    if (code->debug) PUSH(arena, list, "--generate-line-info");
    if (code->origin == ORIGIN_GENERATED) PUSH(arena, list, "--ptxas-options=-v");
    if (code->origin == ORIGIN_PORTABLE) PUSH(arena, list, "--device-as-default-execution-space");
    if (code->origin != ORIGIN_NATIVE) PUSH(arena, list, "--fmad=false");
    if (code->origin != ORIGIN_NATIVE && version >= 1204) PUSH(arena, list, "--minimal");
    for (int i = 0; i < code->option_count; i++) PUSH(arena, list, code->options[i]);
    if (code->origin == ORIGIN_NATIVE) add_toolkit_headers(arena, &list);
    return list;
}

static gstep_status fail_compilation(const struct code *code, int result, const char *log) {
    constexpr int INVALID_OPTION = 5;
    constexpr int INVALID_SOURCE = 6;
    if (code->option_count && result == INVALID_OPTION)
        return FAIL(GSTEP_ERROR_ARGUMENT, "NVRTC refuses an option; correct it:\n%s", log);
    if (code->origin != ORIGIN_GENERATED && result == INVALID_SOURCE) return fail_user_code(log);
    if (code->origin != ORIGIN_GENERATED)
        return FAIL(GSTEP_ERROR_COMPILER, "NVRTC made no code (error %d); check the options:\n%s", result, log);
    return FAIL(GSTEP_ERROR_COMPILER,
                "NVRTC failed on the generated kernel; try another schedule, and report this:\n%s", log);
}

static gstep_status compile_program(const struct compilation *job, void *program) {
    int architecture = nearest_architecture(job->device), name_count = job->code->origin == ORIGIN_NATIVE ? 2 : 0;
    bool is_exact = architecture == job->device->architecture;
    options list = choose_options(job, architecture, is_exact);
    const char *names[] = {job->code->name, "gridstep_signature<gridstep_codes>"};
    TRY(arena_status(job->arena));
    if (name_count && (!nvrtc.add_name || !nvrtc.lowered_name))
        return FAIL(GSTEP_ERROR_COMPILER, "this NVRTC cannot look up C++ names; name another in GRIDSTEP_NVRTC");
    for (int i = 0; i < name_count; i++) nvrtc.add_name(program, names[i]);
    int result = nvrtc.nvrtcCompileProgram(program, list.count, list.at);

    size_t log_bytes = 0, bytes = 0;
    struct text ending = {.arena = job->arena};
    nvrtc.nvrtcGetProgramLogSize(program, &log_bytes);
    if (!result) (is_exact ? nvrtc.nvrtcGetCUBINSize : nvrtc.nvrtcGetPTXSize)(program, &bytes);
    for (int i = 0; i < name_count && !result; i++)
        if (!(result = nvrtc.lowered_name(program, names[i], &names[i]))) text_format(&ending, "%c%s", '\0', names[i]);
    size_t ending_bytes = ending.length + (name_count > 0);
    char *log = arena_allocate(job->arena, log_bytes + 1), *code = arena_allocate(job->arena, bytes + ending_bytes);
    TRY(arena_status(job->arena));
    nvrtc.nvrtcGetProgramLog(program, log);
    if (result || !bytes || (result = (is_exact ? nvrtc.nvrtcGetCUBIN : nvrtc.nvrtcGetPTX)(program, code)))
        return fail_compilation(job->code, result, log);
    memcpy(code + bytes, text_string(&ending), ending_bytes);
    *job->out = (struct binary){{code, bytes + ending_bytes}, is_exact ? spilled_bytes(log) : -1, nullptr};
    return GSTEP_OK;
}

// NVRTC looks for headers beside the file that the program is named after.
static gstep_status compile(void *pointer) {
    const struct compilation *job = pointer;
    const char *file_name = job->code->file_name ? job->code->file_name : "gridstep.cu";
    void *program;
    if (nvrtc.nvrtcCreateProgram(&program, job->code->text.data, file_name, 0, nullptr, nullptr))
        return OUT_OF_MEMORY();
    gstep_status status = compile_program(job, program);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}

static void compile_nothing(void) {
    struct arena arena = {};
    gstep_device device = {.architecture = architectures[0]};
    os_call_on_large_stack(compile, &(struct compilation){&device, &(struct code){.text = {"", 0}}, &arena,
                                                          &(struct binary){.spill_bytes = 0}});
    arena_free(&arena);
}

// A process's first compilation takes over its handlers for SIGINT and SIGTERM.
static void warm_up(void) { os_call_keeping_signals(compile_nothing); }

gstep_status nvrtc_compile(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warm_up);
    return os_call_on_large_stack(compile, &(struct compilation){device, code, arena, out});
}
