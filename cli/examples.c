// `gridstep examples`
#include "bundle.h"
#include "files/draft.h"

#include <string.h>

bool bundled_program_name(const struct bundled_file *file, char name[64]) {
    return strstr(file->path, ".gstep") && sscanf(file->path, "examples/%63[^.]", name) == 1;
}

// A program's first line is a comment, whose first sentence says what it is.
static void list_programs(void) {
    char name[64];
    for (const struct bundled_file *file = bundled_files; file->path; file++) {
        if (!bundled_program_name(file, name)) continue;
        const char *title = file->bytes + strspn(file->bytes, "# ");
        printf("%-16s %.*s\n", name, (int)strcspn(title, ".\n"), title);
    }
    puts("\n`gridstep examples NAME` copies one into ./examples/, with its data.");
}

static exit_status check_unchanged(const struct bundled_file *file, FILE *existing) {
    size_t same = 0;
    int byte;
    while ((byte = getc(existing)) != EOF && same < file->size && byte == (unsigned char)file->bytes[same]) same++;
    bool is_same = same == file->size && byte == EOF;
    fclose(existing);
    return is_same ? EXIT_OK : REFUSE("%s exists and differs from the example; move it away first", file->path);
}

static exit_status copy_file(const struct bundled_file *file) {
    FILE *existing = fopen(file->path, "rb");
    if (existing) return check_unchanged(file, existing);
    struct draft draft = {};
    exit_status status = draft_plan(&draft, file->path);
    if (!status) status = draft_open(&draft);
    if (!status) status = draft_put(&draft, file->bytes, file->size);
    if (!status) status = draft_commit(&draft);
    if (!status) printf("wrote %s\n", file->path);
    draft_discard(&draft);
    return status;
}

// The paths are those of the command in the program's header, so that it runs as it stands.
static exit_status copy_program(const struct bundled_file *program) {
    for (const struct bundled_file *file = bundled_files; file->path; file++)
        if (file == program || strstr(program->bytes, file->path)) TRY(copy_file(file));
    const char *command = strstr(program->bytes, "gridstep run ");
    if (command) printf("try: %.*s\n", (int)strcspn(command, "\n"), command);
    return EXIT_OK;
}

static exit_status copy_named(const char *wanted) {
    struct guess guess = {.typed = wanted};
    bool is_all = !strcmp(wanted, "all");
    char name[64];
    for (const struct bundled_file *file = bundled_files; file->path; file++) {
        if (!bundled_program_name(file, name)) continue;
        if (!strcmp(name, wanted) || !strcmp(strchr(file->path, '/') + 1, wanted)) return copy_program(file);
        if (is_all) TRY(copy_program(file));
        guess_offer(&guess, name);
    }
    return is_all ? EXIT_OK : REFUSE("there is no example `%s`; %s", wanted, guess_advice(&guess, "choose from"));
}

exit_status examples_command(const struct options *options) {
    if (!options->inputs.count) list_programs();
    for (int i = 0; i < options->inputs.count; i++) TRY(copy_named(options->inputs.at[i]));
    return EXIT_OK;
}
