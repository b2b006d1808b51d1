// Creating users' kernels.
#include "runtime/user_kernel.h"

#include "user/translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CODE_BYTES = 1 << 30, MOST_FIRST_LINE = 1 << 30 };

static gstep_status check_source(const gstep_device *device, const gstep_source *source) {
    static const struct {
        const char *name;
        const struct backend *backend;
    } languages[] = {[GSTEP_PORTABLE] = {"portable", nullptr},
                     [GSTEP_CUDA] = {"CUDA C++", &cuda_backend},
                     [GSTEP_CUDA_BINARY] = {"PTX or cubin", &cuda_backend},
                     [GSTEP_OPENCL] = {"OpenCL C", &opencl_backend}};
    if (!source->name || (!source->code && !source->file_name))
        return FAIL(GSTEP_ERROR_ARGUMENT, "a source needs the kernel's `name`, and `code` or a `file_name` to read");
    if ((unsigned)source->language > GSTEP_OPENCL)
        return FAIL(GSTEP_ERROR_ARGUMENT, "there is no language %d; use one such as GSTEP_PORTABLE", source->language);
    const struct backend *needed = languages[source->language].backend;
    if (needed ? device->backend != needed : !device->backend->run_user)
        return FAIL(GSTEP_ERROR_ARGUMENT, "%s runs no %s kernels; open %s", device->info.id,
                    languages[source->language].name, needed ? needed->name : "cpu, cuda or opencl");
    if (source->threads < 0 || source->first_line < 0 || source->first_line > MOST_FIRST_LINE ||
        source->option_count < 0)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a source's `threads`, `first_line` or `option_count` is out of range");
    if (source->option_count && source->language != GSTEP_CUDA && source->language != GSTEP_OPENCL)
        return FAIL(GSTEP_ERROR_ARGUMENT, "a %s kernel takes no compiler options; leave them out",
                    languages[source->language].name);
    for (int i = 0; i < source->option_count; i++)
        if (!source->options || !source->options[i]) return FAIL(GSTEP_ERROR_ARGUMENT, "an option is NULL");
    return GSTEP_OK;
}

// The copy is aligned and ends with a NUL, as drivers need.
static gstep_status read_code(struct arena *arena, const gstep_source *source, struct bytes *out) {
    *out = (struct bytes){source->code, source->size || !source->code ? source->size : strlen(source->code)};
    if (!source->code && !os_read_file(arena, source->file_name, out) && !arena->failed)
        return FAIL(GSTEP_ERROR_ARGUMENT, "cannot read %s; correct `file_name`, or give `code`", source->file_name);
    if (out->count > MOST_CODE_BYTES) return FAIL(GSTEP_ERROR_SOURCE, "a kernel's code is limited to 1 GiB; split it");
    char *copy = arena_allocate(arena, out->count + 1);
    TRY(arena_status(arena));
    out->data = memcpy(copy, out->data, out->count);
    if (source->language == GSTEP_CUDA_BINARY || strlen(copy) + 1 >= out->count) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_SOURCE, "the text has a NUL after %zu bytes; for a binary, use GSTEP_CUDA_BINARY",
                strlen(copy));
}

// A source on its way to a device. All but the parameters is freed once it is loaded.
struct draft {
    struct arena arena;
    struct user_text text;
    struct translation translation;
    struct code code;
};

static gstep_status translate(const gstep_device *device, const gstep_source *source, struct draft *draft) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct arena *arena = &draft->arena;
    struct bytes given;
    TRY(check_source(device, source));
    TRY(read_code(arena, source, &given));
    bool debug = source->debug || os_environment("GRIDSTEP_DEBUG_KERNELS");
    const char *file_name = !source->file_name && debug ? cache_text(arena, given) : source->file_name;
    draft->text = (struct user_text){given.data + (strncmp(given.data, byte_order_mark, 3) ? 0 : 3),
                                     file_name ? file_name : "<source>", source->first_line ? source->first_line : 1};
    TRY(read_c_tokens(arena, &draft->text));
    struct translation *translation = &draft->translation;
    *translation = (struct translation){{arena}, .parameters = NEW(arena, gstep_parameter, MOST_KERNEL_PARAMETERS)};
    TRY(arena_status(arena));

    enum origin origin = source->language == GSTEP_PORTABLE      ? ORIGIN_PORTABLE
                         : source->language == GSTEP_CUDA_BINARY ? ORIGIN_BINARY
                                                                 : ORIGIN_NATIVE;
    if (origin == ORIGIN_PORTABLE)
        TRY(translate_portable(&draft->text, source->name, &device->target, device->macros, translation));
    if (origin == ORIGIN_NATIVE) TRY(translate_native(&draft->text, source, translation));
    draft->code = (struct code){
        .text = origin == ORIGIN_BINARY ? given : (struct bytes){translation->code.data, translation->code.length},
        .origin = origin,
        .name = source->name,
        .file_name = draft->text.file_name,
        .options = source->options,
        .option_count = source->option_count,
        .syncs = translation->syncs,
        .debug = debug,
        .reads_files = translation->reads_files};
    return GSTEP_OK;
}

static gstep_status list_native_parameters(const gstep_kernel *kernel, struct draft *draft) {
    struct translation *found = &draft->translation;
    TRY(kernel->device->backend->list_parameters(kernel->device, &draft->code, kernel->compiled->loaded, &draft->arena,
                                                 found->parameters, &found->parameter_count));
    if (found->parameter_count > MOST_KERNEL_PARAMETERS)
        return FAIL(GSTEP_ERROR_SOURCE, "`%s` has more than %d parameters; put some in a struct", draft->code.name,
                    MOST_KERNEL_PARAMETERS);
    if (kernel->language == GSTEP_CUDA) name_cuda_parameters(&draft->text, draft->code.name, found);
    if (kernel->language == GSTEP_CUDA_BINARY) type_ptx_parameters(&draft->text, draft->code.name, found);
    return arena_status(&draft->arena);
}

static gstep_status build(gstep_kernel *kernel, const gstep_source *source, struct draft *draft) {
    struct arena *arena = &kernel->arena;
    TRY(translate(kernel->device, source, draft));
    TRY(kernel_obtain_code(kernel->device, &draft->code, &kernel->compiled));
    if (kernel->language != GSTEP_PORTABLE) TRY(list_native_parameters(kernel, draft));

    kernel->code = (struct code){.origin = draft->code.origin,
                                 .name = arena_format(arena, "%s", draft->code.name),
                                 .file_name = arena_format(arena, "%s", draft->code.file_name),
                                 .syncs = draft->code.syncs,
                                 .debug = draft->code.debug};
    kernel->parameter_count = draft->translation.parameter_count;
    kernel->parameters = NEW(arena, gstep_parameter, kernel->parameter_count);
    for (int i = 0; kernel->parameters && i < kernel->parameter_count; i++) {
        kernel->parameters[i] = draft->translation.parameters[i];
        kernel->parameters[i].name = arena_format(arena, "%s", kernel->parameters[i].name);
    }
    return arena_status(arena);
}

gstep_status gstep_kernel_create(gstep_device *device, const gstep_source *source, gstep_kernel **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(device);
    REQUIRE(source);
    gstep_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel) return OUT_OF_MEMORY();
    *kernel = (gstep_kernel){.device = device_retain(device), .language = source->language, .threads = source->threads};
    COUNT_USAGE(user_kernels, 1);
    struct draft draft = {};
    gstep_status status = build(kernel, source, &draft);
    arena_free(&draft.arena);
    if (status) gstep_kernel_release(kernel);
    *out = status ? nullptr : kernel;
    return status;
}

static gstep_status check_without_gpu(int architecture, const gstep_source *source) {
    if (source->language == GSTEP_CUDA_BINARY)
        return FAIL(GSTEP_ERROR_ARGUMENT, "only a driver can check PTX or a cubin; name a device");
    gstep_device device;
    struct draft draft = {};
    TRY(cuda_imagine(architecture, &device));
    snprintf(device.info.id, sizeof device.info.id, "sm_%d", architecture);
    gstep_status status = translate(&device, source, &draft);
    if (!status) status = binary_obtain_code(&device, &draft.code, &draft.arena, &(struct binary){.spill_bytes = 0});
    arena_free(&draft.arena);
    return status;
}

gstep_status gstep_kernel_check(const char *target, const gstep_source *source) {
    REQUIRE(source);
    char *end = nullptr;
    long architecture = target && !strncmp(target, "sm_", 3) ? strtol(target + 3, &end, 10) : 0;
    if (architecture > 0 && architecture < 1000 && !*end) return check_without_gpu((int)architecture, source);
    gstep_device *device;
    gstep_kernel *kernel;
    TRY(gstep_device_open(target, &device));
    gstep_status status = gstep_kernel_create(device, source, &kernel);
    gstep_kernel_release(kernel);
    gstep_device_release(device);
    return status;
}

void gstep_kernel_release(gstep_kernel *kernel) {
    if (!kernel) return;
    kernel_release(kernel->compiled);
    gstep_device_release(kernel->device);
    arena_free(&kernel->arena);
    COUNT_USAGE(user_kernels, -1);
    free(kernel);
}

const gstep_parameter *gstep_kernel_parameter(const gstep_kernel *kernel, int index) {
    return kernel && index >= 0 && index < kernel->parameter_count ? &kernel->parameters[index] : nullptr;
}

gstep_language gstep_kernel_language(const gstep_kernel *kernel) { return kernel ? kernel->language : GSTEP_PORTABLE; }
