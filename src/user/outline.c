#include "user/outline.h"

#include "support/hash.h"
#include "support/integers.h"

static size_t hash_of(const struct outline *outline, const struct c_token *name) {
    return XXH3_64bits(name->text, (size_t)name->length) % COUNT_OF(outline->by_hash);
}

struct definition *next_definition(const struct outline *outline, const struct c_token *name,
                                   const struct definition *after) {
    struct definition *found = after ? after->another : outline->by_hash[hash_of(outline, name)];
    while (found && !same_token(found->name, name)) found = found->another;
    return found;
}

int uses_of(const struct outline *outline, const struct c_token *name) {
    static const char *const reductions[] = {"grid_sum", "grid_min", "grid_max", nullptr}, *const others[] = {
                                                                                               "grid_for",
                                                                                               "worker_index",
                                                                                               "worker_count", nullptr};
    if (!name->is_name) return 0;
    if (token_in(name, reductions)) return USES_GRID | USES_SYNC | USES_REDUCTION;
    if (token_is(name, "grid_sync")) return USES_GRID | USES_SYNC;
    int uses = token_in(name, others) ? USES_GRID : 0;
    for (const struct definition *found = nullptr; (found = next_definition(outline, name, found));)
        if (found->kind != DEFINES_FUNCTION || token_is(name + 1, "(")) uses |= found->uses;
    return uses;
}

static void spread_uses(struct outline *outline) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EACH(definition, outline->definitions) {
            int uses = definition->uses;
            for (const struct c_token *token = definition->first; token < definition->end; token++)
                uses |= uses_of(outline, token);
            has_changed |= uses != definition->uses;
            definition->uses = uses;
        }
    }
}

static void read_macros(struct arena *arena, struct outline *outline) {
    const struct c_token *tokens = outline->text.tokens;
    for (int i = 0; i < outline->text.count; i++) {
        if (tokens[i].directive != i || !token_is(&tokens[i + 1], "define") || tokens[i + 2].directive != i) continue;
        const struct c_token *end = &tokens[i + 3];
        while (end->directive == i) end++;
        PUSH(arena, outline->definitions, (struct definition){DEFINES_MACRO, &tokens[i + 2], &tokens[i + 3], end});
    }
}

// Only a plain one, such as `typedef unsigned char byte;`, can matter to a parameter.
static void add_type(struct arena *arena, struct outline *outline, const struct c_token *first,
                     const struct c_token *end) {
    if (end - first > 2 && end[-1].is_name)
        PUSH(arena, outline->definitions, (struct definition){DEFINES_TYPE, end - 1, first + 1, end - 1});
}

// One declaration ends with a semicolon, or with a function's body. Moves `next` past it.
static gstep_status read_declaration(struct arena *arena, struct outline *outline, const struct c_token **next) {
    struct definition function = {DEFINES_FUNCTION, .first = *next};
    const struct c_token *token = *next;
    bool has_value = false, is_type = token_is(token, "typedef");
    for (; token->length && !function.body && (token->directive >= 0 || !token_is(token, ";")); token++) {
        if (token->directive >= 0) continue;
        function.is_kernel |= token_is(token, "KERNEL");
        has_value |= token_is(token, "=");
        if (!token_is(token, "(") && !token_is(token, "{")) continue;
        bool is_function = !has_value && !is_type;
        if (is_function && token_is(token, "{") && function.name) function.body = token;
        if (is_function && token_is(token, "(") && token > *next && token[-1].is_name &&
            !token_is(token - 1, "__attribute__"))
            function.name = token - 1;
        const struct c_token *close = closing_bracket(token);
        if (!close)
            return fail_at(&outline->text, token, "this `%c` is never closed; add what is missing", *token->text);
        token = close;
    }
    if (is_type) add_type(arena, outline, *next, token);
    *next = function.end = token + (token->length && !function.body);
    function.uses = function.is_kernel ? USES_GRID : 0;
    if (function.name) PUSH(arena, outline->definitions, function);
    return GSTEP_OK;
}

gstep_status outline_read(struct arena *arena, struct outline *outline) {
    for (const struct c_token *token = outline->text.tokens; token->length; token++)
        if (token_is(token, "/") && token->text[1] == '*')
            return fail_at(&outline->text, token, "this comment is never closed; end it with */");
    read_macros(arena, outline);
    for (const struct c_token *next = outline->text.tokens; next->length;) {
        if (next->directive >= 0)
            next++;
        else
            TRY(read_declaration(arena, outline, &next));
    }
    EACH(definition, outline->definitions) {
        struct definition **first = &outline->by_hash[hash_of(outline, definition->name)];
        definition->another = *first;
        *first = definition;
    }
    spread_uses(outline);
    return arena_status(arena);
}
