// The `gridstep` command.
#include "cli.h"

#include <signal.h>
#include <string.h>

static const char usage[] =
    "Runs a program's time loop on a GPU or the CPU, many steps per trip to memory.\n"
    "\n"
    "usage: gridstep run PROGRAM.gstep [NAME=FILE.npy | NAME=NUMBER]... --steps N [options]\n"
    "       gridstep apply EXPR [NAME=FILE.npy | NAME=NUMBER]... [--then EXPR]... [--boundary RULE] [options]\n"
    "       gridstep explain PROGRAM.gstep --shape 256x512 --steps N [--target sm_90] [--source] [options]\n"
    "       gridstep devices [--json]\n"
    "       gridstep soak [--device NAME]... [--threads N] [--requests N | --seconds N] [--json]\n"
    "\n"
    "  --steps N            the most steps to run\n"
    "  --shape 256x512      the grid's sizes, if no file gives them\n"
    "  --real f32|f64       the type `real`; by default that of the data, else f32\n"
    "  --device NAME        auto, cpu, cuda[:i], opencl[:i] or reference\n"
    "  --schedule NAME      force plain, tiles, stream, wavefront or pipeline\n"
    "  --threads N          the most CPU threads to use\n"
    "  --strict             never fuse a multiply with an add\n"
    "  --flush              treat subnormals as zero (cpu only)\n"
    "  --seed S             for uniform() and normal()\n"
    "  --stop-at-nonfinite  name the step, statement and cell of the first NaN or infinity\n"
    "  -o DIR/              write every field, scalar and record as DIR/NAME.npy\n"
    "  -o FILE.npz          write them all to one file\n"
    "  -o NAME=FILE.npy     write one of them\n"
    "  -o FILE.npy          write the result of `apply`, which otherwise prints it\n"
    "  --json               print the outcome as JSON\n"
    "\n"
    "example: gridstep run examples/gray_scott.gstep u=u.npy v=v.npy F=0.055 --steps 10000 -o out/\n";

static const struct {
    const char *name;
    enum command command;
    exit_status (*perform)(const struct options *options);
} commands[] = {
    {"run", COMMAND_RUN, run_command},
    {"apply", COMMAND_APPLY, apply_command},
    {"explain", COMMAND_EXPLAIN, explain_command},
    {"soak", COMMAND_SOAK, soak_command},
    {"devices", COMMAND_DEVICES, devices_command},
};

static exit_status print_usage(void) {
    fputs(usage, stdout);
    return EXIT_OK;
}

static exit_status dispatch(int count, char **arguments) {
    if (!count) {
        fputs(usage, stderr);
        return EXIT_BAD_INPUT;
    }
    if (!strcmp(*arguments, "--help") || !strcmp(*arguments, "-h") || !strcmp(*arguments, "help")) return print_usage();
    if (!strcmp(*arguments, "--version")) {
        puts("gridstep " GSTEP_VERSION);
        return EXIT_OK;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(*arguments, commands[i].name) != 0) continue;
        struct options options;
        exit_status status = parse_options(commands[i].command, count, arguments, &options);
        if (!status) status = options.help ? print_usage() : commands[i].perform(&options);
        options_free(&options);
        return status;
    }
    return REFUSE("there is no command `%s`; choose run, apply, explain, devices or soak", *arguments);
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); // A file that may not grow is then an error, which removes its draft.
    exit_status status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) && !status) status = FAIL("cannot write to the standard output");
    return (int)status;
}
