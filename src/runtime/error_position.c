// Finds the place that a message names. Users' kernels fail in other compilers, so the text is all that there is.
#include "gridstep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads a number that is followed by `ending`, and moves past both. 0 if that is not there.
static int read_number(const char **text, char ending) {
    size_t digits = strspn(*text, "0123456789");
    if (!digits || digits > 9 || (*text)[digits] != ending) return 0;
    int number = (int)strtol(*text, nullptr, 10);
    *text += digits + 1;
    return number;
}

// "file:3:7:" is how gridstep, gcc and clang say it, and "file(3):" how NVRTC does.
static gstep_position position_in(const char *line, const char *end) {
    gstep_position position = {"", 0, 0};
    for (const char *mark = line; mark < end; mark++) {
        const char *rest = mark + 1;
        if (*mark != ':' && *mark != '(') continue;
        int number = read_number(&rest, *mark == ':' ? ':' : ')');
        if (!number || (*mark == '(' && *rest != ':')) continue;
        position.line = number;
        position.column = read_number(&rest, ':');
        snprintf(position.file, sizeof position.file, "%.*s", (int)(mark - line), line);
        break;
    }
    return position;
}

gstep_position gstep_last_error_position(void) {
    static const char label[] = "error: "; // OpenCL compilers put it first.
    const char *message = gstep_last_error();
    for (const char *line = message; *line; line += *line == '\n') {
        const char *end = line + strcspn(line, "\n"), *error = strstr(line, "error");
        // A compiler's log also has warnings, notes and quotations.
        if (line == message || (error && error < end && *line != ' ')) {
            gstep_position position =
                position_in(line + (strncmp(line, label, strlen(label)) ? 0 : strlen(label)), end);
            if (position.line) return position;
        }
        line = end;
    }
    return (gstep_position){"", 0, 0};
}
