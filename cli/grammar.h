// The commands and options that exist. Parsing, help and completion all read these tables.
#pragma once
#include "cli.h"

enum command_bit {
    COMMAND_RUN = 1,
    COMMAND_APPLY = 2,
    COMMAND_EXPLAIN = 4,
    COMMAND_EXAMPLES = 8,
    COMMAND_DEVICES = 16,
    COMMAND_SOAK = 32,
    COMMAND_ON_RANKS = 64 // With COMMAND_RUN, in gridstep-mpi.
};

struct command {
    const char *name;
    enum command_bit bit;
    exit_status (*perform)(const struct options *options);
    const char *purpose, *arguments, *details;
};

extern const struct command commands[]; // Ends with a null name.
const struct command *find_command(const char *name);

enum option_id {
    OPTION_STEPS,
    OPTION_SHAPE,
    OPTION_THEN,
    OPTION_BOUNDARY,
    OPTION_OUTPUT,
    OPTION_EVERY,
    OPTION_WATCH,
    OPTION_CMAP,
    OPTION_RANGE,
    OPTION_PIXELS,
    OPTION_CHECKPOINT,
    OPTION_CHECKPOINT_EVERY,
    OPTION_RESUME,
    OPTION_DECIMAL,
    OPTION_REAL,
    OPTION_DEVICE,
    OPTION_TARGET,
    OPTION_SCHEDULE,
    OPTION_THREADS,
    OPTION_STRICT,
    OPTION_FLUSH,
    OPTION_SEED,
    OPTION_STOP_AT_NONFINITE,
    OPTION_CUTS,
    OPTION_HALO_STEPS,
    OPTION_OVERLAP,
    OPTION_SOURCE,
    OPTION_REQUESTS,
    OPTION_SECONDS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_COUNT
};

struct option_form {
    const char *name;
    const char *value; // Null if it takes none. Choices are joined with `|`.
    int commands;
    const char *purpose;
};

extern const struct option_form option_forms[OPTION_COUNT];

// Reads the options, and then does the command or prints its help. `arguments[0]` is its name.
exit_status perform_command(const struct command *command, int count, char **arguments);

bool is_call_for_help(const char *word);
void print_overview(FILE *stream);
void print_help(const struct command *command);
// Prints what the last of the words could become, one to a line.
void print_completions(int count, char **words);
