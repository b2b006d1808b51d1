// The `gridstep` command.
#include "grammar.h"

#include <signal.h>
#include <string.h>

static exit_status refuse_command(const char *name) {
    struct guess guess = {.typed = name};
    for (const struct command *command = commands; command->name; command++) guess_offer(&guess, command->name);
    return REFUSE("there is no command `%s`; %s", name, guess_advice(&guess, "choose from"));
}

static exit_status perform(int count, char **arguments) {
    const struct command *command = find_command(*arguments);
    return command ? perform_command(command, count, arguments) : refuse_command(*arguments);
}

static exit_status dispatch(int count, char **arguments) {
    if (!count) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (is_call_for_help(*arguments)) {
        if (count > 1) return perform(2, (char *[]){arguments[1], "--help", nullptr});
        print_overview(stdout);
    } else if (!strcmp(*arguments, "--version")) {
        puts("gridstep " GSTEP_VERSION);
    } else if (!strcmp(*arguments, "--complete")) {
        print_completions(count - 1, arguments + 1);
    } else {
        return perform(count, arguments);
    }
    return EXIT_OK;
}

int main(int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); // A file that may not grow is then an error, which removes its draft.
    exit_status status = flush_output(dispatch(count - 1, arguments + 1));
    die_if_interrupted();
    return (int)status;
}
