// What the two halves of the parser share.
//
// After the first error the parser sees only TOKEN_END, so every loop ends and nothing else needs to check.
#pragma once
#include "lang/syntax.h"

struct parser {
    struct lexer lexer;
    struct token token; // The next one.
    gstep_status status;
    int nesting;
    struct syntax stand_in; // Given out when memory has run out.
};

void parser_fail(struct parser *parser, int at, const char *format, ...) PRINTF_LIKE(3, 4);
void parser_fail_expecting(struct parser *parser, const char *what, const char *remedy);

struct token parser_take(struct parser *parser);
bool parser_accept(struct parser *parser, enum token_kind kind);
struct token parser_expect(struct parser *parser, enum token_kind kind, const char *remedy);
// Counts one more level, and fails past the limit. The caller lowers `nesting` again.
void parser_enter(struct parser *parser);

struct syntax *syntax_new(struct parser *parser, enum syntax_kind kind, struct token token);
void syntax_add(struct parser *parser, struct syntax *parent, const struct syntax *item);

struct syntax *parse_expression(struct parser *parser);
struct syntax *parse_expressions(struct parser *parser); // With commas, a list.
struct syntax *parse_name(struct parser *parser);
struct syntax *parse_names(struct parser *parser);
struct syntax *parse_for_header(struct parser *parser);
