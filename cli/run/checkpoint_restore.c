#include "run/checkpoint.h"

#include "inputs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct restorer {
    const char *path;
    struct state *state;
    struct source source; // One member at a time, since there may be more than a process can hold open.
    char label[2 * PATH_MAX];
};

static exit_status open_member(struct restorer *r, const char *name) {
    source_close(&r->source);
    snprintf(r->label, sizeof r->label, "%s:%s", r->path, name);
    return source_open_as(&npz_format, r->label, r->path, name, &(struct wish){name}, &r->source);
}

static exit_status refuse_member(const struct restorer *r) {
    return REFUSE("%s does not have the shape or the value that a checkpoint needs", r->label);
}

static exit_status read_number(struct restorer *r, const char *name, gstep_type type, void *value) {
    TRY(open_member(r, name));
    return r->source.rank ? refuse_member(r) : source_read(&r->source, type, value);
}

// The member that is open, with a zero after it. The caller frees `*values` even if this fails.
static exit_status read_whole(struct restorer *r, gstep_type type, void **values) {
    if (!(*values = calloc(r->source.count + 1, gstep_type_size(type)))) return OUT_OF_MEMORY();
    return source_read(&r->source, type, *values);
}

// Removes what cannot change a program's meaning: comments, empty lines, the spaces that end a line and how it ends.
static char *bare_code(char *text) {
    char *code = text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3), *end = code, quote = '\0';
    for (const char *c = code;; c++) {
        if (!quote && *c == '#') c += strcspn(c, "\r\n");
        if (*c && *c != '\r' && *c != '\n') {
            if (quote && *c == '\\' && c[1])
                *end++ = *c++;
            else if (quote ? *c == quote : *c == '"' || *c == '\'')
                quote ^= *c;
            *end++ = *c;
            continue;
        }
        bool is_last = !*c;
        while (end > code && isspace((unsigned char)end[-1])) end--;
        if (is_last) return *end = '\0', code;
        if (end > code) *end++ = '\n';
    }
}

static exit_status check_program(struct restorer *r, const char *program_path) {
    TRY(open_member(r, PROGRAM_MEMBER));
    void *saved;
    char *given = strdup(r->state->text);
    exit_status status = read_whole(r, GSTEP_U8, &saved);
    if (!status && !given) status = OUT_OF_MEMORY();
    if (!status && strcmp(bare_code(saved), bare_code(given)) != 0)
        status = REFUSE("%s was saved by a different program than %s; to start this one from its fields, give them as "
                        "inputs, as in u=%s",
                        r->path, program_path, r->path);
    free(saved);
    free(given);
    return status;
}

static exit_status read_facts(struct restorer *r, int64_t facts[FACT_COUNT]) {
    for (int i = 0; i < FACT_COUNT; i++) {
        TRY(read_number(r, fact_members[i], GSTEP_I64, &facts[i]));
        if (i == FACT_VERSION && facts[i] != CHECKPOINT_VERSION)
            return REFUSE(
                "%s is a checkpoint of version %lld, and this gridstep knows only version %d; use a newer one", r->path,
                (long long)facts[i], CHECKPOINT_VERSION);
        if ((i != FACT_SEED && facts[i] < 0) || (i == FACT_REAL_BITS && facts[i] != 32 && facts[i] != 64))
            return refuse_member(r);
    }
    return EXIT_OK;
}

// Whatever decides the bits of the results stays as it was.
static exit_status adopt_facts(const struct options *options, const int64_t facts[FACT_COUNT], struct state *state) {
    gstep_options *settings = &state->settings;
    gstep_type real = facts[FACT_REAL_BITS] == 64 ? GSTEP_F64 : GSTEP_F32;
    const char *changed = settings->real && settings->real != real                            ? "--real"
                          : options->has_seed && settings->seed != (uint64_t)facts[FACT_SEED] ? "--seed"
                          : settings->strict && !facts[FACT_STRICT]                           ? "--strict"
                          : settings->flush && !facts[FACT_FLUSH]                             ? "--flush"
                                                                                              : nullptr;
    if (changed) return REFUSE("%s differs from the run that saved %s; leave it out", changed, options->resume);
    settings->real = real, settings->seed = (uint64_t)facts[FACT_SEED], settings->strict = facts[FACT_STRICT];
    settings->flush = facts[FACT_FLUSH] && !strcmp(gstep_device_id(state->device), "cpu");
    if (facts[FACT_FLUSH] && !settings->flush)
        complain("%s was saved with --flush, which only cpu has; subnormals are kept from here on", options->resume);

    state->step = facts[FACT_STEP], state->stopped = facts[FACT_STOPPED];
    state->last_step = options->steps < 0 ? facts[FACT_LAST_STEP] : options->steps;
    if (state->last_step >= state->step) return EXIT_OK;
    return REFUSE("%s is already at step %lld, and --steps counts from step 0; give at least that many",
                  options->resume, (long long)state->step);
}

static exit_status expect_array(struct restorer *r, const gstep_symbol *symbol) {
    TRY(open_member(r, symbol->name));
    return state_expect(r->state, symbol, &r->source);
}

static exit_status refuse_replaced(const struct restorer *r) {
    return REFUSE("%s was replaced while it was read; resume from a copy", r->path);
}

static exit_status restore_array(struct restorer *r, const gstep_symbol *symbol, gstep_array *array) {
    TRY(open_member(r, symbol->name));
    gstep_layout layout = array ? gstep_array_layout(array) : cluster->layout(symbol);
    if (r->source.count != layout_count(&layout)) return refuse_replaced(r);
    return load_symbol(symbol, &r->source, r->state->device, array);
}

static exit_status restore_number(struct restorer *r, const gstep_symbol *symbol) {
    int64_t integer;
    double real;
    TRY(read_number(r, symbol->name, symbol->type, symbol->type == GSTEP_I64 ? (void *)&integer : &real));
    return check(symbol->type == GSTEP_I64 ? gstep_simulation_set_integer(r->state->simulation, symbol->name, integer)
                                           : gstep_simulation_set(r->state->simulation, symbol->name, real));
}

static exit_status restore_record(struct restorer *r, const gstep_symbol *symbol, gstep_record *record) {
    TRY(open_member(r, symbol->name));
    if (!r->source.rank) return refuse_member(r);
    record->layout = source_layout(&r->source, source_narrowest_type(&r->source));
    TRY(read_whole(r, record->layout.type, &record->values));
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s" STEPS_ENDING, symbol->name);
    TRY(open_member(r, name));
    if (r->source.rank != 1 || r->source.shape[0] != record->layout.shape[0]) return refuse_member(r);
    void *steps;
    exit_status status = read_whole(r, GSTEP_I64, &steps);
    record->steps = steps;
    return status;
}

static exit_status restore(struct restorer *r, const struct options *options) {
    struct state *state = r->state;
    int64_t facts[FACT_COUNT], step_afterwards;
    TRY(read_facts(r, facts));
    TRY(check_program(r, options->subject));
    TRY(adopt_facts(options, facts, state));
    const gstep_symbol *symbol;
    for (int i = 0; (symbol = gstep_program_symbol(state->program, i)); i++)
        if (is_among(symbol, ARRAY_KINDS)) TRY(expect_array(r, symbol));
    TRY(state_create_simulation(state));
    for (int i = 0; (symbol = gstep_program_symbol(state->program, i)); i++) {
        if (is_among(symbol, ARRAY_KINDS)) TRY(restore_array(r, symbol, state->arrays[i]));
        if (symbol->kind == GSTEP_RECORD) TRY(restore_record(r, symbol, &state->earlier[i]));
        if (symbol->kind == GSTEP_SCALAR || symbol->kind == GSTEP_PARAMETER) TRY(restore_number(r, symbol));
    }
    TRY(read_number(r, fact_members[FACT_STEP], GSTEP_I64, &step_afterwards));
    if (step_afterwards != state->step) return refuse_replaced(r);
    return check(gstep_simulation_resume(state->simulation, state->step));
}

exit_status checkpoint_restore(const struct options *options, struct state *state) {
    struct restorer r = {options->resume, state};
    exit_status status = restore(&r, options);
    source_close(&r.source);
    return status;
}
