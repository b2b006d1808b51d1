// What each -o means: DIR/, FILE, or CHOICE,...=FILE. Words that name one file add up.
#include "run/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

exit_status fill_in_step(const char *pattern, int64_t step, char path[PATH_MAX]) {
    *path = '\0';
    const char *rest = pattern;
    for (const char *place; (place = strstr(rest, STEP_PLACEHOLDER)); rest = place + strlen(STEP_PLACEHOLDER))
        append(path, PATH_MAX, "%.*s" STEP_FORMAT, (int)(place - rest), rest, (long long)step);
    append(path, PATH_MAX, "%s", rest);
    return strlen(path) < PATH_MAX - 1 ? EXIT_OK : REFUSE("the path %.60s... is too long", pattern);
}

// Finds the output for a file, or adds one.
static exit_status obtain(struct outputs *outputs, const char *pattern, const struct format *format,
                          struct output **out) {
    struct output *grown = reallocarray(outputs->at, (size_t)outputs->count + 1, sizeof *grown);
    if (!grown) return OUT_OF_MEMORY();
    outputs->at = grown;
    struct output *output = memset(&grown[outputs->count], 0, sizeof *output);
    if (strstr(pattern, STEP_PLACEHOLDER)) snprintf(output->pattern, sizeof output->pattern, "%s", pattern);
    if (*output->pattern && format->add)
        return REFUSE("%s holds all its snapshots; leave out " STEP_PLACEHOLDER, pattern);
    char path[PATH_MAX];
    TRY(fill_in_step(pattern, 0, path));
    TRY(target_plan(&output->target, format, path, outputs->style));
    for (*out = grown; *out < output; ++*out)
        if (!output->target.draft.is_direct && !strcmp((*out)->target.draft.path, output->target.draft.path))
            return EXIT_OK;
    outputs->count++;
    return EXIT_OK;
}

static bool is_same_choice(const struct choice *a, const struct choice *b) {
    return a->symbol == b->symbol && !a->selection.count && !b->selection.count && !a->part && !b->part;
}

static exit_status add_choice(struct output *output, const struct choice *choice) {
    const char *label = *output->pattern ? output->pattern : output->target.draft.label;
    for (int i = 0; i < output->count; i++)
        if (is_same_choice(&output->choices[i], choice)) return EXIT_OK;
    if (output->count && !output->target.format->holds_several)
        return REFUSE("two results would go to %s; give each its own file", label);
    if (choice->symbol->kind == GSTEP_RECORD && takes_snapshots(output))
        return REFUSE("%s takes snapshots, but the record `%s` holds the whole run; give it a file of its own", label,
                      choice->symbol->name);
    struct choice *grown = reallocarray(output->choices, (size_t)output->count + 1, sizeof *grown);
    if (!grown) return OUT_OF_MEMORY();
    output->choices = grown;
    grown[output->count++] = *choice;
    return EXIT_OK;
}

static int kinds_for(const char *path, int kinds) {
    return strstr(path, STEP_PLACEHOLDER) ? kinds & ~(1 << GSTEP_RECORD) : kinds;
}

static exit_status add_directory(struct outputs *outputs, const char *directory) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(outputs->program, i)); i++) {
        if (!is_among(symbol, kinds_for(directory, RESULT_KINDS))) continue;
        char path[PATH_MAX] = "";
        append(path, sizeof path, "%s%s%s.npy", directory, has_ending(directory, "/") ? "" : "/", symbol->name);
        struct output *output;
        TRY(obtain(outputs, path, &npy_format, &output));
        TRY(add_choice(output, &(struct choice){symbol}));
    }
    return EXIT_OK;
}

static exit_status add_unnamed(struct outputs *outputs, const char *word) {
    char path[PATH_MAX];
    const char *part, *slash = strrchr(word, '/');
    const struct format *format;
    TRY(parse_destination(word, path, &part, &format));
    if (!part && !strchr(slash ? slash : word, '.'))
        return REFUSE("-o takes DIR/, FILE.ENDING or NAME=FILE, and `%s` is none of these", word);
    int kinds = part ? 0 : kinds_for(path, format->usual_kinds);
    if (!count_symbols(outputs->program, kinds)) {
        kinds = 1 << GSTEP_FIELD;
        if (count_symbols(outputs->program, kinds) > 1)
            return strchr(word, '=')
                       ? REFUSE("cannot read -o %s; outputs are names, so assign an expression to a field first", word)
                       : REFUSE("say what goes into %s, as in -o NAME=%s", path, word);
    }
    struct output *output;
    TRY(obtain(outputs, path, format, &output));
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(outputs->program, i)); i++)
        if (is_among(symbol, kinds)) TRY(add_choice(output, &(struct choice){symbol, .part = part}));
    return EXIT_OK;
}

exit_status parse_choice(const gstep_program *program, const char **text, int kinds, const char *what,
                         struct choice *choice) {
    const char *word = *text + strspn(*text, " ");
    size_t length = strcspn(word, "[,= ");
    char *name = strndup(word, length);
    exit_status status = name ? need_symbol(program, name, kinds, what, &choice->symbol) : OUT_OF_MEMORY();
    free(name);
    TRY(status);
    *text = word + length;
    if (**text == '[' && !parse_selection(text, &choice->selection))
        return REFUSE("cannot read the indices in `%s`; write them as in u[8, :, ::2]", word);
    return EXIT_OK;
}

static exit_status add_named(struct outputs *outputs, const char *word, const char *equals) {
    char path[PATH_MAX];
    const char *part;
    const struct format *format;
    TRY(parse_destination(equals + 1, path, &part, &format));
    struct output *output;
    TRY(obtain(outputs, path, format, &output));
    for (const char *next = word; next <= equals; next++) {
        struct choice choice = {.part = part};
        TRY(parse_choice(outputs->program, &next, RESULT_KINDS, "field, scalar or record", &choice));
        if (*next != ',' && next != equals)
            return REFUSE("cannot read -o %s; write NAME=FILE, or NAME,NAME=FILE", word);
        TRY(add_choice(output, &choice));
    }
    return EXIT_OK;
}

static exit_status add_word(struct outputs *outputs, const char *word) {
    size_t length = strcspn(word, "=/");
    if (word[length] == '=') return add_named(outputs, word, word + length);
    struct stat about;
    if (has_ending(word, "/") || (!stat(word, &about) && S_ISDIR(about.st_mode))) return add_directory(outputs, word);
    return add_unnamed(outputs, word);
}

exit_status outputs_plan(const gstep_program *program, const struct options *options, struct outputs *outputs) {
    *outputs = (struct outputs){program, &options->style};
    for (int i = 0; i < options->outputs.count; i++) TRY(add_word(outputs, options->outputs.at[i]));
    return EXIT_OK;
}
