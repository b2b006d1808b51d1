// Expressions, with Python's precedence.
#include "lang/parser.h"

enum precedence { NO_OPERATOR, OR, AND, NOT, COMPARE, BIT_OR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER };

static const enum precedence precedences[TOKEN_KINDS] = {
    [TOKEN_OR] = OR,
    [TOKEN_AND] = AND,
    [TOKEN_LESS] = COMPARE,
    [TOKEN_LESS_EQUAL] = COMPARE,
    [TOKEN_GREATER] = COMPARE,
    [TOKEN_GREATER_EQUAL] = COMPARE,
    [TOKEN_EQUAL] = COMPARE,
    [TOKEN_NOT_EQUAL] = COMPARE,
    [TOKEN_BAR] = BIT_OR,
    [TOKEN_AMPERSAND] = BIT_AND,
    [TOKEN_SHIFT_LEFT] = SHIFT,
    [TOKEN_SHIFT_RIGHT] = SHIFT,
    [TOKEN_PLUS] = SUM,
    [TOKEN_MINUS] = SUM,
    [TOKEN_STAR] = PRODUCT,
    [TOKEN_SLASH] = PRODUCT,
    [TOKEN_DOUBLE_SLASH] = PRODUCT,
    [TOKEN_PERCENT] = PRODUCT,
    [TOKEN_POWER] = POWER,
};

static struct syntax *parse_operators(struct parser *parser, enum precedence weakest);

static bool at_closer(const struct parser *parser) {
    enum token_kind kind = parser->token.kind;
    return kind == TOKEN_CLOSE_PAREN || kind == TOKEN_CLOSE_BRACKET || kind == TOKEN_END;
}

struct syntax *parse_name(struct parser *parser) {
    const char *remedy = "A name is letters, digits and `_`, and is not a keyword.";
    return syntax_new(parser, SYNTAX_NAME, parser_expect(parser, TOKEN_NAME, remedy));
}

// item | item ("," item)* [","]
static struct syntax *parse_one_or_list(struct parser *parser, struct syntax *(*parse_item)(struct parser *)) {
    struct token start = parser->token;
    struct syntax *first = parse_item(parser);
    if (parser->token.kind != TOKEN_COMMA) return first;
    struct syntax *list = syntax_new(parser, SYNTAX_LIST, start);
    syntax_add(parser, list, first);
    while (parser_accept(parser, TOKEN_COMMA) && !at_closer(parser) && parser->token.kind != TOKEN_ASSIGN)
        syntax_add(parser, list, parse_item(parser));
    return list;
}

struct syntax *parse_names(struct parser *parser) { return parse_one_or_list(parser, parse_name); }
struct syntax *parse_expressions(struct parser *parser) { return parse_one_or_list(parser, parse_expression); }

// "for" names "in" operators
struct syntax *parse_for_header(struct parser *parser) {
    struct syntax *loop = syntax_new(parser, SYNTAX_FOR, parser_take(parser));
    loop->parts[0] = parse_names(parser);
    parser_expect(parser, TOKEN_IN, "Write `for q in range(9)`.");
    loop->parts[1] = parse_operators(parser, OR);
    return loop;
}

// (for_header | "if" operators)+
static struct syntax *parse_comprehension(struct parser *parser, const struct syntax *element) {
    struct syntax *list = syntax_new(parser, SYNTAX_COMPREHENSION, parser->token);
    list->parts[0] = element;
    int outer_nesting = parser->nesting;
    while (parser->token.kind == TOKEN_FOR || parser->token.kind == TOKEN_IF) {
        parser_enter(parser);
        syntax_add(parser, list,
                   parser_accept(parser, TOKEN_IF) ? parse_operators(parser, OR) : parse_for_header(parser));
    }
    parser->nesting = outer_nesting;
    return list;
}

// "[" [expression ("," expression)* [","] | expression comprehension] "]"
static struct syntax *parse_list(struct parser *parser) {
    struct syntax *list = syntax_new(parser, SYNTAX_LIST, parser_take(parser));
    while (!at_closer(parser)) {
        const struct syntax *element = parse_expression(parser);
        if (!list->items.count && parser->token.kind == TOKEN_FOR) {
            list = parse_comprehension(parser, element);
            break;
        }
        syntax_add(parser, list, element);
        if (!parser_accept(parser, TOKEN_COMMA)) break;
    }
    parser_expect(parser, TOKEN_CLOSE_BRACKET, "Separate a list's items with commas, and close it.");
    return list;
}

// number | "True" | "False" | name | "(" expressions ")" | list
static struct syntax *parse_atom(struct parser *parser) {
    switch (parser->token.kind) {
    case TOKEN_INTEGER:
    case TOKEN_FLOAT:
    case TOKEN_TRUE:
    case TOKEN_FALSE: return syntax_new(parser, SYNTAX_LITERAL, parser_take(parser));
    case TOKEN_NAME: return parse_name(parser);
    case TOKEN_OPEN_BRACKET: return parse_list(parser);
    case TOKEN_OPEN_PAREN: {
        parser_take(parser);
        struct syntax *inner = parse_expressions(parser);
        inner->parenthesised = true;
        parser_expect(parser, TOKEN_CLOSE_PAREN, "Close the parenthesis, or add the operator that is missing.");
        return inner;
    }
    default:
        parser_fail_expecting(parser, "a value", "Put a number, a name or an expression here.");
        return &parser->stand_in;
    }
}

// expression | [expression] ":" [expression] [":" [expression]]
static struct syntax *parse_index(struct parser *parser) {
    struct syntax *start = parser->token.kind == TOKEN_COLON ? nullptr : parse_expression(parser);
    if (parser->token.kind != TOKEN_COLON) return start;
    struct syntax *slice = syntax_new(parser, SYNTAX_SLICE, parser->token);
    slice->parts[0] = start;
    for (int part = 1; part < 3 && parser_accept(parser, TOKEN_COLON); part++)
        if (!at_closer(parser) && parser->token.kind != TOKEN_COLON && parser->token.kind != TOKEN_COMMA)
            slice->parts[part] = parse_expression(parser);
    return slice;
}

// expression [comprehension]
static struct syntax *parse_argument(struct parser *parser) {
    struct syntax *argument = parse_expression(parser);
    if (parser->token.kind == TOKEN_ASSIGN)
        parser_fail(parser, argument->token.at, "arguments have no names\nGive them in order, as in `sum(u, x)`.");
    return parser->token.kind == TOKEN_FOR ? parse_comprehension(parser, argument) : argument;
}

// atom ("(" arguments ")" | "[" indices "]")*
static struct syntax *parse_postfix(struct parser *parser) {
    struct syntax *value = parse_atom(parser);
    int outer_nesting = parser->nesting;
    while (parser->token.kind == TOKEN_OPEN_PAREN || parser->token.kind == TOKEN_OPEN_BRACKET) {
        parser_enter(parser);
        bool is_call = parser_take(parser).kind == TOKEN_OPEN_PAREN;
        struct syntax *applied = syntax_new(parser, is_call ? SYNTAX_CALL : SYNTAX_SUBSCRIPT, value->token);
        applied->parts[0] = value;
        while (!at_closer(parser)) {
            syntax_add(parser, applied, is_call ? parse_argument(parser) : parse_index(parser));
            if (!parser_accept(parser, TOKEN_COMMA)) break;
        }
        parser_expect(parser, is_call ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET,
                      "Separate the entries with commas, and close the bracket.");
        value = applied;
    }
    parser->nesting = outer_nesting;
    return value;
}

// "not" operators | ("+" | "-" | "~") operators | postfix
static struct syntax *parse_prefix(struct parser *parser, enum precedence weakest) {
    enum token_kind kind = parser->token.kind;
    bool is_not = kind == TOKEN_NOT && weakest <= NOT;
    if (!is_not && kind != TOKEN_PLUS && kind != TOKEN_MINUS && kind != TOKEN_TILDE) return parse_postfix(parser);
    struct syntax *unary = syntax_new(parser, SYNTAX_UNARY, parser_take(parser));
    parser_enter(parser);
    unary->parts[0] = parse_operators(parser, is_not ? NOT : SIGN);
    parser->nesting--;
    return unary;
}

static void refuse_bare_bit_operator(struct parser *parser, const struct syntax *operand) {
    if (operand->kind != SYNTAX_CHAIN || operand->parenthesised) return;
    if (operand->token.kind != TOKEN_AMPERSAND && operand->token.kind != TOKEN_BAR) return;
    parser_fail(parser, operand->token.at,
                "`%s` binds more tightly than the comparison beside it\nAdd parentheses, or use `and` and `or`.",
                token_spelling(operand->token.kind));
}

// prefix (operator operators)*
static struct syntax *parse_operators(struct parser *parser, enum precedence weakest) {
    struct syntax *left = parse_prefix(parser, weakest);
    for (enum precedence level; (level = precedences[parser->token.kind]) >= weakest;) {
        struct syntax *chain = syntax_new(parser, level == COMPARE ? SYNTAX_COMPARISON : SYNTAX_CHAIN, parser->token);
        chain->parts[0] = left;
        if (level == COMPARE) refuse_bare_bit_operator(parser, left);
        parser_enter(parser);
        while (precedences[parser->token.kind] == level) {
            struct syntax *link = syntax_new(parser, SYNTAX_LINK, parser_take(parser));
            const struct syntax *operand = parse_operators(parser, level == POWER ? SIGN : level + 1);
            if (level == COMPARE) refuse_bare_bit_operator(parser, operand);
            link->parts[0] = operand;
            syntax_add(parser, chain, link);
        }
        parser->nesting--;
        left = chain;
    }
    if (parser->token.kind == TOKEN_CARET)
        parser_fail(parser, parser->token.at, "there is no operator `^`\nWrite `**` for a power, or `xor(a, b)`.");
    return left;
}

// operators ["if" operators "else" expression]
struct syntax *parse_expression(struct parser *parser) {
    parser_enter(parser);
    struct syntax *value = parse_operators(parser, OR);
    if (parser->token.kind == TOKEN_IF) {
        struct syntax *conditional = syntax_new(parser, SYNTAX_CONDITIONAL, parser_take(parser));
        conditional->parts[0] = value;
        conditional->parts[1] = parse_operators(parser, OR);
        parser_expect(parser, TOKEN_ELSE, "Write `a if condition else b`.");
        conditional->parts[2] = parse_expression(parser);
        value = conditional;
    }
    parser->nesting--;
    return value;
}
