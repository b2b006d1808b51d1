// Errors, and text for other programs to read.
#include "cluster.h"

#include <stdarg.h>
#include <string.h>

atomic_int complaint_count;
static bool has_status_line; // Guarded by the stream's lock, since snapshots are written on another thread.

void show_status_line(const char *text) {
    flockfile(stderr);
    if (*text || has_status_line) fprintf(stderr, "\r%s\033[K", text);
    has_status_line = *text;
    funlockfile(stderr);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    show_status_line("");
    complaint_count++;
    fputs("gridstep: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

void append(char *text, size_t capacity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = strlen(text);
    vsnprintf(text + length, capacity - length, format, arguments);
    va_end(arguments);
}

exit_status check(gstep_status status) {
    if (!status) return EXIT_OK;
    show_status_line("");
    // Editors look for "file:line:column" at the start of a line.
    if (status == GSTEP_ERROR_SOURCE || status == GSTEP_ERROR_NONFINITE)
        fprintf(stderr, "%s\n", gstep_last_error());
    else
        complain("%s", gstep_last_error());
    return status == GSTEP_ERROR_SOURCE || status == GSTEP_ERROR_ARGUMENT ? EXIT_BAD_INPUT : EXIT_FAILED_RUN;
}

exit_status flush_output(exit_status status) {
    return (fflush(stdout) || ferror(stdout)) && !status ? FAIL("cannot write to the standard output") : status;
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
           "\"compile_seconds\": %.6g, \"run_seconds\": %.6g",
           (long long)report->steps, report->stopped ? "true" : "false", gstep_device_id(device), report->schedule,
           report->depth, report->compile_seconds, report->run_seconds);
    if (cluster) cluster->print_division(true);
    puts("}");
}
