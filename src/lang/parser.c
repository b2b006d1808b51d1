// Declarations and statements, and the parser's machinery.
#include "lang/parser.h"

#include "lang/module.h"

#include <string.h>

void parser_fail(struct parser *parser, int at, const char *format, ...) {
    if (parser->status) return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(parser->lexer.arena, format, arguments);
    va_end(arguments);
    parser->status = arena_status(parser->lexer.arena);
    if (!parser->status) parser->status = source_fail(parser->lexer.source, at, message);
    parser->token = (struct token){.kind = TOKEN_END};
}

static const char *describe(struct parser *parser, enum token_kind kind) {
    return kind < TOKEN_AND ? token_spelling(kind) : arena_format(parser->lexer.arena, "`%s`", token_spelling(kind));
}

void parser_fail_expecting(struct parser *parser, const char *what, const char *remedy) {
    if (parser->status) return;
    struct token found = parser->token;
    const char *description = found.kind == TOKEN_NAME ? arena_format(parser->lexer.arena, "`%.80s`", found.name->text)
                                                       : describe(parser, found.kind);
    parser_fail(parser, found.at, "expected %s, but found %s\n%s", what, description, remedy);
}

struct token parser_take(struct parser *parser) {
    struct token taken = parser->token;
    if (!parser->status) parser->status = lexer_next(&parser->lexer, &parser->token);
    if (parser->status) parser->token = (struct token){.kind = TOKEN_END};
    return taken;
}

bool parser_accept(struct parser *parser, enum token_kind kind) {
    if (parser->token.kind != kind) return false;
    parser_take(parser);
    return true;
}

struct token parser_expect(struct parser *parser, enum token_kind kind, const char *remedy) {
    if (parser->token.kind != kind) parser_fail_expecting(parser, describe(parser, kind), remedy);
    return parser_take(parser);
}

void parser_enter(struct parser *parser) {
    if (++parser->nesting > MOST_NESTING)
        parser_fail(parser, parser->token.at, "this is nested more than %d levels deep\nName some parts with `let`.",
                    MOST_NESTING);
}

struct syntax *syntax_new(struct parser *parser, enum syntax_kind kind, struct token token) {
    struct syntax *syntax = NEW(parser->lexer.arena, struct syntax, 1);
    if (!syntax) return &parser->stand_in;
    *syntax = (struct syntax){.kind = kind, .token = token};
    return syntax;
}

void syntax_add(struct parser *parser, struct syntax *parent, const struct syntax *item) {
    PUSH(parser->lexer.arena, parent->items, item);
}

// Words such as `field` and `every` are keywords only where they can be nothing else.
static bool at_word(const struct parser *parser, const char *spelling) {
    return parser->token.kind == TOKEN_NAME && strcmp(parser->token.name->text, spelling) == 0;
}

static void expect_line_end(struct parser *parser) {
    parser_expect(parser, TOKEN_NEWLINE, "Add the operator that is missing, or start a new line.");
}

static struct syntax *parse_block(struct parser *parser);

// ["every" expression]
static struct syntax *parse_every(struct parser *parser) {
    if (!at_word(parser, "every")) return nullptr;
    parser_take(parser);
    return parse_expression(parser);
}

// "let" names "=" expressions
static struct syntax *parse_let(struct parser *parser) {
    struct syntax *let = syntax_new(parser, SYNTAX_LET, parser_take(parser));
    let->parts[0] = parse_names(parser);
    parser_expect(parser, TOKEN_ASSIGN, "Write `let name = value`.");
    let->parts[1] = parse_expressions(parser);
    return let;
}

static bool at_assignment(const struct parser *parser) {
    return parser->token.kind >= TOKEN_ASSIGN && parser->token.kind <= TOKEN_SLASH_ASSIGN;
}

static struct syntax *finish_assignment(struct parser *parser, const struct syntax *targets) {
    struct syntax *assignment = syntax_new(parser, SYNTAX_ASSIGN, parser_take(parser));
    assignment->parts[0] = targets;
    assignment->parts[1] = parse_expressions(parser);
    return assignment;
}

// expressions ("=" | "+=" | "-=" | "*=" | "/=") expressions
static struct syntax *parse_assignment(struct parser *parser) {
    const struct syntax *targets = parse_expressions(parser);
    if (!at_assignment(parser))
        parser_fail_expecting(parser, "`=`",
                              "A statement is an assignment, `let`, `for`, `repeat`, `until` or `record`. "
                              "Declarations go outside blocks.");
    return finish_assignment(parser, targets);
}

// let | "until" expression every | "record" name "=" expression every | "return" expressions | assignment
static struct syntax *parse_simple_statement(struct parser *parser) {
    struct syntax *statement;
    switch (parser->token.kind) {
    case TOKEN_LET: return parse_let(parser);
    case TOKEN_RETURN:
        statement = syntax_new(parser, SYNTAX_RETURN, parser_take(parser));
        statement->parts[0] = parse_expressions(parser);
        return statement;
    case TOKEN_UNTIL: statement = syntax_new(parser, SYNTAX_UNTIL, parser_take(parser)); break;
    case TOKEN_RECORD:
        statement = syntax_new(parser, SYNTAX_RECORD, parser_take(parser));
        statement->parts[2] = parse_name(parser);
        parser_expect(parser, TOKEN_ASSIGN, "Write `record name = value`.");
        break;
    case TOKEN_IF:
        parser_fail(parser, parser->token.at, "there is no `if` statement\nWrite `u = a if condition else u`.");
        return &parser->stand_in;
    case TOKEN_INDENT:
        parser_fail(parser, parser->token.at, "this line is indented too far\nLine it up with the line above.");
        return &parser->stand_in;
    default: return parse_assignment(parser);
    }
    statement->parts[0] = parse_expression(parser);
    statement->parts[1] = parse_every(parser);
    return statement;
}

// for_header block | "repeat" expression block | simple_statement (";" simple_statement)* [";"] NEWLINE
static void parse_line(struct parser *parser, struct syntax *block) {
    if (parser->token.kind == TOKEN_FOR) {
        struct syntax *loop = parse_for_header(parser);
        loop->parts[2] = parse_block(parser);
        syntax_add(parser, block, loop);
    } else if (parser->token.kind == TOKEN_REPEAT) {
        struct syntax *loop = syntax_new(parser, SYNTAX_REPEAT, parser_take(parser));
        loop->parts[0] = parse_expression(parser);
        loop->parts[1] = parse_block(parser);
        syntax_add(parser, block, loop);
    } else {
        do syntax_add(parser, block, parse_simple_statement(parser));
        while (parser_accept(parser, TOKEN_SEMICOLON) && parser->token.kind != TOKEN_NEWLINE);
        expect_line_end(parser);
    }
}

// ":" (line | NEWLINE INDENT line+ DEDENT)
static struct syntax *parse_block(struct parser *parser) {
    struct syntax *block =
        syntax_new(parser, SYNTAX_BLOCK, parser_expect(parser, TOKEN_COLON, "A block starts with `:`."));
    parser_enter(parser);
    if (parser_accept(parser, TOKEN_NEWLINE)) {
        parser_expect(parser, TOKEN_INDENT, "Indent the block's statements.");
        do parse_line(parser, block);
        while (!parser->status && !parser_accept(parser, TOKEN_DEDENT));
    } else {
        parse_line(parser, block);
    }
    parser->nesting--;
    return block;
}

// name ["[" expression "]"] ("," ...)* ":" name "[" name [":" expression] ("," ...)* "]" [expression]
static struct syntax *parse_arrays(struct parser *parser, enum syntax_kind kind) {
    static const char remedy[] = "Write `field u: f32[y, x]`, with a boundary rule after it if one is needed.";
    struct syntax *arrays = syntax_new(parser, kind, parser_take(parser));
    do {
        struct syntax *name = parse_name(parser);
        if (parser_accept(parser, TOKEN_OPEN_BRACKET)) {
            name->parts[0] = parse_expression(parser);
            parser_expect(parser, TOKEN_CLOSE_BRACKET, "A list of fields has one length, as in `f[9]`.");
        }
        syntax_add(parser, arrays, name);
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_COLON, remedy);
    struct syntax *type = syntax_new(parser, SYNTAX_SUBSCRIPT, parser_expect(parser, TOKEN_NAME, remedy));
    parser_expect(parser, TOKEN_OPEN_BRACKET, remedy);
    do {
        struct token name =
            parser_expect(parser, TOKEN_NAME, "Name the axes, as in `[y, x]`; the caller gives their sizes.");
        struct syntax *axis = syntax_new(parser, SYNTAX_AXIS, name);
        if (parser_accept(parser, TOKEN_COLON)) axis->parts[0] = parse_expression(parser);
        syntax_add(parser, type, axis);
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_expect(parser, TOKEN_CLOSE_BRACKET, remedy);
    arrays->parts[0] = type;
    if (parser->token.kind != TOKEN_NEWLINE) arrays->parts[1] = parse_expression(parser);
    return arrays;
}

// name "=" expression ("," name "=" expression)*
static struct syntax *parse_numbers(struct parser *parser, enum syntax_kind kind) {
    struct syntax *numbers = syntax_new(parser, kind, parser_take(parser));
    do {
        struct syntax *name = parse_name(parser);
        parser_expect(parser, TOKEN_ASSIGN, "Give each name a first value, as in `param dt = 0.1, n = 50`.");
        name->parts[0] = parse_expression(parser);
        syntax_add(parser, numbers, name);
    } while (parser_accept(parser, TOKEN_COMMA));
    return numbers;
}

// "assert" expression ["," string]
static struct syntax *parse_assert(struct parser *parser) {
    struct syntax *assertion = syntax_new(parser, SYNTAX_ASSERT, parser_take(parser));
    assertion->parts[0] = parse_expression(parser);
    if (parser_accept(parser, TOKEN_COMMA))
        assertion->parts[1] =
            syntax_new(parser, SYNTAX_LITERAL, parser_expect(parser, TOKEN_STRING, "Put the reason in quotes."));
    return assertion;
}

// "def" name "(" [name ("," name)*] ")" ("=" expressions NEWLINE | block)
static struct syntax *parse_def(struct parser *parser) {
    static const char remedy[] = "Write `def lap(a) = ...`.";
    struct syntax *def = syntax_new(parser, SYNTAX_DEF, parser_take(parser));
    def->parts[0] = parse_name(parser);
    parser_expect(parser, TOKEN_OPEN_PAREN, remedy);
    while (parser->token.kind == TOKEN_NAME) {
        syntax_add(parser, def, parse_name(parser));
        if (!parser_accept(parser, TOKEN_COMMA)) break;
    }
    parser_expect(parser, TOKEN_CLOSE_PAREN, remedy);
    if (parser->token.kind == TOKEN_COLON) {
        def->parts[1] = parse_block(parser);
        return def;
    }
    struct syntax *result = syntax_new(parser, SYNTAX_RETURN, parser_expect(parser, TOKEN_ASSIGN, remedy));
    struct syntax *body = syntax_new(parser, SYNTAX_BLOCK, result->token);
    result->parts[0] = parse_expressions(parser);
    syntax_add(parser, body, result);
    def->parts[1] = body;
    expect_line_end(parser);
    return def;
}

// def | ("init" | "step") block | (arrays | numbers | let | assert) NEWLINE
static struct syntax *parse_declaration(struct parser *parser) {
    if (parser->token.kind == TOKEN_DEF) return parse_def(parser);
    struct syntax *declaration = &parser->stand_in;
    if (at_word(parser, "init") || at_word(parser, "step")) {
        enum syntax_kind kind = at_word(parser, "init") ? SYNTAX_INIT : SYNTAX_STEP;
        declaration = syntax_new(parser, kind, parser_take(parser));
        declaration->parts[0] = parse_block(parser);
        return declaration;
    }
    if (at_word(parser, "field") || at_word(parser, "table"))
        declaration = parse_arrays(parser, at_word(parser, "field") ? SYNTAX_FIELD : SYNTAX_TABLE);
    else if (at_word(parser, "param") || at_word(parser, "scalar"))
        declaration = parse_numbers(parser, at_word(parser, "param") ? SYNTAX_PARAM : SYNTAX_SCALAR);
    else if (at_word(parser, "assert"))
        declaration = parse_assert(parser);
    else if (parser->token.kind == TOKEN_LET)
        declaration = parse_let(parser);
    else
        parser_fail_expecting(parser, "a declaration",
                              "An unindented line starts with `field`, `table`, `param`, `scalar`, `let`, `def`, "
                              "`assert`, `init:` or `step:`. Statements go under `step:`.");
    expect_line_end(parser);
    return declaration;
}

// (expressions | assignment) NEWLINE
static void parse_short_form(struct parser *parser, struct syntax *root) {
    const struct syntax *first = parse_expressions(parser);
    syntax_add(parser, root, at_assignment(parser) ? finish_assignment(parser, first) : first);
    expect_line_end(parser);
}

static void parse_program(struct parser *parser, struct syntax *root) {
    while (parser->token.kind != TOKEN_END) syntax_add(parser, root, parse_declaration(parser));
}

static gstep_status parse_text(struct arena *arena, const char *text, const char *file_name,
                               void (*parse)(struct parser *, struct syntax *), struct syntax_tree *tree) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (strnlen(text, MOST_SOURCE_BYTES + 1) > MOST_SOURCE_BYTES)
        return FAIL(GSTEP_ERROR_SOURCE, "%s: a program is limited to %d bytes; keep data in tables", file_name,
                    MOST_SOURCE_BYTES);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0) text += strlen(byte_order_mark);
    tree->source = (struct source){arena_format(arena, "%s", file_name), arena_format(arena, "%s", text)};

    struct parser parser = {
        .lexer = {.arena = arena, .source = &tree->source, .names = &tree->names, .next = tree->source.text}};
    struct syntax *root = syntax_new(&parser, SYNTAX_BLOCK, parser_take(&parser));
    parse(&parser, root);
    if (parser.token.kind != TOKEN_END)
        parser_fail(&parser, parser.token.at, "a short form is one line\nChain several operators, or write a program.");
    tree->root = root == &parser.stand_in ? nullptr : root;
    return parser.status ? parser.status : arena_status(arena);
}

gstep_status syntax_parse(struct arena *arena, const char *text, const char *file_name, struct syntax_tree *tree) {
    return parse_text(arena, text, file_name, parse_program, tree);
}

gstep_status syntax_parse_line(struct arena *arena, const char *text, const char *file_name, struct syntax_tree *tree) {
    return parse_text(arena, text + strspn(text, " \t"), file_name, parse_short_form, tree);
}
