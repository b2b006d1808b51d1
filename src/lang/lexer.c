#include "lang/lexer.h"

#include "support/hash.h"
#include "support/os.h"

#include <math.h>
#include <string.h>

constexpr int TAB_WIDTH = 8;

const char *token_spelling(enum token_kind kind) {
    static const char *const spellings[TOKEN_KINDS] = {
        [TOKEN_END] = "the end of the file",
        [TOKEN_NEWLINE] = "the end of the line",
        [TOKEN_INDENT] = "an indented line",
        [TOKEN_DEDENT] = "the end of the block",
        [TOKEN_NAME] = "a name",
        [TOKEN_INTEGER] = "a number",
        [TOKEN_FLOAT] = "a number",
        [TOKEN_STRING] = "a string",
        [TOKEN_AND] = "and",
        [TOKEN_DEF] = "def",
        [TOKEN_ELSE] = "else",
        [TOKEN_FALSE] = "False",
        [TOKEN_FOR] = "for",
        [TOKEN_IF] = "if",
        [TOKEN_IN] = "in",
        [TOKEN_LET] = "let",
        [TOKEN_NOT] = "not",
        [TOKEN_OR] = "or",
        [TOKEN_RECORD] = "record",
        [TOKEN_REPEAT] = "repeat",
        [TOKEN_RETURN] = "return",
        [TOKEN_TRUE] = "True",
        [TOKEN_UNTIL] = "until",
        [TOKEN_OPEN_PAREN] = "(",
        [TOKEN_CLOSE_PAREN] = ")",
        [TOKEN_OPEN_BRACKET] = "[",
        [TOKEN_CLOSE_BRACKET] = "]",
        [TOKEN_COMMA] = ",",
        [TOKEN_COLON] = ":",
        [TOKEN_SEMICOLON] = ";",
        [TOKEN_ASSIGN] = "=",
        [TOKEN_PLUS_ASSIGN] = "+=",
        [TOKEN_MINUS_ASSIGN] = "-=",
        [TOKEN_STAR_ASSIGN] = "*=",
        [TOKEN_SLASH_ASSIGN] = "/=",
        [TOKEN_PLUS] = "+",
        [TOKEN_MINUS] = "-",
        [TOKEN_STAR] = "*",
        [TOKEN_SLASH] = "/",
        [TOKEN_DOUBLE_SLASH] = "//",
        [TOKEN_PERCENT] = "%",
        [TOKEN_POWER] = "**",
        [TOKEN_AMPERSAND] = "&",
        [TOKEN_BAR] = "|",
        [TOKEN_CARET] = "^",
        [TOKEN_TILDE] = "~",
        [TOKEN_SHIFT_LEFT] = "<<",
        [TOKEN_SHIFT_RIGHT] = ">>",
        [TOKEN_LESS] = "<",
        [TOKEN_LESS_EQUAL] = "<=",
        [TOKEN_GREATER] = ">",
        [TOKEN_GREATER_EQUAL] = ">=",
        [TOKEN_EQUAL] = "==",
        [TOKEN_NOT_EQUAL] = "!=",
    };
    return spellings[kind];
}

static bool spells(const char *whole, const char *text, size_t length) {
    return strncmp(whole, text, length) == 0 && !whole[length];
}

static const struct name **probe(const struct names *names, const char *text, size_t length) {
    size_t mask = (size_t)names->capacity - 1, at = XXH3_64bits(text, length) & mask;
    while (names->table[at] && !spells(names->table[at]->text, text, length)) at = (at + 1) & mask;
    return &names->table[at];
}

const struct name *names_find(const struct names *names, const char *text, size_t length) {
    return names->count ? *probe(names, text, length) : nullptr;
}

static const struct name *intern(struct arena *arena, struct names *names, const char *text, size_t length) {
    if (2 * names->count >= names->capacity) {
        struct names grown = {.count = names->count, .capacity = names->capacity ? 2 * names->capacity : 64};
        grown.table = NEW(arena, const struct name *, grown.capacity);
        if (!grown.table) return nullptr;
        for (const struct name **old = names->table; old && old < names->table + names->capacity; old++)
            if (*old) *probe(&grown, (*old)->text, strlen((*old)->text)) = *old;
        *names = grown;
    }
    const struct name **place = probe(names, text, length);
    if (*place) return *place;
    struct name *name = NEW(arena, struct name, 1);
    if (name) *name = (struct name){arena_format(arena, "%.*s", (int)length, text), names->count++};
    return *place = name;
}

static gstep_status fail(const struct lexer *lexer, const char *place, const char *message) {
    return source_fail(lexer->source, (int)(place - lexer->source->text), message);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_'; }
static bool ends_line(char c) { return c == '\n' || c == '\r'; }
static int digit_value(char c) { return is_digit(c) ? c - '0' : is_letter(c) && c != '_' ? (c | 32) - 'a' + 10 : 99; }

static const char *skip_digits(const char *c, int base) {
    while (digit_value(*c) < base || (*c == '_' && digit_value(c[1]) < base)) c++;
    return c;
}

static gstep_status read_float(struct lexer *lexer, const char *start, struct token *token) {
    struct text digits = {.arena = lexer->arena};
    for (const char *c = start; c < lexer->next; c++)
        if (*c != '_') text_append(&digits, c, 1);
    token->kind = TOKEN_FLOAT;
    token->number.as_f64 = os_parse_double(text_string(&digits), nullptr);
    if (isinf(token->number.as_f64))
        return fail(lexer, start, "this number does not fit in f64\nWrite `inf` for infinity.");
    return GSTEP_OK;
}

static gstep_status read_number(struct lexer *lexer, struct token *token) {
    const char *start = lexer->next;
    int prefix = *start == '0' ? start[1] | 32 : 0, base = prefix == 'x'   ? 16
                                                           : prefix == 'o' ? 8
                                                           : prefix == 'b' ? 2
                                                                           : 10;
    const char *digits = base == 10 ? start : start + 2, *whole_end = skip_digits(digits, base), *end = whole_end;
    if (base == 10 && *end == '.') end = skip_digits(end + 1, 10);
    if (base == 10 && (*end | 32) == 'e') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (is_digit(*exponent)) end = skip_digits(exponent, 10);
    }
    lexer->next = end;
    if (end == digits || is_letter(*end) || is_digit(*end) || *end == '.')
        return fail(lexer, start, "this is not a number\nWrite numbers as 2, 0.5 or 1e-3, and products as 2*x.");
    if (end != whole_end) return read_float(lexer, start, token);

    uint64_t value = 0, most = (uint64_t)1 << 63;
    for (const char *c = digits; c < end; c++) {
        if (*c == '_') continue;
        if (value > (most - (uint64_t)digit_value(*c)) / (uint64_t)base)
            return fail(lexer, start, "this integer does not fit in i64\nAdd a decimal point to make it a float.");
        value = value * (uint64_t)base + (uint64_t)digit_value(*c);
    }
    token->kind = TOKEN_INTEGER;
    token->number.bits = value;
    return GSTEP_OK;
}

static gstep_status read_string(struct lexer *lexer, struct token *token) {
    const char *quote = lexer->next, *c = quote + 1;
    struct text content = {.arena = lexer->arena};
    for (; *c != *quote; c++) {
        if (*c == '\\' && (c[1] == *quote || c[1] == '\\')) c++;
        if (!*c || ends_line(*c)) return fail(lexer, quote, "this string does not end\nClose it on the same line.");
        text_append(&content, c, 1);
    }
    lexer->next = c + 1;
    token->kind = TOKEN_STRING;
    token->string = text_string(&content);
    return GSTEP_OK;
}

static void read_word(struct lexer *lexer, struct token *token) {
    const char *start = lexer->next;
    while (is_letter(*lexer->next) || is_digit(*lexer->next)) lexer->next++;
    size_t length = (size_t)(lexer->next - start);
    for (token->kind = TOKEN_AND; token->kind < TOKEN_OPEN_PAREN; token->kind++)
        if (spells(token_spelling(token->kind), start, length)) return;
    token->kind = TOKEN_NAME;
    token->name = intern(lexer->arena, lexer->names, start, length);
}

static const char *misplaced_dot(char next) {
    if (next == '*' || next == '/' || next == '^')
        return "operators take no dot\nAll of them work cell by cell: write `*`, `/` or `**`.";
    if (next == '.') return "there is no `...`\nGive one entry for each axis, as in `u[:, 0]`.";
    return "values have no attributes\nCall a function by its bare name, as in `exp(u)`. A `let` needs no copy.";
}

static gstep_status read_punctuation(struct lexer *lexer, struct token *token) {
    size_t longest = 0;
    for (enum token_kind kind = TOKEN_OPEN_PAREN; kind < TOKEN_KINDS; kind++) {
        const char *spelling = token_spelling(kind);
        if (*spelling != *lexer->next || (spelling[1] && spelling[1] != lexer->next[1])) continue;
        if (strlen(spelling) <= longest) continue;
        longest = strlen(spelling);
        token->kind = kind;
    }
    if (!longest && *lexer->next == '.') return fail(lexer, lexer->next, misplaced_dot(lexer->next[1]));
    if (!longest)
        return fail(lexer, lexer->next,
                    "this character has no meaning here\nOutside comments and strings, use ASCII letters, digits and "
                    "Python's operators.");
    lexer->next += longest;
    if (token->kind == TOKEN_OPEN_PAREN || token->kind == TOKEN_OPEN_BRACKET)
        PUSH(lexer->arena, lexer->open_brackets, token->at);
    if ((token->kind == TOKEN_CLOSE_PAREN || token->kind == TOKEN_CLOSE_BRACKET) && lexer->open_brackets.count)
        lexer->open_brackets.count--;
    return GSTEP_OK;
}

// Skips spaces, comments, and the line ends that do not end a statement.
static void skip_space(struct lexer *lexer) {
    for (const char *c = lexer->next;; lexer->next = c) {
        if (*c == '#')
            c += strcspn(c, "\r\n");
        else if (*c == '\\' && ends_line(c[1]))
            c += c[1] == '\r' && c[2] == '\n' ? 3 : 2;
        else if (*c == ' ' || *c == '\t' || *c == '\f' ||
                 (ends_line(*c) && (lexer->open_brackets.count || !lexer->in_line)))
            c++;
        else
            return;
    }
}

static int indentation(const struct lexer *lexer, const char *place, int tab_width) {
    if (!*place) return 0;
    const char *c = place;
    while (c > lexer->source->text && (c[-1] == ' ' || c[-1] == '\t')) c--;
    int width = 0;
    for (; c < place; c++) width = *c == '\t' ? (width / tab_width + 1) * tab_width : width + 1;
    return width;
}

// 1, 0 or -1 as a line of this width is indented more or less than the open block. `indents` holds the place of each
// block's first token.
static int compare_with_block(const struct lexer *lexer, int width, int tab_width) {
    int count = lexer->indents.count;
    int block = count ? indentation(lexer, lexer->source->text + lexer->indents.at[count - 1], tab_width) : 0;
    return (width > block) - (width < block);
}

// As in Python, a line's block must not depend on how wide an editor shows a tab.
static gstep_status read_indentation(struct lexer *lexer, struct token *token) {
    int wide = indentation(lexer, lexer->next, TAB_WIDTH), narrow = indentation(lexer, lexer->next, 1), order;
    for (;; lexer->indents.count--, lexer->pending_dedents++) {
        if ((order = compare_with_block(lexer, wide, TAB_WIDTH)) != compare_with_block(lexer, narrow, 1))
            return fail(lexer, lexer->next,
                        "this line's block depends on the width of a tab\nIndent with tabs or with spaces, not both.");
        if (order >= 0) break;
    }
    if (!order) return GSTEP_OK;
    if (lexer->pending_dedents)
        return fail(lexer, lexer->next, "this indentation matches no outer block\nLine it up with a line above.");
    token->kind = TOKEN_INDENT;
    PUSH(lexer->arena, lexer->indents, token->at);
    return GSTEP_OK;
}

static gstep_status read_token(struct lexer *lexer, struct token *token) {
    skip_space(lexer);
    char first = *lexer->next;
    *token = (struct token){.kind = TOKEN_END, .at = (int)(lexer->next - lexer->source->text)};
    if (!lexer->in_line) {
        lexer->in_line = first;
        TRY(read_indentation(lexer, token));
        if (token->kind == TOKEN_INDENT) return GSTEP_OK;
    }
    if (lexer->pending_dedents) {
        lexer->pending_dedents--;
        token->kind = TOKEN_DEDENT;
    } else if (!first && lexer->open_brackets.count) {
        return source_fail(lexer->source, lexer->open_brackets.at[lexer->open_brackets.count - 1],
                           "this bracket is never closed\nAdd its closing bracket.");
    } else if (!first || ends_line(first)) {
        if (lexer->in_line) token->kind = TOKEN_NEWLINE;
        lexer->in_line = false;
    } else if (is_letter(first)) {
        read_word(lexer, token);
    } else if (is_digit(first) || (first == '.' && is_digit(lexer->next[1]))) {
        return read_number(lexer, token);
    } else {
        return first == '"' || first == '\'' ? read_string(lexer, token) : read_punctuation(lexer, token);
    }
    return GSTEP_OK;
}

gstep_status lexer_next(struct lexer *lexer, struct token *token) {
    TRY(read_token(lexer, token));
    return arena_status(lexer->arena);
}
