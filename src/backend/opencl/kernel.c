// Builds and launches OpenCL kernels.
#include "backend/opencl/opencl.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

constexpr int GROUPS_PER_UNIT = 8;
constexpr int FIRST_BATCH = 4;
constexpr int LARGEST_BATCH = 512;

struct build {
    const struct opencl_device *own;
    const struct code *code;
    cl_program program;
};

// Puts the file and line that the #line marks give to a line of the whole text.
static void put_marked_place(struct text *out, const char *text, long line) {
    const char *file_name = "<kernel>\"\n";
    long marked = 1;
    for (; line > 1 && strchr(text, '\n'); line--, text = strchr(text, '\n') + 1) {
        char *end = nullptr;
        marked = strncmp(text, "#line ", 6) ? marked + 1 : strtol(text + 6, &end, 10);
        if (end && !strncmp(end, " \"", 2)) file_name = end + 2;
    }
    text_format(out, "%.*s:%ld", (int)strcspn(file_name, "\n") - 1, file_name, marked);
}

// NVIDIA's compiler ignores those marks in its messages, and calls every text <kernel>.
static const char *correct_places(struct arena *arena, const char *text, char *log) {
    static const char label[] = "<kernel>:";
    struct text corrected = {.arena = arena};
    for (const char *found; (found = strstr(log, label));) {
        text_append(&corrected, log, (size_t)(found - log));
        put_marked_place(&corrected, text, strtol(found + strlen(label), &log, 10));
    }
    text_put(&corrected, log);
    return arena->failed ? log : text_string(&corrected);
}

static gstep_status fail_build(const struct build *build, struct arena *arena, cl_int result) {
    size_t bytes = 0;
    cl.clGetProgramBuildInfo(build->program, build->own->id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes);
    char *log = arena_allocate(arena, bytes + 1);
    TRY(arena_status(arena));
    cl.clGetProgramBuildInfo(build->program, build->own->id, CL_PROGRAM_BUILD_LOG, bytes, log, nullptr);
    if (build->code->origin == ORIGIN_GENERATED)
        return FAIL(GSTEP_ERROR_COMPILER,
                    "OpenCL failed on the generated kernel (error %d); try another schedule, and report this:\n%s",
                    result, log);
    if (result == CL_INVALID_BUILD_OPTIONS || (build->code->option_count && strstr(log, "command line argument")))
        return FAIL(GSTEP_ERROR_ARGUMENT, "OpenCL's compiler refuses an option; correct it:\n%s", log);
    // NVIDIA's driver blames the binary when its assembler refuses.
    bool blames_code = result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BINARY;
    return blames_code ? fail_user_code(correct_places(arena, build->code->text.data, log))
                       : opencl_check(result, "to build a kernel");
}

// A native kernel gets the compiler's own defaults, and its author's options.
static void add_options(const struct build *build, struct text *options) {
    const struct code *code = build->code;
    text_put(options, "-w");
    if (code->origin == ORIGIN_NATIVE)
        text_put(options, " -cl-kernel-arg-info");
    else if (build->own->rounds_correctly)
        text_put(options, " -cl-fp32-correctly-rounded-divide-sqrt");
    for (int i = 0; i < code->option_count; i++) text_format(options, " %s", code->options[i]);
}

static gstep_status build_program(void *pointer) {
    const struct build *build = pointer;
    struct arena arena = {};
    struct text options = {.arena = &arena};
    add_options(build, &options);
    gstep_status status = arena_status(&arena);
    cl_int result = status ? 0 : cl.clBuildProgram(build->program, 1, &build->own->id, options.data, nullptr, nullptr);
    if (result) status = fail_build(build, &arena, result);
    arena_free(&arena);
    return status;
}

gstep_status opencl_load(gstep_device *device, const struct code *code, const struct binary *binary, void **out) {
    struct build build = {.own = device->driver, .code = code};
    const char *source = binary->code.data;
    cl_int result;
    TRY(require_same_process(device));
    build.program = cl.clCreateProgramWithSource(device->context, 1, &source, nullptr, &result);
    TRY(opencl_check(result, "to create a program"));
    gstep_status status = os_call_on_large_stack(build_program, &build);
    if (status) cl.clReleaseProgram(build.program);
    *out = status ? nullptr : build.program;
    return status;
}

void opencl_unload(gstep_device *device, void *program) {
    if (!require_same_process(device)) cl.clReleaseProgram(program);
}

static cl_int create_kernel(const struct launch *launch, const char *name, cl_kernel *kernel) {
    cl_int result;
    *kernel = cl.clCreateKernel(launch->kernel, name, &result);
    if (result) return result;
    if (launch->plan->is_direct)
        result = cl.clSetKernelArg(*kernel, 0, sizeof(word) * (size_t)launch->plan->arguments.count, launch->arguments);
    else
        result = cl.clSetKernelArg(*kernel, 0, sizeof(cl_mem), &launch->workspace);
    for (int i = 0; i < launch->plan->buffer_count && !result; i++)
        result = cl.clSetKernelArg(*kernel, (cl_uint)i + 1, sizeof(cl_mem), &launch->buffers[i].memory);
    return result;
}

// Only the device knows how many passes are left, so batches grow, and few launches are wasted past the end.
static cl_int enqueue(const gstep_device *device, const struct launch *launch, int passes, cl_kernel control,
                      cl_kernel pass, cl_command_queue queue) {
    const struct plan *plan = launch->plan;
    size_t threads = (size_t)plan->threads,
           all_threads = threads * (size_t)min_int(plan->blocks, GROUPS_PER_UNIT * device->target.processors);
    int count = min_int(min_int(passes, LARGEST_BATCH), FIRST_BATCH << min_int(launch->number, 16));
    cl_int result = CL_SUCCESS;
    for (int i = 0; i < count && !result; i++) {
        result = cl.clEnqueueNDRangeKernel(queue, control, 1, nullptr, &threads, &threads, 0, nullptr, nullptr);
        if (!result)
            result = cl.clEnqueueNDRangeKernel(queue, pass, 1, nullptr, &all_threads, &threads, 0, nullptr, nullptr);
    }
    if (result) return result;
    return cl.clEnqueueReadBuffer(queue, launch->workspace, CL_TRUE, state_offset_after(launch, 0),
                                  sizeof(word) * (size_t)plan->state_words, launch->state, 0, nullptr, nullptr);
}

// Each call has its own kernel objects, since setting arguments on a shared one is not safe.
gstep_status opencl_advance(gstep_device *device, const struct launch *launch, int passes) {
    const struct plan *plan = launch->plan;
    address_buffers(launch);
    if (!launch->number) {
        word *control = pack_control(launch);
        gstep_status status = control ? device->backend->write(device, nullptr, (struct buffer){launch->workspace, 0},
                                                               control, workspace_bytes(plan))
                                      : OUT_OF_MEMORY();
        free(control);
        TRY(status);
    }
    struct opencl_call call;
    TRY(opencl_enter(device, nullptr, &call));
    cl_kernel control = nullptr, pass = nullptr;
    cl_int result = create_kernel(launch, "gridstep_control", &control);
    if (!result) result = create_kernel(launch, "gridstep_pass", &pass);
    gstep_status status = opencl_leave(
        &call, result ? result : enqueue(device, launch, passes, control, pass, call.queue), "to run a kernel");
    if (control) cl.clReleaseKernel(control);
    if (pass) cl.clReleaseKernel(pass);
    return status;
}

gstep_status opencl_run_direct(gstep_device *device, void *queue, const struct launch *launch) {
    size_t threads = (size_t)launch->plan->threads, all_threads = threads * (size_t)launch->plan->blocks;
    struct opencl_call call;
    address_buffers(launch);
    TRY(opencl_enter(device, queue, &call));
    cl_kernel kernel = nullptr;
    cl_int result = create_kernel(launch, "gridstep_pass", &kernel);
    if (!result)
        result = cl.clEnqueueNDRangeKernel(call.queue, kernel, 1, nullptr, &all_threads, &threads, 0, nullptr, nullptr);
    if (kernel) cl.clReleaseKernel(kernel);
    return opencl_leave(&call, result, "to run a kernel");
}
