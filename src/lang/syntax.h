// The syntax tree. Beside each kind: what it keeps in `parts`, and in `items` after a semicolon.
#pragma once
#include "lang/lexer.h"

enum syntax_kind {
    SYNTAX_LITERAL,       // `token` is the number, True or False.
    SYNTAX_NAME,          // In a declaration, parts[0] may be a list's length or a first value.
    SYNTAX_UNARY,         // operand
    SYNTAX_CHAIN,         // first operand; links. Folded from the left, so that a long sum is not a deep tree.
    SYNTAX_COMPARISON,    // first operand; links
    SYNTAX_LINK,          // operand; `token` is the operator.
    SYNTAX_CONDITIONAL,   // value, condition, other value
    SYNTAX_CALL,          // what is called; arguments
    SYNTAX_SUBSCRIPT,     // array or list; indices and slices
    SYNTAX_SLICE,         // start, stop, stride, each of which may be null
    SYNTAX_LIST,          // ; elements
    SYNTAX_COMPREHENSION, // element; clauses: a SYNTAX_FOR with no body, or a condition

    SYNTAX_BLOCK,  // ; statements or declarations
    SYNTAX_ASSIGN, // targets, value; `token` is the operator.
    SYNTAX_LET,    // names, value. Several names or targets are a SYNTAX_LIST.
    SYNTAX_FOR,    // names, list, body
    SYNTAX_REPEAT, // count, body
    SYNTAX_UNTIL,  // condition, every
    SYNTAX_RECORD, // value, every, name
    SYNTAX_RETURN, // value

    SYNTAX_FIELD,  // a SYNTAX_SUBSCRIPT of the type by axes, rule; names
    SYNTAX_TABLE,  // likewise
    SYNTAX_AXIS,   // rule; `token` is the name. A rule is an expression, or a SYNTAX_LIST of two.
    SYNTAX_PARAM,  // ; names
    SYNTAX_SCALAR, // ; names
    SYNTAX_DEF,    // name, body; arguments
    SYNTAX_ASSERT, // condition, message
    SYNTAX_INIT,   // body
    SYNTAX_STEP    // body
};

struct syntax {
    enum syntax_kind kind;
    bool parenthesised;
    struct token token; // Where errors point.
    const struct syntax *parts[3];
    LIST(const struct syntax *) items;
};

struct syntax_tree {
    struct source source;
    struct names names;
    const struct syntax *root;
};

// The tree lives in the arena, with its own copy of the text.
gstep_status syntax_parse(struct arena *arena, const char *text, const char *file_name, struct syntax_tree *tree);
// Likewise for one expression or assignment, which is the root's only item.
gstep_status syntax_parse_line(struct arena *arena, const char *text, const char *file_name, struct syntax_tree *tree);
