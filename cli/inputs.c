#include "inputs.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FILL_ELEMENTS = 1 << 13 };

static bool is_array(const gstep_symbol *symbol) { return symbol->kind == GSTEP_FIELD || symbol->kind == GSTEP_TABLE; }

size_t layout_count(const gstep_layout *layout) {
    size_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++) count *= (size_t)layout->shape[axis];
    return count;
}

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

static exit_status refuse_name(const gstep_program *program, const char *word, int length) {
    fprintf(stderr, "gridstep: the program has no field, table, parameter or scalar `%.*s`; it has", length, word);
    const gstep_symbol *symbol;
    for (int i = 0, listed = 0; (symbol = gstep_program_symbol(program, i)); i++)
        if (symbol->kind != GSTEP_RECORD) fprintf(stderr, "%s %s", listed++ ? "," : "", symbol->name);
    fputc('\n', stderr);
    return EXIT_BAD_INPUT;
}

exit_status input_open(struct input *input) {
    if (parse_number(input)) {
        if (isinf(input->number) && !strpbrk(input->text, "iI"))
            return REFUSE("%s=%s does not fit in f64; write `inf` for infinity", input->symbol->name, input->text);
        return input->symbol->kind == GSTEP_TABLE
                   ? REFUSE("the table `%s` needs a file, not a number", input->symbol->name)
                   : EXIT_OK;
    }

    input->file = fopen(input->text, "rb");
    if (!input->file && !is_array(input->symbol))
        return REFUSE("%s=%s is neither a number, such as 0.5, nor a file that can be read", input->symbol->name,
                      input->text);
    if (!input->file) return REFUSE("cannot read %s: %s", input->text, strerror(errno));
    TRY(npy_read_header(input->file, input->text, &input->header));
    if (is_array(input->symbol)) return EXIT_OK;
    char bytes[sizeof(int64_t)];
    if (input->header.count != 1 || !fread(bytes, (size_t)input->header.element.size, 1, input->file))
        return REFUSE("`%s` is one number, but %s holds %zu", input->symbol->name, input->text, input->header.count);
    input->number = element_read(input->header.element, bytes);
    return EXIT_OK;
}

static exit_status open_input(const gstep_program *program, const char *word, struct input *input) {
    int length = (int)strcspn(word, "=");
    if (!word[length]) return REFUSE("`%s` has no name; write NAME=FILE or NAME=NUMBER", word);
    input->symbol = find_symbol(program, word, (size_t)length);
    input->text = word + length + 1;
    if (!input->symbol || input->symbol->kind == GSTEP_RECORD) return refuse_name(program, word, length);
    return input_open(input);
}

exit_status inputs_open(const gstep_program *program, struct words words, struct inputs *inputs) {
    size_t room = (size_t)words.count + 1;
    *inputs = (struct inputs){calloc(room, sizeof *inputs->at), calloc(room, sizeof *inputs->bindings), 0, 0};
    if (!inputs->at || !inputs->bindings) return FAIL("out of memory");
    for (int i = 0; i < words.count; i++) {
        TRY(open_input(program, words.at[i], &inputs->at[inputs->count++]));
        for (int earlier = 0; earlier < i; earlier++)
            if (inputs->at[earlier].symbol == inputs->at[i].symbol)
                return REFUSE("`%s` is given twice; give it once", inputs->at[i].symbol->name);
    }
    return EXIT_OK;
}

gstep_type inputs_real(const struct inputs *inputs) {
    for (const struct input *input = inputs->at; input < inputs->at + inputs->count; input++)
        if (input->symbol->type == GSTEP_REAL && input->header.element.kind == 'f' && input->header.element.size == 8)
            return GSTEP_F64;
    return GSTEP_F32;
}

exit_status input_allocate(const struct input *input, gstep_device *device, gstep_type type, gstep_array **out) {
    gstep_layout layout = {type, input->header.rank, {0}};
    memcpy(layout.shape, input->header.shape, sizeof layout.shape);
    return check(gstep_array_create(device, &layout, out));
}

exit_status inputs_allocate(struct inputs *inputs, gstep_device *device, gstep_type real) {
    for (const struct input *input = inputs->at; input < inputs->at + inputs->count; input++) {
        if (!input->file || !is_array(input->symbol)) continue;
        gstep_binding *binding = &inputs->bindings[inputs->binding_count++];
        binding->name = input->symbol->name;
        TRY(input_allocate(input, device, input->symbol->type == GSTEP_REAL ? real : input->symbol->type,
                           &binding->array));
    }
    return EXIT_OK;
}

static exit_status fill(const struct input *input, gstep_array *array) {
    gstep_layout layout = gstep_array_layout(array);
    int64_t chunk[FILL_ELEMENTS];
    for (size_t i = 0; i < FILL_ELEMENTS; i++)
        if (!element_write(layout.type, input->number, (char *)chunk + i * gstep_type_size(layout.type)))
            return REFUSE("`%s` is %s, which cannot hold %s", input->symbol->name, gstep_type_name(layout.type),
                          input->text);
    for (size_t first = 0, count = layout_count(&layout); first < count; first += FILL_ELEMENTS)
        TRY(check(
            gstep_array_write(array, first, count - first < FILL_ELEMENTS ? count - first : FILL_ELEMENTS, chunk)));
    return EXIT_OK;
}

static exit_status load(const struct input *input, gstep_simulation *simulation) {
    const char *name = input->symbol->name;
    int64_t integer;
    if (input->symbol->type == GSTEP_I64 && !is_array(input->symbol) &&
        element_write(GSTEP_I64, input->number, &integer))
        return check(gstep_simulation_set_integer(simulation, name, integer));
    if (!is_array(input->symbol)) return check(gstep_simulation_set(simulation, name, (double)input->number));
    gstep_array *array;
    TRY(check(gstep_simulation_array(simulation, name, &array)));
    exit_status status =
        input->file ? npy_read_data(input->file, input->text, &input->header, array) : fill(input, array);
    gstep_array_release(array);
    return status;
}

exit_status inputs_load(const struct inputs *inputs, gstep_simulation *simulation) {
    for (int i = 0; i < inputs->count; i++) TRY(load(&inputs->at[i], simulation));
    return EXIT_OK;
}

void inputs_close(struct inputs *inputs) {
    for (int i = 0; i < inputs->count; i++)
        if (inputs->at[i].file) fclose(inputs->at[i].file);
    for (int i = 0; i < inputs->binding_count; i++) gstep_array_release(inputs->bindings[i].array);
    free(inputs->at);
    free(inputs->bindings);
}
