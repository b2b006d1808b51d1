// A portable kernel is a dialect's prelude, the user's text with a few words put in, and an entry point.
#include "user/translate.h"

#include "kernels/templates.h"
#include "user/outline.h"

#include <string.h>

static const struct dialect {
    const char *worker, *prelude, *sync, *entry;
    const char *pointer; // The type of an array in the entry point.
} dialects[] = {
    [FAMILY_CPU] = {template_worker_cpu, template_portable_cpu, template_sync_cpu, template_entry_cpu, "void *"},
    [FAMILY_CUDA] = {"", template_portable_cuda, template_sync_cuda, template_entry_cuda, "grid_pointer"},
    [FAMILY_OPENCL] = {"", template_portable_opencl, template_sync_opencl, template_entry_opencl, "__global void *"},
};

static gstep_status find_kernel(struct arena *arena, const struct outline *outline, const char *name,
                                const struct definition **out) {
    struct text known = {.arena = arena};
    *out = nullptr;
    EACH(function, outline->definitions) {
        if (!function->is_kernel || !function->body) continue;
        text_format(&known, "%s%s", known.length ? ", " : "", token_string(arena, function->name));
        if (!token_is(function->name, name)) continue;
        if (*out) return fail_at(&outline->text, function->name, "`%s` is defined twice; keep one, outside #if", name);
        *out = function;
    }
    TRY(arena_status(arena));
    if (*out) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_SOURCE, "%s has no kernel `%s`; it has %s", outline->text.file_name, name,
                known.length ? text_string(&known) : "none, so put KERNEL before the function");
}

// What happens to one token.
struct edit {
    const char *before;
    bool is_dropped;
};

// The prelude has what the standard headers would give. No other file is read, so the text alone decides the code.
static gstep_status drop_includes(const struct user_text *text, struct edit *edits) {
    static const char *const built_in[] = {"math",   "tgmath", "stdint", "stddef", "stdbool",
                                           "limits", "float",  "stdio",  nullptr};
    for (int i = 0; i < text->count; i++) {
        const struct c_token *sign = &text->tokens[i];
        if (sign->directive != i || !token_is(sign + 1, "include")) continue;
        if (!token_is(sign + 2, "<") || !token_in(sign + 3, built_in))
            return fail_at(text, sign, "a portable kernel cannot include this; put what it needs in its text");
        for (int k = i; text->tokens[k].directive == i; k++) edits[k].is_dropped = true;
    }
    return GSTEP_OK;
}

// OpenCL must be told that a kernel's pointers lead to arrays.
static void mark_arrays(const struct user_text *text, const struct definition *kernel, struct edit *edits) {
    const struct c_token *close = closing_bracket(kernel->name + 1);
    for (const struct c_token *first = kernel->name + 2, *end; first < close; first = end + 1) {
        bool is_pointer = false, is_marked = false;
        end = item_end(first);
        for (const struct c_token *token = first; token < end; token++) {
            is_pointer |= token_is(token, "*") || token_is(token, "[");
            is_marked |= token_is(token, "GLOBAL");
        }
        if (is_pointer && !is_marked) edits[first - text->tokens].before = "GLOBAL ";
    }
}

// Each function that needs the grid gets it as a first parameter, and each call passes it on.
static void pass_grid(const struct outline *outline, const struct c_token *name, const char **after_bracket,
                      struct edit *edits) {
    bool is_function = false, is_declared = false;
    for (const struct definition *found = nullptr; (found = next_definition(outline, name, found));) {
        is_function |= found->kind == DEFINES_FUNCTION && found->uses && found->body;
        is_declared |= found->name == name;
    }
    if (!is_function) return;
    bool is_void = is_declared && token_is(name + 2, "void") && token_is(name + 3, ")");
    edits[name + 2 - outline->text.tokens].is_dropped |= is_void;
    if (is_void || token_is(name + 2, ")"))
        *after_bracket = is_declared ? "GRID_PARAMETER" : "grid_";
    else
        *after_bracket = is_declared ? "GRID_PARAMETER, " : "grid_, ";
}

// The prelude has only the built-ins that the kernel uses. A function that needs others is never called, and left out.
static gstep_status put_user_text(struct text *out, const struct outline *outline, int uses) {
    const struct user_text *text = &outline->text;
    struct edit *edits = NEW(out->arena, struct edit, text->count + 1);
    TRY(arena_status(out->arena));
    TRY(drop_includes(text, edits));
    EACH(function, outline->definitions) {
        if (function->is_kernel) mark_arrays(text, function, edits);
        if (function->kind != DEFINES_FUNCTION || !(function->uses & ~uses)) continue;
        for (const struct c_token *token = function->first; token < function->end; token++)
            edits[token - text->tokens].is_dropped |= token->directive < 0;
    }
    put_line_mark(out, text->first_line, text->file_name);
    const char *copied = text->text;
    for (int i = 0; i <= text->count; i++) {
        const struct c_token *token = &text->tokens[i];
        const char *after = "";
        text_append(out, copied, (size_t)(token->text - copied));
        copied = token->text + token->length;
        if (edits[i].is_dropped) continue;
        if (i && token_is(token, "(") && token[-1].is_name) pass_grid(outline, token - 1, &after, edits);
        text_format(out, "%s%.*s%s", edits[i].before ? edits[i].before : "", token->length, token->text, after);
    }
    text_put(out, "\n");
    return GSTEP_OK;
}

static const char *value_type(struct arena *arena, const gstep_parameter *parameter) {
    if (parameter->kind == GSTEP_KIND_REAL) return parameter->size == 4 ? "float" : "double";
    return arena_format(arena, "%sint%zu_t", parameter->lowest ? "" : "u", 8 * parameter->size);
}

static void put_entry(struct translation *out, const char *name, enum family family) {
    struct arena *arena = out->code.arena;
    struct text parameters = {.arena = arena}, arguments = {.arena = arena};
    for (int i = 0; i < out->parameter_count; i++) {
        const gstep_parameter *parameter = &out->parameters[i];
        const char *type =
            parameter->kind == GSTEP_KIND_ARRAY ? dialects[family].pointer : value_type(arena, parameter);
        text_format(&parameters, "%s grid_%d, ", type, i);
        if (family == FAMILY_CPU)
            text_format(&arguments, ", *(%s *)grid_->arguments[%d]", type, i);
        else
            text_format(&arguments, ", grid_%d", i);
    }
    put_line_mark(&out->code, 1, "<gridstep entry>");
    FILL(&out->code, dialects[family].entry, {"kernel", name}, {"parameters", text_string(&parameters)},
         {"arguments", text_string(&arguments)});
}

static int last_sync_line(const struct outline *outline, const struct definition *kernel) {
    const struct c_token *token = kernel->end - 1;
    while (token > kernel->body && !(uses_of(outline, token) & USES_SYNC)) token--;
    return token->line;
}

gstep_status translate_portable(const struct user_text *text, const char *name, const struct target *target,
                                const char *macros, struct translation *out) {
    struct text *code = &out->code;
    struct outline outline = {*text};
    const struct definition *kernel;
    TRY(outline_read(code->arena, &outline));
    TRY(find_kernel(code->arena, &outline, name, &kernel));
    TRY(read_signature(code->arena, &outline, kernel, out->parameters, &out->parameter_count));
    out->syncs = kernel->uses & USES_SYNC;

    const struct dialect *dialect = &dialects[target->family];
    text_line(code, "#define GRID_SYNCS %d\n#define GRID_REDUCES %d\n#define GRID_HAS_F64 %d\n%s", out->syncs,
              (kernel->uses & USES_REDUCTION) > 0, target->has_f64, macros ? macros : "");
    text_line(code, "#define GRID_FIRST_LINE %d\n#define GRID_LAST_SYNC_LINE %d", kernel->name->line,
              last_sync_line(&outline, kernel));
    put_line_mark(code, 1, "<gridstep built-ins>");
    text_format(code, "%s%s%s%s%s%s", template_user_layout, template_portable_common, dialect->worker, dialect->prelude,
                out->syncs ? dialect->sync : "", template_portable_builtins);
    TRY(put_user_text(code, &outline, kernel->uses));
    put_entry(out, name, target->family);
    return arena_status(code->arena);
}
