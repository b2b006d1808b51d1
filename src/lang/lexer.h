// Text to tokens, with Python's indentation.
#pragma once
#include "lang/number.h"
#include "lang/source.h"
#include "support/arena.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_INDENT,
    TOKEN_DEDENT,
    TOKEN_NAME,
    TOKEN_INTEGER,
    TOKEN_FLOAT,
    TOKEN_STRING,

    TOKEN_AND, // The first keyword.
    TOKEN_DEF,
    TOKEN_ELSE,
    TOKEN_FALSE,
    TOKEN_FOR,
    TOKEN_IF,
    TOKEN_IN,
    TOKEN_LET,
    TOKEN_NOT,
    TOKEN_OR,
    TOKEN_RECORD,
    TOKEN_REPEAT,
    TOKEN_RETURN,
    TOKEN_TRUE,
    TOKEN_UNTIL,

    TOKEN_OPEN_PAREN, // The first punctuation.
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_COMMA,
    TOKEN_COLON,
    TOKEN_SEMICOLON,
    TOKEN_ASSIGN,
    TOKEN_PLUS_ASSIGN,
    TOKEN_MINUS_ASSIGN,
    TOKEN_STAR_ASSIGN,
    TOKEN_SLASH_ASSIGN,
    TOKEN_PLUS,
    TOKEN_MINUS,
    TOKEN_STAR,
    TOKEN_SLASH,
    TOKEN_DOUBLE_SLASH,
    TOKEN_PERCENT,
    TOKEN_POWER,
    TOKEN_AMPERSAND,
    TOKEN_BAR,
    TOKEN_CARET,
    TOKEN_TILDE,
    TOKEN_SHIFT_LEFT,
    TOKEN_SHIFT_RIGHT,
    TOKEN_LESS,
    TOKEN_LESS_EQUAL,
    TOKEN_GREATER,
    TOKEN_GREATER_EQUAL,
    TOKEN_EQUAL,
    TOKEN_NOT_EQUAL,
    TOKEN_KINDS
};

const char *token_spelling(enum token_kind kind);

// Equal names are one object.
struct name {
    const char *text;
    int id; // From 0.
};

struct names {
    const struct name **table;
    int count, capacity;
};

const struct name *names_find(const struct names *names, const char *text, size_t length); // Null if it never occurs.

struct token {
    enum token_kind kind;
    int at;
    union {
        const struct name *name;
        const char *string;
        word number; // An integer is at most 2^63, which only a minus sign makes valid.
    };
};

struct lexer {
    struct arena *arena;
    const struct source *source;
    struct names *names;
    const char *next;
    LIST(int) indents;
    LIST(int) open_brackets; // Their places.
    int pending_dedents;
    bool in_line;
};

// After TOKEN_END it keeps giving TOKEN_END.
gstep_status lexer_next(struct lexer *lexer, struct token *token);
