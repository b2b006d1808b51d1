// Programs. One text is lowered anew for each `real` and strictness that it is run with.
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

gstep_status program_module(gstep_program *program, gstep_type real, bool strict, const struct module **out) {
    struct module **module = &program->modules[real == GSTEP_F64][strict];
    pthread_mutex_lock(&program->mutex);
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status =
        *module ? GSTEP_OK : module_lower(&program->tree, real == GSTEP_F64 ? GSTEP_F64 : GSTEP_F32, strict, module);
    os_leave_float_mode(float_mode);
    *out = *module;
    pthread_mutex_unlock(&program->mutex);
    return status;
}

// Only constants that are too large for f32 tell the two apart, so a program that f64 refuses is wrong for both.
static gstep_status parse_into(gstep_program *program, const char *source, const char *file_name) {
    uint64_t float_mode = os_enter_float_mode(false);
    gstep_status status = syntax_parse(&program->arena, source, file_name ? file_name : "<program>", &program->tree);
    os_leave_float_mode(float_mode);
    TRY(status);
    status = program_module(program, GSTEP_F32, false, &program->any_module);
    if (status != GSTEP_ERROR_SOURCE || !strstr(gstep_last_error(), "does not fit in f32")) return status;
    return program_module(program, GSTEP_F64, false, &program->any_module);
}

gstep_status gstep_program_parse(const char *source, const char *file_name, gstep_program **out) {
    REQUIRE(out);
    *out = nullptr;
    REQUIRE(source);
    gstep_program *program = calloc(1, sizeof *program);
    if (!program) return OUT_OF_MEMORY();
    *program = (gstep_program){.references = 1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    COUNT_USAGE(programs, 1);
    gstep_status status = parse_into(program, source, file_name);
    if (status) gstep_program_release(program);
    *out = status ? nullptr : program;
    return status;
}

void gstep_program_release(gstep_program *program) {
    if (!program || !is_last_reference(&program->references)) return;
    for (int i = 0; i < 4; i++) module_free(program->modules[i / 2][i % 2]);
    arena_free(&program->arena);
    pthread_mutex_destroy(&program->mutex);
    COUNT_USAGE(programs, -1);
    free(program);
}

const gstep_symbol *gstep_program_symbol(const gstep_program *program, int index) {
    return program && index >= 0 && index < program->any_module->symbols.count ? &program->any_module->symbols.at[index]
                                                                               : nullptr;
}

int find_symbol(const struct module *module, const char *name, int kinds, const char *what) {
    static const char *const nouns[] = {[GSTEP_FIELD] = "field",
                                        [GSTEP_TABLE] = "table",
                                        [GSTEP_PARAMETER] = "parameter",
                                        [GSTEP_SCALAR] = "scalar",
                                        [GSTEP_RECORD] = "record"};
    EACH(symbol, module->symbols) {
        if (!name || strcmp(symbol->name, name) != 0) continue;
        if (kinds >> symbol->kind & 1) return (int)(symbol - module->symbols.at);
        set_last_error("%s has no %s `%s`; that is a %s", module->source->file_name, what, name, nouns[symbol->kind]);
        return -1;
    }
    struct arena arena = {};
    struct text known = {.arena = &arena};
    EACH(symbol, module->symbols) {
        if (kinds >> symbol->kind & 1) text_format(&known, "%s%s", known.length ? ", " : "", symbol->name);
    }
    set_last_error("%s has no %s `%s`; it has %s", module->source->file_name, what, name ? name : "",
                   known.length ? text_string(&known) : "none");
    arena_free(&arena);
    return -1;
}
