// What the command's parts share. It uses the library only through its public header.
#pragma once
#include "gridstep.h"

#include <stdio.h>

typedef enum { EXIT_OK, EXIT_FAILED_RUN, EXIT_BAD_INPUT } exit_status;

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        exit_status tried = (call);                                                                                    \
        if (tried) return tried;                                                                                       \
    } while (0)

/* messages.c */

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REFUSE(...) (complain(__VA_ARGS__), EXIT_BAD_INPUT)
#define FAIL(...) (complain(__VA_ARGS__), EXIT_FAILED_RUN)
exit_status check(gstep_status status); // Reports the library's error, if there is one.
void print_json_string(const char *text);
void print_json_report(const gstep_device *device, const gstep_report *report);

/* options.c */

struct words {
    char **at;
    int count;
};

struct options {
    const char *subject; // The program's path, or the first expression.
    const char *device, *boundary;
    struct words inputs, outputs, links, devices; // `device` is the last of `devices`.
    int64_t requests, seconds;
    int64_t steps; // -1 if it is not given.
    gstep_options run;
    bool json, source, help;
};

enum command { COMMAND_RUN = 1, COMMAND_EXPLAIN = 2, COMMAND_DEVICES = 4, COMMAND_APPLY = 8, COMMAND_SOAK = 16 };

// `arguments[0]` is the command's name. The caller calls options_free() even if this fails.
exit_status parse_options(enum command command, int count, char **arguments, struct options *options);
void options_free(struct options *options);
exit_status load_program(const char *path, gstep_program **program);
const gstep_symbol *find_symbol(const gstep_program *program, const char *name, size_t length); // NULL if none.

/* The commands */

enum { MOST_DEVICES = 64 };

exit_status run_command(const struct options *options);
exit_status apply_command(const struct options *options);
exit_status explain_command(const struct options *options);
exit_status soak_command(const struct options *options);
exit_status devices_command(const struct options *options);
