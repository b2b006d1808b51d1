// Any text is either refused with a position, or can be planned and emitted for a CPU and a GPU.
#include "emit/emit.h"
#include "runtime/runtime.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const struct target targets[] = {
    {.family = FAMILY_CPU,
     .processors = 4,
     .hertz = 3e9,
     .bytes_per_second = 5e10,
     .cache_bytes = 1 << 24,
     .has_f64 = true,
     .vector_bytes = 32,
     .vector_registers = 16,
     .l1_bytes = 1 << 15,
     .l2_bytes = 1 << 20},
    {.family = FAMILY_CUDA,
     .processors = 100,
     .hertz = 2e9,
     .bytes_per_second = 3e12,
     .cache_bytes = 1 << 25,
     .has_f64 = true,
     .registers = 1 << 16,
     .resident_threads = 2048,
     .block_threads = 1024,
     .shared_bytes = 1 << 17},
};

static void plan_and_emit(const struct module *module, const struct loop *block, const struct target *target,
                          int64_t size) {
    struct arena arena = {};
    int64_t *extents = NEW(&arena, int64_t, module->extents.count);
    word *parameters = NEW(&arena, word, module->parameters.count);
    assert(extents && parameters);
    for (int i = 0; i < module->extents.count; i++) extents[i] = module->extents.at[i] ? size : 1;
    for (int i = 0; i < module->parameters.count; i++) parameters[i] = module->parameters.at[i].initial;

    struct evaluator evaluator = {.settings = {parameters, extents, 0}, .walk.arena = &arena};
    module_check(module, &evaluator);
    struct plan *plan;
    const char *source;
    if (!plan_create(
            &(struct plan_request){
                .module = module, .block = block, .target = target, .settings = evaluator.settings, .steps = 100},
            &plan))
        assert(emit_kernel(plan, &arena, &source) == GSTEP_OK);
    plan_free(plan);
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    gstep_program *program;
    gstep_status status = gstep_program_parse(text, "f", &program);
    free(text);
    assert(!status || (status == GSTEP_ERROR_SOURCE && !strncmp(gstep_last_error(), "f:", 2) &&
                       strstr(gstep_last_error(), "^\n")));
    if (status) return 0;
    const struct module *module = program->any_module;
    plan_and_emit(module, module->init && size % 3 == 0 ? module->init : module->step, &targets[size % 2],
                  size % 5 ? 500 : (int64_t)size % 4);
    gstep_program_release(program);
    return 0;
}
