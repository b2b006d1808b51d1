#include "inputs.h"

#include "files/format.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int FILL_ELEMENTS = 1 << 13;

// Integers keep all 64 bits, and floats are rounded once, as in a program.
static bool parse_number(struct input *input) {
    const char *text = input->text;
    char *end;
    input->number = !strcmp(text, "True");
    input->is_integer = true;
    if (!strcmp(text, "True") || !strcmp(text, "False")) return true;
    errno = 0;
    input->number = (long double)strtoll(text, &end, 10);
    input->is_integer = !*end && !errno;
    if (!input->is_integer || input->number == 0) input->number = strtod(text, &end);
    return *text && !*end;
}

exit_status split_input(char *word, const char **text) {
    char *equals = strchr(word, '=');
    if (!equals) return REFUSE("`%s` has no name; write NAME=FILE or NAME=NUMBER", word);
    *equals = '\0';
    *text = equals + 1;
    return EXIT_OK;
}

static exit_status read_one_number(struct input *input, char decimal_mark) {
    const gstep_symbol *symbol = input->symbol;
    char path[PATH_MAX];
    split_part(input->text, path);
    if (access(path, F_OK))
        return REFUSE("%s=%s is neither a number, such as 0.5, nor a file that can be read", symbol->name, input->text);
    TRY(source_open(input->text, &(struct wish){symbol->name, symbol->type, 0, 0, decimal_mark}, &input->source));
    if (input->source.count != 1)
        return REFUSE("`%s` is one number, but %s holds %zu", symbol->name, input->text, input->source.count);
    union {
        int64_t integer;
        double real;
    } value;
    TRY(source_read(&input->source, symbol->type, &value));
    input->number = element_read(element_of(symbol->type), &value);
    return EXIT_OK;
}

exit_status input_open(struct input *input, char decimal_mark) {
    const gstep_symbol *symbol = input->symbol;
    if (parse_number(input)) {
        if (isinf(input->number) && !strpbrk(input->text, "iI"))
            return REFUSE("%s=%s does not fit in f64; write `inf` for infinity", symbol->name, input->text);
        return symbol->kind == GSTEP_TABLE ? REFUSE("the table `%s` needs a file, not a number", symbol->name)
                                           : EXIT_OK;
    }
    if (!is_among(symbol, ARRAY_KINDS)) return read_one_number(input, decimal_mark);
    input->is_file = true;
    int rank = symbol->axes ? symbol->axes + (symbol->items > 0) : ANY_RANK;
    return source_open(input->text, &(struct wish){symbol->name, symbol->type, rank, symbol->items, decimal_mark},
                       &input->source);
}

exit_status inputs_name(const gstep_program *program, struct words words, struct inputs *inputs) {
    *inputs = (struct inputs){calloc((size_t)words.count + 1, sizeof *inputs->at), 0};
    if (!inputs->at) return OUT_OF_MEMORY();
    for (int i = 0; i < words.count; i++) {
        struct input *input = &inputs->at[inputs->count++];
        TRY(split_input(words.at[i], &input->text));
        TRY(need_symbol(program, words.at[i], INPUT_KINDS, "field, table, parameter or scalar", &input->symbol));
        for (const struct input *earlier = inputs->at; earlier < input; earlier++)
            if (earlier->symbol == input->symbol) return REFUSE("`%s` is given twice; give it once", words.at[i]);
    }
    return EXIT_OK;
}

gstep_type inputs_real(const struct inputs *inputs) {
    for (const struct input *input = inputs->at; input < inputs->at + inputs->count; input++)
        if (input->symbol->type == GSTEP_REAL && is_stored_as(input->source.element, GSTEP_F64)) return GSTEP_F64;
    return GSTEP_F32;
}

// `array` is null if the field is spread.
static exit_status fill(const struct input *input, gstep_array *array) {
    gstep_layout layout = array ? gstep_array_layout(array) : cluster->layout(input->symbol);
    int64_t chunk[FILL_ELEMENTS];
    for (size_t i = 0; i < FILL_ELEMENTS; i++)
        if (!element_write(layout.type, input->number, (char *)chunk + i * gstep_type_size(layout.type)))
            return REFUSE("`%s` is %s, which cannot hold %s", input->symbol->name, gstep_type_name(layout.type),
                          input->text);
    if (!array) return cluster->fill(input->symbol, chunk);
    for (size_t first = 0, count = layout_count(&layout); first < count; first += FILL_ELEMENTS)
        TRY(check(gstep_array_write(array, first, smaller(count - first, FILL_ELEMENTS), chunk)));
    return EXIT_OK;
}

exit_status load_symbol(const gstep_symbol *symbol, struct source *source, const gstep_device *device,
                        gstep_array *array) {
    return is_spread(symbol) ? cluster->load(symbol, source) : source_load(source, device, array);
}

exit_status input_load(struct input *input, const gstep_device *device, gstep_simulation *simulation) {
    const char *name = input->symbol->name;
    int64_t integer;
    if (!is_among(input->symbol, ARRAY_KINDS))
        return check(input->symbol->type == GSTEP_I64 && element_write(GSTEP_I64, input->number, &integer)
                         ? gstep_simulation_set_integer(simulation, name, integer)
                         : gstep_simulation_set(simulation, name, (double)input->number));
    gstep_array *array = nullptr;
    if (!is_spread(input->symbol)) TRY(check(gstep_simulation_array(simulation, name, &array)));
    exit_status status =
        input->is_file ? load_symbol(input->symbol, &input->source, device, array) : fill(input, array);
    gstep_array_release(array);
    source_close(&input->source);
    return status;
}

void inputs_close(struct inputs *inputs) {
    for (int i = 0; i < inputs->count; i++) source_close(&inputs->at[i].source);
    free(inputs->at);
}
