#include "user/tokens.h"

#include <stdio.h>
#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80);
}

// A backslash at the end of a line joins it to the next.
static int splice_length(const char *at) {
    if (*at != '\\') return 0;
    return at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 0;
}

// Returns `at` if no white space or comment starts there. A comment that is never closed is left as marks.
static const char *blank_end(const char *at, bool *has_open_comment) {
    if (splice_length(at)) return at + splice_length(at);
    if (strchr(" \t\r\f\v\n", *at)) return at + 1;
    if (at[0] == '/' && at[1] == '*' && !*has_open_comment) {
        const char *end = strstr(at + 2, "*/");
        *has_open_comment = !end;
        return end ? end + 2 : at;
    }
    if (at[0] == '/' && at[1] == '/')
        while (*at && *at != '\n') at += splice_length(at) ? splice_length(at) : 1;
    return at;
}

static const char *token_end(const char *at) {
    const char *end = at + 1;
    if (is_letter(*at) || is_digit(*at)) {
        while (is_letter(*end) || is_digit(*end) || (is_digit(*at) && (*end == '.' || *end == '\''))) end++;
    } else if (*at == '"' || *at == '\'') {
        while (*end && *end != *at && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
        end += *end == *at;
    }
    return end;
}

gstep_status read_c_tokens(struct arena *arena, struct user_text *text) {
    LIST(struct c_token) tokens = {};
    int line = text->first_line, directive = -1;
    bool starts_line = true, has_open_comment = false;
    for (const char *at = text->text, *end; *at; at = end) {
        end = blank_end(at, &has_open_comment);
        if (*at == '\n') starts_line = true, directive = -1;
        if (end == at) {
            end = token_end(at);
            if (*at == '#' && starts_line) directive = tokens.count;
            PUSH(arena, tokens, (struct c_token){at, (int)(end - at), line, directive, is_letter(*at)});
            starts_line = false;
        }
        for (const char *c = at; c < end; c++) line += *c == '\n';
    }
    PUSH(arena, tokens, (struct c_token){text->text + strlen(text->text), 0, line, -1, false});
    text->tokens = tokens.at;
    text->count = tokens.count - 1;
    return arena_status(arena);
}

bool token_is(const struct c_token *token, const char *word) {
    return !strncmp(token->text, word, (size_t)token->length) && !word[token->length];
}

bool token_in(const struct c_token *token, const char *const *words) {
    while (*words && !token_is(token, *words)) words++;
    return *words;
}

bool same_token(const struct c_token *a, const struct c_token *b) {
    return a->length == b->length && !memcmp(a->text, b->text, (size_t)a->length);
}

const char *token_string(struct arena *arena, const struct c_token *token) {
    return token ? arena_format(arena, "%.*s", token->length, token->text) : "";
}

static int nesting(const struct c_token *token) {
    if (token->length != 1 || token->directive >= 0) return 0;
    return strchr("([{", *token->text) ? 1 : strchr(")]}", *token->text) ? -1 : 0;
}

const struct c_token *closing_bracket(const struct c_token *open) {
    char closer = *open->text == '(' ? ')' : *open->text == '[' ? ']' : '}';
    int depth = 0;
    for (const struct c_token *token = open; token->length; token++) {
        if (*token->text == *open->text || *token->text == closer) depth += nesting(token);
        if (!depth) return token;
    }
    return nullptr;
}

const struct c_token *item_end(const struct c_token *first) {
    int depth = 0;
    while (first->length && (depth += nesting(first)) >= 0 && (depth || !token_is(first, ","))) first++;
    return first;
}

const struct c_token *declared_name(const struct c_token *first, const struct c_token *end) {
    const struct c_token *name = nullptr;
    for (const struct c_token *token = first; token < end && !token_is(token, "[") && !token_is(token, "="); token++)
        if ((token->is_name && token > first) || token_is(token, "*")) name = token->is_name ? token : nullptr;
    return name;
}

gstep_status fail_at(const struct user_text *text, const struct c_token *token, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return FAIL(GSTEP_ERROR_SOURCE, "%s:%d: %s", text->file_name, token->line, message);
}

// The name stays inside its quotes whatever it holds: two question marks could start a trigraph.
void put_line_mark(struct text *out, int line, const char *file_name) {
    text_format(out, "\n#line %d \"", line);
    for (const char *c = file_name; *c; c++) {
        if (strchr("\"\\?", *c)) text_put(out, "\\");
        text_append(out, (unsigned char)*c < ' ' ? "_" : c, 1);
    }
    text_put(out, "\"\n");
}
