// Asks the driver for the parameters of a kernel in OpenCL C.
#include "backend/opencl/opencl.h"

#include "kernels/templates.h"

#include <string.h>

// What the driver tells. A type of the user's own comes as a bare name.
struct declared {
    const char *name, *type;
    cl_kernel_arg_address_qualifier space;
    unsigned code;
};

static const char *read_string(struct arena *arena, cl_kernel kernel, int index, cl_kernel_arg_info which) {
    size_t bytes = 0;
    cl.clGetKernelArgInfo(kernel, (cl_uint)index, which, 0, nullptr, &bytes);
    char *string = arena_allocate(arena, bytes + 1);
    if (string) cl.clGetKernelArgInfo(kernel, (cl_uint)index, which, bytes, string, nullptr);
    return string ? string : "";
}

static gstep_status read_declared(struct arena *arena, cl_kernel kernel, int index, struct declared *out) {
    cl_kernel_arg_type_qualifier qualifiers = 0;
    TRY(opencl_check(cl.clGetKernelArgInfo(kernel, (cl_uint)index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof out->space,
                                           &out->space, nullptr),
                     "to describe a parameter"));
    cl.clGetKernelArgInfo(kernel, (cl_uint)index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers,
                          nullptr);
    const char *type = read_string(arena, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    out->name = read_string(arena, kernel, index, CL_KERNEL_ARG_NAME);
    out->type = arena_format(arena, "%.*s", (int)strcspn(type, "*"), type);
    if (!strcmp(type, "sampler_t") || (!strncmp(type, "image", 5) && strstr(type, "d_")))
        return FAIL(GSTEP_ERROR_SOURCE, "`%s` is an image or a sampler, which gridstep does not have; use a pointer",
                    out->name);
    out->code = code_of_type(out->type, strlen(out->type));
    if (out->space != CL_KERNEL_ARG_ADDRESS_PRIVATE) out->code += GRID_POINTER;
    if (out->space == CL_KERNEL_ARG_ADDRESS_CONSTANT || qualifiers & CL_KERNEL_ARG_TYPE_CONST) out->code += GRID_CONST;
    return GSTEP_OK;
}

static bool needs_probe(const struct declared *declared) {
    return declared->code < GRID_CODE_BYTES && declared->space != CL_KERNEL_ARG_ADDRESS_LOCAL &&
           strcmp(declared->type, "void") != 0;
}

static unsigned read_probe(const gstep_device *device, cl_program program, const char *name) {
    const struct opencl_device *own = device->driver;
    size_t sizes[3] = {};
    cl_kernel kernel = cl.clCreateKernel(program, name, nullptr);
    if (!kernel) return 0;
    cl.clGetKernelWorkGroupInfo(kernel, own->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof sizes, sizes, nullptr);
    cl.clReleaseKernel(kernel);
    return sizes[1] ? (unsigned)(sizes[0] * GRID_CODE_BYTES + sizes[1] - 1) : 0;
}

// Compiles the source again, with a question about each such type. If the compiler cannot answer, sizes stay unknown.
static gstep_status probe_types(gstep_device *device, const struct code *code, struct arena *arena,
                                struct declared *declared, int count) {
    struct text text = {.arena = arena};
    for (int i = 0; i < count; i++) {
        if (!needs_probe(&declared[i])) continue;
        if (!text.length) text_put(&text, code->text.data);
        FILL(&text, template_probe_opencl, {"type", declared[i].type}, {"number", arena_format(arena, "%d", i)});
    }
    TRY(arena_status(arena));
    if (!text.length) return GSTEP_OK;
    void *program;
    gstep_status status = opencl_load(device, code, &(struct binary){.code = {text.data, text.length}}, &program);
    if (status) return status == GSTEP_ERROR_SOURCE ? GSTEP_OK : status;
    for (int i = 0; i < count; i++)
        if (needs_probe(&declared[i]))
            declared[i].code += read_probe(device, program, arena_format(arena, "gridstep_probe%d", i));
    opencl_unload(device, program);
    return arena_status(arena);
}

gstep_status opencl_list_parameters(gstep_device *device, const struct code *code, void *program, struct arena *arena,
                                    gstep_parameter *parameters, int *count) {
    cl_kernel kernel;
    cl_uint all = 0;
    TRY(opencl_find_kernel(device, code, program, &kernel));
    cl.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof all, &all, nullptr);
    *count = (int)all;
    int listed = all <= MOST_KERNEL_PARAMETERS ? *count : 0;
    struct declared *declared = NEW(arena, struct declared, listed);
    gstep_status status = arena_status(arena);
    for (int i = 0; i < listed && !status; i++) status = read_declared(arena, kernel, i, &declared[i]);
    cl.clReleaseKernel(kernel);
    TRY(status);
    TRY(probe_types(device, code, arena, declared, listed));
    for (int i = 0; i < listed; i++)
        parameters[i] = declared[i].space == CL_KERNEL_ARG_ADDRESS_LOCAL
                            ? (gstep_parameter){declared[i].name, GSTEP_KIND_LOCAL}
                            : parameter_from_code(declared[i].name, declared[i].code);
    return GSTEP_OK;
}
