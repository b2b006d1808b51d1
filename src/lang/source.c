#include "lang/source.h"

#include <string.h>

constexpr int CONTEXT_BYTES = 100; // Shown on each side of the caret.

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

int source_line(const struct source *source, int at) {
    int line = 1;
    for (const char *c = source->text; c < source->text + at; c++) line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}

gstep_status source_fail(const struct source *source, int at, const char *message) {
    const char *place = source->text + at, *start = place;
    int column = 1;
    while (start > source->text && start[-1] != '\n' && start[-1] != '\r') column += !continues_character(*--start);

    const char *end = place + strcspn(place, "\r\n");
    if (place - start > CONTEXT_BYTES) start = place - CONTEXT_BYTES;
    if (end - place > CONTEXT_BYTES) end = place + CONTEXT_BYTES;
    while (start < place && continues_character(*start)) start++;
    while (end > place && continues_character(*end)) end--;

    char margin[CONTEXT_BYTES + 1], *next = margin;
    for (const char *c = start; c < place; c++)
        if (!continues_character(*c)) *next++ = *c == '\t' ? '\t' : ' ';
    *next = '\0';

    int cause_length = (int)strcspn(message, "\n");
    const char *remedy = message + cause_length + (message[cause_length] != '\0');
    return FAIL(GSTEP_ERROR_SOURCE, "%s:%d:%d: %.*s\n    %.*s\n    %s^\n%s", source->file_name, source_line(source, at),
                column, cause_length, message, (int)(end - start), start, margin, remedy);
}
