// A program's text, and errors that point into it.
#pragma once
#include "support/error.h"

struct source {
    const char *file_name, *text;
};

// `at` is a byte offset. `message` is the cause, then a newline, then the remedy.
gstep_status source_fail(const struct source *source, int at, const char *message);
int source_line(const struct source *source, int at);
