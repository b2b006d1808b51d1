// What a portable source defines at its top level, and which of that needs the grid.
#pragma once
#include "user/tokens.h"

enum definition_kind { DEFINES_FUNCTION, DEFINES_MACRO, DEFINES_TYPE };
constexpr int USES_GRID = 1;
constexpr int USES_SYNC = 2;
constexpr int USES_REDUCTION = 4;

// A prototype is a function too, with no body.
struct definition {
    enum definition_kind kind;
    const struct c_token *name;
    const struct c_token *first, *end; // A whole function, a macro's replacement, or the type that is named.
    const struct c_token *body;        // A function's opening brace.
    bool is_kernel;
    int uses;                   // Directly or through others, by any definition of its name.
    struct definition *another; // The next with the same hash.
};

struct outline {
    struct user_text text;
    LIST(struct definition) definitions;
    struct definition *by_hash[256];
};

gstep_status outline_read(struct arena *arena, struct outline *outline); // Its text has its tokens.
// Goes through the definitions of a name, starting with `after` as null.
struct definition *next_definition(const struct outline *outline, const struct c_token *name,
                                   const struct definition *after);
int uses_of(const struct outline *outline, const struct c_token *name); // Built-ins included.

/* signature.c */

gstep_status read_signature(struct arena *arena, const struct outline *outline, const struct definition *kernel,
                            gstep_parameter *parameters, int *count);
