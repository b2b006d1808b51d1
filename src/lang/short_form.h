// One-line programs, and chains of them.
#pragma once
#include "lang/module.h"
#include "lang/syntax.h"

constexpr int MOST_LINK_DEPTH = 1000;
constexpr int MOST_LINK_PARAMETERS = 10000;

struct free_name {
    const char *text;
    bool is_read, is_called; // Cell by cell; by position.
    int parameter;           // Which of the link's own gives its value; -1 if none.
    gstep_type type;         // Of that one.
};

struct short_form {
    struct syntax_tree line, boundary; // The boundary's root is null if there is none.
    LIST(struct free_name) names;      // The input is first.
    bool looks_around;                 // It has a shift, a region or a position in its input, so its axes matter.
    bool is_periodic;
};

// The parameters' values are not kept.
gstep_status short_form_parse(struct arena *arena, const char *text, const char *boundary,
                              const gstep_argument *parameters, int count, struct short_form *form);

enum joint { JOINT_LINK, JOINT_THEN, JOINT_ADD, JOINT_MULTIPLY };

struct composition {
    enum joint joint;
    const struct short_form *link;
    const struct composition *parts[2];
    int depth, parameter_count;      // The parameters are those of the links, from left to right.
    bool looks_around, all_periodic; // The second is about the links that look around.
};

// An array or a number that a call gives.
struct operand {
    const char *name; // Null for the input and the output.
    gstep_type type;
    int rank;    // -1 for a number.
    int same_as; // The first operand that is the same array.
};

enum { OPERAND_INPUT, OPERAND_OUTPUT, FIRST_NAMED_OPERAND };

struct composition_request {
    const struct composition *composition;
    const struct operand *operands; // The output's type is GSTEP_REAL if it is to be the result's own.
    int operand_count;
    gstep_type real;
    bool strict;
};

// In the module, each variable's symbol is the number of its operand, and the output is a scalar if it is to be the
// result's own and that is a number. The parameters are the composition's, then one for each operand. The grid has the
// input's axes if the composition looks around, and else one.
gstep_status composition_lower(const struct composition_request *request, struct module **out);
