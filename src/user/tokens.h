// The words and marks of C, C++ or PTX, before preprocessing. Judging them is left to the compiler.
#pragma once
#include "support/text.h"

struct c_token {
    const char *text;
    int length, line;
    int directive; // The number of the `#` token that starts its directive; -1 outside one.
    bool is_name;
};

// A user's text. An empty token follows the last, so looking one ahead is always safe.
struct user_text {
    const char *text, *file_name;
    int first_line;
    const struct c_token *tokens;
    int count;
};

gstep_status read_c_tokens(struct arena *arena, struct user_text *text);
bool token_is(const struct c_token *token, const char *word);
bool token_in(const struct c_token *token, const char *const *words); // Null ends the list.
bool same_token(const struct c_token *a, const struct c_token *b);
const char *token_string(struct arena *arena, const struct c_token *token);

// The bracket that closes this one, or null. Directives in between are passed over.
const struct c_token *closing_bracket(const struct c_token *open);
// The comma or bracket that ends the item of a list.
const struct c_token *item_end(const struct c_token *first);
// The name in a declaration such as `const float *x` or `int a[4] = ...`; null if it has none.
const struct c_token *declared_name(const struct c_token *first, const struct c_token *end);

gstep_status fail_at(const struct user_text *text, const struct c_token *token, const char *format, ...)
    PRINTF_LIKE(3, 4);
// Makes the compiler's next line this one.
void put_line_mark(struct text *out, int line, const char *file_name);
