#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char last_error[2048];

void set_last_error(const char *format, ...) {
    char message[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *gstep_last_error(void) { return last_error; }
