// Reads a portable kernel's parameters from its text.
#include "user/outline.h"
#include "user/parameter.h"

constexpr int MOST_ALIASES = 64; // That one parameter's type may go through.

struct type {
    unsigned code; // Of the number, or of what is pointed at.
    int pointers, longs, aliases;
    bool is_const, is_unsigned, has_sign, is_unknown;
};

static void read_type(const struct outline *outline, const struct c_token *first, const struct c_token *end,
                      struct type *type);

// A name that has several definitions depends on #if, which only the compiler evaluates.
static void read_alias(const struct outline *outline, const struct definition *alias, struct type *type) {
    if (next_definition(outline, alias->name, alias) || alias->kind == DEFINES_FUNCTION ||
        ++type->aliases > MOST_ALIASES) {
        type->is_unknown = true;
        return;
    }
    // Before a type that is itself a pointer, `const` protects the pointer alone.
    bool was_const = type->is_const;
    int pointers = type->pointers;
    type->is_const = pointers && was_const;
    read_type(outline, alias->first, alias->end, type);
    if (type->pointers == pointers) type->is_const |= was_const;
}

static void read_type(const struct outline *outline, const struct c_token *first, const struct c_token *end,
                      struct type *type) {
    static const char *const neutral[] = {"GLOBAL",       "volatile", "register", "restrict", "__restrict",
                                          "__restrict__", "(",        ")",        nullptr};
    for (const struct c_token *token = first; token < end; token++) {
        const struct definition *alias = token->is_name ? next_definition(outline, token, nullptr) : nullptr;
        unsigned code = code_of_type(token->text, (size_t)token->length);
        type->longs += token_is(token, "long");
        if (alias)
            read_alias(outline, alias, type);
        else if (token_is(token, "{"))
            type->is_unknown = true, token = closing_bracket(token) ? closing_bracket(token) : end - 1;
        else if (token_is(token, "*"))
            type->pointers++;
        else if (token_is(token, "const"))
            type->is_const |= !type->pointers;
        else if (token_is(token, "unsigned") || token_is(token, "signed"))
            type->has_sign = true, type->is_unsigned = token_is(token, "unsigned");
        else if (code && (!type->code || !token_is(token, "int")))
            type->code = code;
        else if (!code && !token_in(token, neutral))
            type->is_unknown = true;
    }
}

static gstep_status read_parameter(struct arena *arena, const struct outline *outline, const struct c_token *first,
                                   const struct c_token *end, gstep_parameter *out) {
    const struct c_token *name = declared_name(first, end);
    for (const struct c_token *token = first; token < end; token++)
        if (token->directive >= 0) name = nullptr;
    if (!name)
        return fail_at(&outline->text, first,
                       "this parameter cannot be read; write a type and a name, with no directive or macro for both");
    struct type type = {};
    read_type(outline, first, name, &type);
    type.pointers += token_is(name + 1, "[");
    unsigned code = type.code || !type.has_sign ? type.code : code_of_type("int", 3);
    if (type.is_unsigned) code += GRID_UNSIGNED - GRID_SIGNED;
    if (type.is_unknown) code = GRID_OTHER;

    const char *label = token_string(arena, name);
    if (type.longs > 1 || (type.longs && code % GRID_CLASSES == GRID_FLOATING))
        return fail_at(&outline->text, name, "the type of `%s` differs between devices; use long, int64_t or double",
                       label);
    if (type.pointers > 1 || (!type.pointers && !code))
        return fail_at(&outline->text, name,
                       "`%s` must be a number or a pointer to an array's elements, and its type must not depend on "
                       "#if; pass a struct's members one by one, or in an array",
                       label);
    *out = parameter_from_code(label, code + (type.pointers ? GRID_POINTER + GRID_CONST * type.is_const : 0));
    return GSTEP_OK;
}

gstep_status read_signature(struct arena *arena, const struct outline *outline, const struct definition *kernel,
                            gstep_parameter *parameters, int *count) {
    const struct c_token *first = kernel->name + 2, *close = closing_bracket(kernel->name + 1);
    if (kernel->name == kernel->first || !token_is(kernel->name - 1, "void"))
        return fail_at(&outline->text, kernel->name, "a kernel returns void; store its result in an array");
    *count = 0;
    if (first + 1 == close && token_is(first, "void")) return GSTEP_OK;
    for (const struct c_token *end; first < close; first = end + 1) {
        end = item_end(first);
        if (*count == MOST_KERNEL_PARAMETERS)
            return fail_at(&outline->text, first, "a kernel has at most %d parameters; put some in an array",
                           MOST_KERNEL_PARAMETERS);
        TRY(read_parameter(arena, outline, first, end, &parameters[(*count)++]));
    }
    return GSTEP_OK;
}
