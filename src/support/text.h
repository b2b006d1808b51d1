// Text that grows in an arena, and templates with named holes.
#pragma once
#include "support/arena.h"

struct text {
    struct arena *arena;
    char *data;
    size_t length, capacity;
};

const char *text_string(const struct text *text); // Never null.
void text_append(struct text *text, const char *bytes, size_t count);
void text_put(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_line(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

struct hole {
    const char *name, *content;
};

// Appends `pattern` with each $name or ${name} replaced. Content of several lines keeps the indentation of the hole's
// line. A hole with no name ends the list.
void text_fill(struct text *text, const char *pattern, const struct hole *holes);

#define FILL(text, pattern, ...) text_fill(text, pattern, (const struct hole[]){__VA_ARGS__, {nullptr, nullptr}})
