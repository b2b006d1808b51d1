// Errors, and text for other programs to read.
#include "cli.h"

#include <stdarg.h>

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("gridstep: ", stderr);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misreported for a file that two targets build.
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

exit_status check(gstep_status status) {
    if (!status) return EXIT_OK;
    // Editors look for "file:line:column" at the start of a line.
    if (status == GSTEP_ERROR_SOURCE || status == GSTEP_ERROR_NONFINITE)
        fprintf(stderr, "%s\n", gstep_last_error());
    else
        complain("%s", gstep_last_error());
    return status == GSTEP_ERROR_SOURCE || status == GSTEP_ERROR_ARGUMENT ? EXIT_BAD_INPUT : EXIT_FAILED_RUN;
}

void print_json_string(const char *text) {
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

void print_json_report(const gstep_device *device, const gstep_report *report) {
    printf("{\"steps\": %lld, \"stopped\": %s, \"device\": \"%s\", \"schedule\": \"%s\", \"depth\": %d, "
           "\"compile_seconds\": %.6g, \"run_seconds\": %.6g}\n",
           (long long)report->steps, report->stopped ? "true" : "false", gstep_device_id(device), report->schedule,
           report->depth, report->compile_seconds, report->run_seconds);
}
