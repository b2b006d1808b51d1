// This library's messages go where the core keeps its own.
#include "mpi/group.h"

#include <stdarg.h>
#include <stdio.h>

void set_last_error(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    gstep_fail(GSTEP_OK, message);
}
