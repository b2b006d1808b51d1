// Plans a run without making it.
#include "runtime/runtime.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

// `readiness` is how far the target's kernels are worth taking.
static gstep_status find_target(const char *target, gstep_device *imagined, gstep_device **device,
                                enum readiness *readiness) {
    char *end = nullptr;
    long architecture = target && !strncmp(target, "sm_", 3) ? strtol(target + 3, &end, 10) : 0;
    if (!end) {
        TRY(gstep_device_open(target, device));
        *readiness = (*device)->backend == &cuda_backend ? COMPILED : PLANNED;
        return GSTEP_OK;
    }
    if (*end || architecture < 70 || architecture > 999)
        return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` is not a CUDA architecture; write one such as sm_90", target);
    *device = imagined;
    *readiness = cuda_imagine((int)architecture, imagined) ? PLANNED : COMPILED;
    return GSTEP_OK;
}

// Tables' sizes do not affect a plan.
static gstep_status default_settings(struct arena *arena, const struct module *module, const gstep_options *options,
                                     struct settings *settings) {
    TRY(check_grid_shape(module, options));
    int64_t *extents = NEW(arena, int64_t, module->extents.count);
    word *parameters = NEW(arena, word, module->parameters.count);
    TRY(arena_status(arena));
    for (int i = 0; i < module->extents.count; i++) extents[i] = 1;
    for (int position = 0; position < module->rank; position++)
        extents[axis_at(module->rank, position)] = options->shape[position];
    for (int i = 0; i < module->parameters.count; i++) parameters[i] = module->parameters.at[i].initial;
    *settings = (struct settings){parameters, extents, options->seed};
    return GSTEP_OK;
}

static gstep_status explain_in(struct arena *arena, gstep_program *program, const char *target_name,
                               const gstep_options *options, int64_t steps, gstep_explanation *out) {
    gstep_device imagined, *device;
    enum readiness readiness;
    struct target target;

    struct plan_request request = {.target = &target, .steps = steps};
    TRY(find_target(target_name, &imagined, &device, &readiness));
    TRY(program_module(program, options->real, options->strict, &request.module));
    TRY(apply_options(device, options, request.module->rank, &target, &request.forced));
    TRY(default_settings(arena, request.module, options, &request.settings));
    request.block = request.module->step;
    if (!request.forced.schedule) {
        struct lesson lesson = recall_lesson(device, options, &request);
        request.forced = learnt_shape(&lesson, steps);
    }

    struct compilation compilation = {.source = "", .spill_bytes = -1};
    struct text description = {.arena = arena};
    *out = (gstep_explanation){.schedule = schedule_name(SCHEDULE_PLAIN), .depth = 1, .tiles = 1};
    if (device->backend->load) {
        TRY(compilation_create(device, request, readiness, &compilation));
        plan_describe(compilation.plan, &description);
        out->schedule = schedule_name(plan_shape(compilation.plan).schedule);
        out->depth = plan_shape(compilation.plan).depth;
        if (compilation.plan->main) out->tiles = tile_count(compilation.plan->main);
    } else {
        text_line(&description, "each statement is evaluated directly, one after another");
    }
    out->spill_bytes = compilation.spill_bytes;
    out->plan = strdup(text_string(&description));
    out->source = strdup(compilation.source);
    compilation_free(&compilation);
    return out->plan && out->source ? arena_status(arena) : OUT_OF_MEMORY();
}

gstep_status gstep_explain(gstep_program *program, const char *target, const gstep_options *options, int64_t steps,
                           gstep_explanation *out) {
    REQUIRE(out);
    *out = (gstep_explanation){};
    REQUIRE(program);
    REQUIRE(options);
    if (steps < 0) return FAIL(GSTEP_ERROR_ARGUMENT, "the number of steps is negative");
    struct arena arena = {};
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = explain_in(&arena, program, target, options, steps, out);
    os_leave_float_mode(float_mode);
    arena_free(&arena);
    if (status) gstep_explanation_free(out);
    return status;
}

void gstep_explanation_free(gstep_explanation *explanation) {
    if (!explanation) return;
    free(explanation->plan);
    free(explanation->source);
    *explanation = (gstep_explanation){};
}
