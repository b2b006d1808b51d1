// `--help`
#include "grammar.h"

#include <string.h>

constexpr int OPTION_COLUMNS = 30;

bool is_call_for_help(const char *word) {
    return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

void print_overview(FILE *stream) {
    fputs("Runs a program's time loop on a GPU or the CPU, many steps per trip to memory.\n"
          "\n"
          "usage: gridstep COMMAND [ARGUMENT]...\n"
          "\n",
          stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-9s %s\n", command->name, command->purpose);
    fputs("\n"
          "examples:\n"
          "  gridstep examples spots\n"
          "  gridstep run examples/spots.gstep --shape 256x256 --steps 20000 -o v=spots.gif\n"
          "  gridstep run heat.gstep u=plate.csv --steps 5000 -o u=plate.png -o heat.pvd\n"
          "  gridstep apply 'sum(x*y)' x=a.npy y=b.npy\n"
          "\n"
          "`gridstep COMMAND --help` lists a command's options, and `gridstep --version` prints the version.\n",
          stream);
}

void print_help(const struct command *command) {
    const char *start = command->bit & COMMAND_ON_RANKS ? "mpirun -n RANKS gridstep-mpi" : "gridstep";
    printf("gridstep %s: %s\n\nusage: %s %s %s%s[options]\n\n", command->name, command->purpose, start, command->name,
           command->arguments, *command->arguments ? " " : "");
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_form *form = &option_forms[id];
        if (!(form->commands & command->bit)) continue;
        int width =
            printf("  %s--%s %s", id == OPTION_OUTPUT ? "-o, " : "", form->name, form->value ? form->value : "");
        if (width > OPTION_COLUMNS) putchar('\n'), width = 0;
        printf("%*s %s\n", OPTION_COLUMNS - width, "", form->purpose);
    }
    printf("\n%s", command->details);
}
