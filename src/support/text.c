#include "support/text.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

const char *text_string(const struct text *text) { return text->data ? text->data : ""; }

static bool make_room(struct text *text, size_t count) {
    if (text->data && text->length + count < text->capacity) return true;
    size_t capacity = 2 * (text->length + count) + 64;
    char *data = arena_allocate(text->arena, capacity);
    if (!data) return false;
    if (text->data) memcpy(data, text->data, text->length);
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_append(struct text *text, const char *bytes, size_t count) {
    if (!make_room(text, count)) return;
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
}

void text_put(struct text *text, const char *string) { text_append(text, string, strlen(string)); }

PRINTF_LIKE(2, 0) static void append_formatted(struct text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t count = (size_t)vsnprintf(nullptr, 0, format, again);
    va_end(again);
    if (!make_room(text, count)) return;
    vsnprintf(text->data + text->length, count + 1, format, arguments);
    text->length += count;
}

void text_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
}

void text_line(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
    text_put(text, "\n");
}

static void append_indented(struct text *text, const char *content, int indent) {
    for (;;) {
        size_t count = strcspn(content, "\n");
        text_append(text, content, count);
        if (!content[count] || !content[count + 1]) return;
        text_format(text, "\n%*s", indent, "");
        content += count + 1;
    }
}

static const char *hole_content(const struct hole *hole, const char *name, size_t length) {
    while (hole->name && (strlen(hole->name) != length || memcmp(hole->name, name, length) != 0)) hole++;
    assert(hole->name && "the template has a hole that its emitter does not fill");
    return hole->content;
}

void text_fill(struct text *text, const char *pattern, const struct hole *holes) {
    const char *rest = pattern;
    for (const char *sign; (sign = strchr(rest, '$'));) {
        text_append(text, rest, (size_t)(sign - rest));
        const char *line = sign;
        while (line > pattern && line[-1] != '\n') line--;
        bool braced = sign[1] == '{';
        const char *name = sign + 1 + braced;
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_TUS");
        append_indented(text, hole_content(holes, name, length), (int)strspn(line, " "));
        rest = name + length + braced;
    }
    text_put(text, rest);
}
