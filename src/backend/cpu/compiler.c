// Turns generated C into loaded code, with the system's compiler.
#include "backend/cpu/cpu.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int COMPILER_SECONDS = 600;

// Nothing here lets the compiler change a result: no contraction, and no reassociation.
static const char *const flags[] = {
    "-std=gnu11", // Kernels are also OpenCL C and CUDA C++, so they can use nothing newer.
    "-O2",
    "-ftree-vectorize",
    "-fopenmp-simd",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-pipe",
    "-fPIC",
    "-shared",
    "-Wl,--as-needed",
};

// The instruction set follows the vector width, so that a narrower one than the machine's can be tried on it.
static const char *instruction_set(const gstep_device *device) {
    if (device->target.vector_bytes == os_vector_bytes()) return "-march=native";
    return device->target.vector_bytes == 32 ? "-march=x86-64-v3" : "-march=x86-64";
}

gstep_status cpu_find_compiler(gstep_device *device) {
    struct arena arena = {};
    const char *name = os_environment("GRIDSTEP_CC"), *path = os_find_program(&arena, name ? name : "cc");
    struct text identity = {.arena = &arena};
    if (path) {
        snprintf(device->info.driver, sizeof device->info.driver, "%s", path);
        text_format(&identity, "%s %s", os_cpu_features(&arena), instruction_set(device));
        for (int i = 0; i < COUNT_OF(flags); i++) text_format(&identity, " %s", flags[i]);
        snprintf(device->compiler, sizeof device->compiler, "%s %s", text_string(&identity),
                 os_file_identity(&arena, path));
    }
    gstep_status status = arena_status(&arena);
    arena_free(&arena);
    if (status || path) return status;
    return FAIL(GSTEP_ERROR_COMPILER,
                "the C compiler `%s` was not found; install gcc or clang, name one in GRIDSTEP_CC, or use the "
                "slow `reference` device, which needs none",
                name ? name : "cc");
}

static gstep_status make_workshop(struct arena *arena, const char **directory) {
    const char *parent = os_environment("TMPDIR");
    *directory = os_temporary_directory(arena, parent ? parent : "/tmp");
    TRY(arena_status(arena));
    if (*directory) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_COMPILER, "cannot create a directory in %s; set TMPDIR to one that is writable",
                parent ? parent : "/tmp");
}

static gstep_status write_in(const char *path, struct bytes content) {
    if (os_write_file(path, &content, 1)) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_COMPILER, "cannot write %s; free some space there, or set TMPDIR", path);
}

// A message about the source has a line and a column, in any language. Or else the linker missed a function.
static bool blames_source(const char *log) {
    for (const char *colon = log; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[digits + 1] == ':') return true;
    }
    return strstr(log, "undefined");
}

static gstep_status compile_in(const char *directory, const gstep_device *device, const struct code *code,
                               struct arena *arena, struct binary *out) {
    const char *input = arena_format(arena, "%s/kernel.c", directory),
               *output = arena_format(arena, "%s/kernel.so", directory);
    const char *arguments[COUNT_OF(flags) + 12] = {device->info.driver, instruction_set(device), input, "-o", output};
    int count = 5;
    for (int i = 0; i < COUNT_OF(flags); i++) arguments[count++] = flags[i];
    // Users' code keeps its warnings, since its prelude makes errors of some. Its loops need the whole vectoriser.
    arguments[count++] = code->origin == ORIGIN_GENERATED ? "-w" : code->debug ? "-O0" : "-O3";
    if (code->debug) arguments[count++] = "-g";
    if (device->target.vector_bytes == 64) arguments[count++] = "-mprefer-vector-width=512";
    if (device->target.has_libmvec) arguments[count++] = "-lmvec";
    arguments[count] = "-lm";

    TRY(arena_status(arena));
    TRY(write_in(input, code->text));
    struct text log = {.arena = arena};
    gstep_status status = os_run(arguments, COMPILER_SECONDS, &log);
    TRY(arena_status(arena));
    if (status && code->origin != ORIGIN_GENERATED && blames_source(text_string(&log)))
        return fail_user_code(text_string(&log));
    if (status)
        return FAIL(GSTEP_ERROR_COMPILER,
                    "%.1500s\nGRIDSTEP_CC must name a working gcc or clang; the `reference` device needs none",
                    gstep_last_error());
    *out = (struct binary){.spill_bytes = -1};
    if (os_read_file(arena, output, &out->code)) return GSTEP_OK;
    TRY(arena_status(arena));
    return FAIL(GSTEP_ERROR_COMPILER, "%s made no library; GRIDSTEP_CC must name a working gcc or clang\n%s",
                arguments[0], text_string(&log));
}

gstep_status cpu_compile(gstep_device *device, const struct code *code, struct arena *arena, struct binary *out) {
    const char *directory;
    TRY(make_workshop(arena, &directory));
    gstep_status status = compile_in(directory, device, code, arena, out);
    os_remove_directory(directory);
    return status;
}

// For code that is in no file, or in one on a file system that forbids running it.
static gstep_status open_copy(struct arena *arena, struct bytes code, void **library) {
    const char *directory;
    TRY(make_workshop(arena, &directory));
    const char *path = arena_format(arena, "%s/kernel.so", directory);
    gstep_status status = write_in(path, code);
    if (!status && !(*library = os_library_open(path)))
        status = FAIL(GSTEP_ERROR_COMPILER,
                      "cannot load a kernel: %s; set GRIDSTEP_CACHE_DIR to a private directory where programs may run",
                      os_library_error());
    os_remove_directory(directory);
    return status;
}

gstep_status cpu_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out) {
    struct cpu_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) return OUT_OF_MEMORY();
    struct arena arena = {};
    kernel->library = binary->path ? os_library_open(binary->path) : nullptr;
    gstep_status status = kernel->library ? GSTEP_OK : open_copy(&arena, binary->code, &kernel->library);
    arena_free(&arena);
    if (!status) os_library_function(kernel->library, "gridstep_advance", &kernel->advance); // A direct one has none.
    if (!status && !(code->origin == ORIGIN_GENERATED
                         ? os_library_function(kernel->library, "gridstep_task", &kernel->task)
                         : os_library_function(kernel->library, "gridstep_worker", &kernel->run_worker)))
        status =
            FAIL(GSTEP_ERROR_COMPILER, "%s made a library with no kernel in it; GRIDSTEP_CC must name gcc or clang",
                 device->info.driver);
    if (status) cpu_unload(device, kernel);
    *out = status ? nullptr : kernel;
    return status;
}

void cpu_unload(gstep_device *, void *pointer) {
    struct cpu_kernel *kernel = pointer;
    if (kernel->library) os_library_close(kernel->library);
    free(kernel);
}
