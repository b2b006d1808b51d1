#include "outputs.h"

#include "inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#ifdef HAVE_MINIZIP
#include <minizip/zip.h>
#endif

enum { CHUNK_BYTES = 1 << 21 };

static bool is_result(const gstep_symbol *symbol) {
    return symbol->kind != GSTEP_TABLE && symbol->kind != GSTEP_PARAMETER;
}

static bool has_ending(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) && !strcasecmp(path + strlen(path) - strlen(ending), ending);
}

/* Planning */

static exit_status add(struct outputs *outputs, const gstep_symbol *symbol, const char *path) {
    struct output *grown = realloc(outputs->at, sizeof *grown * ((size_t)outputs->count + 1));
    if (!grown) return FAIL("out of memory");
    outputs->at = grown;
    struct output *output = memset(&grown[outputs->count], 0, sizeof *output);
    output->symbol = symbol;
    TRY(draft_plan(&output->draft, path));
    for (const struct output *other = grown; other < output; other++)
        if (other->symbol != symbol && !output->draft.is_direct && !strcmp(other->draft.path, output->draft.path))
            return REFUSE("two results would go to %s; give each its own file", path);
    outputs->count++;
    return EXIT_OK;
}

static exit_status add_directory(struct outputs *outputs, const char *directory) {
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(outputs->program, i)); i++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s.npy", directory, has_ending(directory, "/") ? "" : "/", symbol->name) >=
            (int)sizeof path)
            return REFUSE("the path %s is too long", directory);
        if (is_result(symbol)) TRY(add(outputs, symbol, path));
    }
    return EXIT_OK;
}

static exit_status check_npy_name(const char *word, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!*path || has_ending(path, "/") || (strchr(slash ? slash : path, '.') && !has_ending(path, ".npy")))
        return REFUSE("-o %s: one result is written as a .npy file, so name it that way", word);
    return EXIT_OK;
}

exit_status output_plan_array(struct draft *draft, const char *path) {
    TRY(check_npy_name(path, path));
    return draft_plan(draft, path);
}

static exit_status add_named(struct outputs *outputs, const char *word, size_t length) {
    const gstep_symbol *symbol = find_symbol(outputs->program, word, length);
    if (!symbol || !is_result(symbol))
        return REFUSE("the program has no field, scalar or record `%.*s`; if %s is a path, write ./%s", (int)length,
                      word, word, word);
    TRY(check_npy_name(word, word + length + 1));
    return add(outputs, symbol, word + length + 1);
}

static exit_status add_word(struct outputs *outputs, const char *word) {
    size_t length = strcspn(word, "=/");
    if (word[length] == '=') return add_named(outputs, word, length);
    struct stat about;
    if (has_ending(word, "/") || (!stat(word, &about) && S_ISDIR(about.st_mode))) return add_directory(outputs, word);
    if (!has_ending(word, ".npz"))
        return REFUSE("-o takes DIR/, FILE.npz or NAME=FILE.npy, and `%s` is none of these", word);
#ifdef HAVE_MINIZIP
    return add(outputs, NULL, word);
#else
    return REFUSE("this gridstep was built without minizip, so it cannot write %s; write a directory, as in -o out/",
                  word);
#endif
}

exit_status outputs_plan(const gstep_program *program, struct words words, struct outputs *outputs) {
    *outputs = (struct outputs){.program = program};
    for (int i = 0; i < words.count; i++) TRY(add_word(outputs, words.at[i]));
    return EXIT_OK;
}

/* Writing */

struct sink {
    bool (*write)(void *file, const void *bytes, size_t count);
    void *file;
    const char *path;
};

static exit_status fail_writing(const char *path) { return FAIL("cannot write %s: %s", path, strerror(errno)); }

static exit_status put(const struct sink *sink, const void *bytes, size_t count) {
    for (size_t done = 0; done < count; done += CHUNK_BYTES)
        if (!sink->write(sink->file, (const char *)bytes + done,
                         count - done < CHUNK_BYTES ? count - done : CHUNK_BYTES))
            return fail_writing(sink->path);
    return EXIT_OK;
}

// `values` is NULL if they follow.
static exit_status put_npy(const struct sink *sink, const gstep_layout *layout, const void *values) {
    char header[MOST_HEADER_BYTES];
    TRY(put(sink, header, npy_format_header(layout, header)));
    return values ? put(sink, values, layout_count(layout) * gstep_type_size(layout->type)) : EXIT_OK;
}

static exit_status put_array(const struct sink *sink, gstep_array *array) {
    static char chunk[CHUNK_BYTES];
    gstep_layout layout = gstep_array_layout(array);
    TRY(put_npy(sink, &layout, NULL));
    size_t size = gstep_type_size(layout.type), count = layout_count(&layout);
    for (size_t first = 0, step = CHUNK_BYTES / size; first < count; first += step) {
        if (step > count - first) step = count - first;
        TRY(check(gstep_array_read(array, first, step, chunk)));
        TRY(put(sink, chunk, step * size));
    }
    return EXIT_OK;
}

static exit_status put_result(const struct sink *sink, gstep_simulation *simulation, const gstep_symbol *symbol) {
    exit_status status;
    if (symbol->kind == GSTEP_FIELD) {
        gstep_array *array;
        TRY(check(gstep_simulation_array(simulation, symbol->name, &array)));
        status = put_array(sink, array);
        gstep_array_release(array);
    } else if (symbol->kind == GSTEP_RECORD) {
        gstep_record record;
        TRY(check(gstep_simulation_record(simulation, symbol->name, &record)));
        status = put_npy(sink, &record.layout, record.values);
        gstep_record_free(&record);
    } else {
        union {
            int64_t integer;
            double real;
        } value;
        TRY(check(symbol->type == GSTEP_I64 ? gstep_simulation_get_integer(simulation, symbol->name, &value.integer)
                                            : gstep_simulation_get(simulation, symbol->name, &value.real)));
        status = put_npy(sink, &(gstep_layout){.type = symbol->type}, &value);
    }
    return status;
}

static bool write_plain(void *file, const void *bytes, size_t count) { return fwrite(bytes, 1, count, file) == count; }

static exit_status open_plain(const char *name, const char *path, struct sink *sink) {
    *sink = (struct sink){write_plain, fopen(name, "wb"), path};
    return sink->file ? EXIT_OK : fail_writing(path);
}

static exit_status close_plain(const struct sink *sink, exit_status status) {
    return fclose(sink->file) && !status ? fail_writing(sink->path) : status;
}

static exit_status write_npy(const struct output *output, const char *name, gstep_simulation *simulation) {
    struct sink sink;
    TRY(open_plain(name, output->draft.path, &sink));
    return close_plain(&sink, put_result(&sink, simulation, output->symbol));
}

exit_status output_write_array(struct draft *draft, gstep_array *array) {
    const char *name = draft_begin(draft);
    if (!name) return EXIT_FAILED_RUN;
    struct sink sink;
    TRY(open_plain(name, draft->path, &sink));
    TRY(close_plain(&sink, put_array(&sink, array)));
    return draft_commit(draft);
}

#ifdef HAVE_MINIZIP
static bool write_zipped(void *file, const void *bytes, size_t count) {
    return !zipWriteInFileInZip(file, bytes, (unsigned)count);
}

static exit_status put_member(const struct sink *sink, gstep_simulation *simulation, const gstep_symbol *symbol) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s.npy", symbol->name);
    zip_fileinfo undated = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    if (zipOpenNewFileInZip64(sink->file, name, &undated, NULL, 0, NULL, 0, NULL, 0, 0, true))
        return fail_writing(sink->path);
    TRY(put_result(sink, simulation, symbol));
    return zipCloseFileInZip(sink->file) ? fail_writing(sink->path) : EXIT_OK;
}

static exit_status write_npz(const gstep_program *program, const struct output *output, const char *name,
                             gstep_simulation *simulation) {
    struct sink sink = {write_zipped, zipOpen64(name, APPEND_STATUS_CREATE), output->draft.path};
    if (!sink.file) return fail_writing(sink.path);
    exit_status status = EXIT_OK;
    const gstep_symbol *symbol;
    for (int i = 0; !status && (symbol = gstep_program_symbol(program, i)); i++)
        if (is_result(symbol)) status = put_member(&sink, simulation, symbol);
    return zipClose(sink.file, NULL) && !status ? fail_writing(sink.path) : status;
}
#endif

exit_status outputs_write(struct outputs *outputs, gstep_simulation *simulation) {
    for (int i = 0; i < outputs->count; i++) {
        struct output *output = &outputs->at[i];
        const char *name = draft_begin(&output->draft);
        if (!name) return EXIT_FAILED_RUN;
        if (output->symbol) TRY(write_npy(output, name, simulation));
#ifdef HAVE_MINIZIP
        if (!output->symbol) TRY(write_npz(outputs->program, output, name, simulation));
#endif
    }
    for (int i = 0; i < outputs->count; i++) TRY(draft_commit(&outputs->at[i].draft));
    return EXIT_OK;
}

void outputs_close(struct outputs *outputs) {
    for (int i = 0; i < outputs->count; i++) draft_discard(&outputs->at[i].draft);
    free(outputs->at);
}
