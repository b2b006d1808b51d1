// From a block to a kernel: plan, emit, compile, and plan again if the registers did not suffice.
#include "runtime/runtime.h"

#include "emit/emit.h"
#include "support/integers.h"

constexpr int MOST_SPILL_RETRIES = 3;

gstep_status apply_options(const gstep_device *device, const gstep_options *options, int rank, struct target *target,
                           struct shape *forced) {
    bool is_reference = device->backend == &reference_backend;
    if (options->real != GSTEP_REAL && !is_float(options->real))
        return FAIL(GSTEP_ERROR_ARGUMENT, "`real` must be f32 or f64");
    if (options->threads < 0) return FAIL(GSTEP_ERROR_ARGUMENT, "the number of threads is negative");
    if (options->flush && device->backend != &cpu_backend)
        return FAIL(GSTEP_ERROR_ARGUMENT, "only the cpu device flushes subnormals; leave that option out");
    if (options->stop_at_nonfinite && !is_reference)
        return FAIL(GSTEP_ERROR_ARGUMENT,
                    "only the reference device can stop at the first NaN or infinity; choose that device");
    TRY(shape_parse(options->schedule, rank, forced));
    if (is_reference && forced->schedule > SCHEDULE_PLAIN)
        return FAIL(GSTEP_ERROR_ARGUMENT, "the reference device has only the plain schedule");
    *target = device->target;
    if (target->family == FAMILY_CPU && options->threads) target->processors = options->threads;
    return GSTEP_OK;
}

gstep_status check_grid_shape(const struct module *module, const gstep_options *options) {
    if (options->axes == module->rank) return count_elements(options->shape, options->axes, &(size_t){});
    return FAIL(GSTEP_ERROR_ARGUMENT, "the grid has %d ax%cs, but the shape gives %d; give one size for each",
                module->rank, module->rank == 1 ? 'i' : 'e', options->axes);
}

static gstep_status attempt(gstep_device *device, const struct plan_request *request, enum readiness readiness,
                            struct compilation *out) {
    *out = (struct compilation){.spill_bytes = -1};
    TRY(plan_create(request, &out->plan));
    TRY(emit_kernel(out->plan, &out->arena, &out->source));
    if (readiness == LOADED) {
        TRY(kernel_obtain(device, out->source, &out->kernel));
        out->spill_bytes = out->kernel->spill_bytes;
        out->source = nullptr;
        arena_free(&out->arena);
    } else if (readiness == COMPILED) {
        struct binary binary;
        TRY(binary_obtain(device, out->source, &out->arena, &binary));
        out->spill_bytes = binary.spill_bytes;
    }
    return GSTEP_OK;
}

gstep_status compilation_create(gstep_device *device, struct plan_request request, enum readiness readiness,
                                struct compilation *out) {
    *out = (struct compilation){};
    for (; request.spill_retries <= MOST_SPILL_RETRIES; request.spill_retries++) {
        struct compilation next;
        gstep_status status = attempt(device, &request, readiness, &next);
        if (status) {
            compilation_free(&next);
            if (status != GSTEP_ERROR_ARGUMENT)
                compilation_free(out); // A schedule that now declines still has its last plan.
            return out->plan ? GSTEP_OK : status;
        }
        compilation_free(out);
        *out = next;
        if (out->spill_bytes <= 0 || request.forced.patch[AXIS_X]) break;
    }
    return GSTEP_OK;
}

void compilation_free(struct compilation *compilation) {
    kernel_release(compilation->kernel);
    plan_free(compilation->plan);
    arena_free(&compilation->arena);
    *compilation = (struct compilation){};
}

void evaluate_arguments(const struct plan *plan, struct evaluator *evaluator, word *arguments) {
    for (int i = 0; i < plan->arguments.count; i++) {
        const struct argument *argument = &plan->arguments.at[i];
        arguments[i] =
            argument->setting ? evaluate_setting(evaluator, argument->setting) : (word){.as_i64 = argument->value};
    }
}
