// CUDA C++, OpenCL C and PTX go to their compilers as they are.
#include "user/translate.h"

#include "kernels/templates.h"
#include "support/os.h"

#include <stdatomic.h>
#include <string.h>

// The name goes into C++ text, so it may be nothing more than a name with template arguments.
static gstep_status check_cuda_name(const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:<>,*- ";
    if (*name && !name[strspn(name, allowed)]) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_ARGUMENT, "`%s` cannot name a kernel; give one such as `scale` or `space::scale<float>`",
                name);
}

// The toolkit's headers, in angle brackets, change only with the compiler. The user's can change at any time.
static bool may_read_files(const struct user_text *text, const gstep_source *source) {
    for (int i = 0; i < source->option_count; i++)
        if (strstr(source->options[i], "-I") || strstr(source->options[i], "include")) return true;
    for (const struct c_token *token = text->tokens; token->length; token++)
        if (token->directive >= 0 && token_is(token, "include") &&
            (!token_is(token + 1, "<") || token_is(token + 2, "/") || source->language == GSTEP_OPENCL))
            return true;
    return false;
}

gstep_status translate_native(const struct user_text *text, const gstep_source *source, struct translation *out) {
    static atomic_int serial;
    struct text *code = &out->code;
    if (source->language == GSTEP_CUDA) TRY(check_cuda_name(source->name));
    // A text that is like no other passes every cache, the drivers' own too.
    if ((out->reads_files = may_read_files(text, source)))
        text_line(code, "// %d %d %lld", os_process_id(), serial++, (long long)(1e9 * os_seconds()));
    put_line_mark(code, text->first_line, text->file_name);
    text_line(code, "%s", text->text);
    put_line_mark(code, 1, "<gridstep signature>");
    text_put(code, template_user_layout);
    if (source->language == GSTEP_CUDA) {
        text_put(code, template_signature_cuda);
        put_line_mark(code, 1, "<the kernel's name>");
        text_line(code, "typedef decltype(gridstep_describe(%s)) gridstep_codes;", source->name);
    }
    return arena_status(code->arena);
}

// The start of the parameters of the only function that has this name and follows `marker`; else null.
static const struct c_token *find_parameters(const struct user_text *text, const char *marker, const char *name) {
    const struct c_token *found = nullptr;
    bool is_marked = false;
    for (const struct c_token *token = text->tokens; token->length; token++) {
        is_marked = token_is(token, marker) || (is_marked && !token_is(token, "{") && !token_is(token, ";"));
        if (!is_marked || token->directive >= 0 || !token_is(token, name) || !token_is(token + 1, "(")) continue;
        const struct c_token *close = closing_bracket(token + 1);
        if (!close || token_is(close + 1, ";")) continue;
        if (found) return nullptr;
        found = token + 2;
    }
    return found;
}

static bool has_items(const struct c_token *first, int count) {
    while (count > 1 && token_is(item_end(first), ",")) first = item_end(first) + 1, count--;
    return count == 1 && token_is(item_end(first), ")");
}

void name_cuda_parameters(const struct user_text *text, const char *name, struct translation *out) {
    struct arena *arena = out->code.arena;
    const char *end = name + strcspn(name, "< "), *start = end;
    while (start > name && start[-1] != ':') start--;
    const struct c_token *first =
        find_parameters(text, "__global__", arena_format(arena, "%.*s", (int)(end - start), start));
    if (!first || !has_items(first, out->parameter_count)) return;
    for (int i = 0; i < out->parameter_count; i++, first = item_end(first) + 1)
        out->parameters[i].name = token_string(arena, declared_name(first, item_end(first)));
}

// Compilers write .u32 for either sign, and .u64 for pointers too.
void type_ptx_parameters(const struct user_text *text, const char *name, struct translation *out) {
    static const char *const narrow[] = {"u8", "s8", "u16", "s16", "u32", "s32", nullptr};
    const struct c_token *first = find_parameters(text, "entry", name);
    if (!first || !has_items(first, out->parameter_count)) return;
    for (int i = 0; i < out->parameter_count; i++, first = item_end(first) + 1) {
        gstep_parameter *parameter = &out->parameters[i];
        const struct c_token *end = item_end(first);
        parameter->name = token_string(out->code.arena, declared_name(first, end));
        for (const struct c_token *token = first; token < end; token++) {
            if (token_in(token, narrow)) parameter->kind = GSTEP_KIND_INTEGER;
            if (token_is(token, "u64") || token_is(token, "s64")) parameter->type = GSTEP_I64;
            if (token_is(token, "f32") || token_is(token, "f64"))
                parameter->kind = GSTEP_KIND_REAL, parameter->type = parameter->size == 4 ? GSTEP_F32 : GSTEP_F64;
            if (token_is(token, "ptr") || token_is(token, "["))
                parameter->kind = token_is(token, "[") ? GSTEP_KIND_BYTES : GSTEP_KIND_ARRAY,
                parameter->type = GSTEP_REAL;
        }
    }
}
