// The program's file, and its names.
#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_PROGRAM_BYTES = 1 << 20;

static exit_status parse_file(FILE *file, const char *path, char *text, gstep_program **program) {
    size_t length = fread(text, 1, MOST_PROGRAM_BYTES + 1, file);
    if (ferror(file)) return REFUSE("cannot read %s: %s", path, strerror(errno));
    text[length] = '\0';
    if (strlen(text) < length) return REFUSE("%s is not UTF-8 text; name a program first, and save it as UTF-8", path);
    return check(gstep_program_parse(text, path, program));
}

exit_status load_program(const char *path, char **text, gstep_program **program) {
    *text = nullptr, *program = nullptr;
    FILE *file = fopen(path, "rb");
    if (!file) return REFUSE("cannot read %s: %s", path, strerror(errno));
    *text = malloc(MOST_PROGRAM_BYTES + 2);
    exit_status status = *text ? parse_file(file, path, *text, program) : OUT_OF_MEMORY();
    fclose(file);
    return status;
}

const gstep_symbol *find_symbol(const gstep_program *program, const char *name) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(program, i)) && strcmp(symbol->name, name) != 0;) i++;
    return symbol;
}

exit_status need_symbol(const gstep_program *program, const char *name, int kinds, const char *what,
                        const gstep_symbol **symbol) {
    if ((*symbol = find_symbol(program, name)) && is_among(*symbol, kinds)) return EXIT_OK;
    struct guess guess = {.typed = name};
    const gstep_symbol *other;
    for (int i = 0; (other = gstep_program_symbol(program, i)); i++)
        if (is_among(other, kinds)) guess_offer(&guess, other->name);
    return REFUSE("the program has no %s `%s`; %s", what, name, guess_advice(&guess, "it has"));
}

int count_symbols(const gstep_program *program, int kinds) {
    int count = 0;
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(program, i)); i++) count += is_among(symbol, kinds);
    return count;
}
