// `gridstep --complete WORD...`, which the scripts in completions/ call. They add the names of files.
#include "bundle.h"
#include "grammar.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void offer(const char *typed, const char *before, const char *name, const char *after) {
    char word[256];
    snprintf(word, sizeof word, "%s%s%s", before, name, after);
    if (!strncmp(word, typed, strlen(typed))) puts(word);
}

static void offer_choices(const char *typed, const char *choices) {
    char copy[128], *rest = copy;
    snprintf(copy, sizeof copy, "%s", choices);
    while (rest) offer(typed, "", strsep(&rest, "|"), "");
}

// The names in the program, if one of the words is its file.
static void offer_symbols(const char *typed, int count, char **words, int kinds, const char *after) {
    struct stat about;
    while (count && !(strcasestr(*words, ".gstep") && !stat(*words, &about) && S_ISREG(about.st_mode)))
        count--, words++;
    if (!count) return;
    char *text;
    gstep_program *program;
    const gstep_symbol *symbol;
    if (!load_program(*words, &text, &program))
        for (int i = 0; (symbol = gstep_program_symbol(program, i)); i++)
            if (is_among(symbol, kinds)) offer(typed, "", symbol->name, after);
    gstep_program_release(program);
    free(text);
}

static int option_before_value(const char *word) {
    if (!strcmp(word, "-o")) return OPTION_OUTPUT;
    for (int id = 0; id < OPTION_COUNT; id++)
        if (option_forms[id].value && !strncmp(word, "--", 2) && !strcmp(word + 2, option_forms[id].name)) return id;
    return -1;
}

static void complete_argument(const struct command *command, int count, char **words) {
    const char *typed = words[count - 1];
    int option = option_before_value(words[count - 2]);
    char name[64];
    if (strchr(typed, '=')) return; // A file follows.
    if (option == OPTION_OUTPUT) {
        offer_symbols(typed, count - 1, words, RESULT_KINDS, "=");
    } else if (option == OPTION_WATCH) {
        offer_symbols(typed, count - 1, words, 1 << GSTEP_FIELD, "");
    } else if (option >= 0) {
        if (strchr(option_forms[option].value, '|')) offer_choices(typed, option_forms[option].value);
    } else if (*typed == '-') {
        for (int id = 0; id < OPTION_COUNT; id++)
            if (option_forms[id].commands & command->bit) offer(typed, "--", option_forms[id].name, "");
    } else if (command->bit == COMMAND_RUN) {
        offer_symbols(typed, count - 1, words, INPUT_KINDS, "=");
    } else if (command->bit == COMMAND_EXAMPLES) {
        for (const struct bundled_file *file = bundled_files; file->path; file++)
            if (bundled_program_name(file, name)) offer(typed, "", name, "");
    }
}

void print_completions(int count, char **words) {
    if (count == 1)
        for (const struct command *command = commands; command->name; command++) offer(*words, "", command->name, "");
    if (count > 1 && find_command(*words)) complete_argument(find_command(*words), count, words);
}
