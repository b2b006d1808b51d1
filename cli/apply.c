// `gridstep apply`
#include "inputs.h"
#include "outputs.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_INPUTS = 63, PRINTED_ELEMENTS = 1 << 12 };

struct application {
    gstep_device *device;
    struct input inputs[MOST_INPUTS];
    gstep_symbol symbols[MOST_INPUTS];
    gstep_argument values[MOST_INPUTS];
    bool is_argument[MOST_INPUTS];
    int count, main_input;
    gstep_operator *chain;
    gstep_array *result;
    struct draft draft;
};

static int find_input(const struct application *a, const char *name) {
    int i = a->count - 1;
    while (i >= 0 && strcmp(a->symbols[i].name, name) != 0) i--;
    return i;
}

// The narrowest type that holds the file's values.
static gstep_type type_for(struct element element, gstep_type real) {
    if (element.kind == 'f') return real ? real : element.size == 8 ? GSTEP_F64 : GSTEP_F32;
    if (element.kind == 'b') return GSTEP_BOOL;
    if (element.kind == 'u' && element.size == 1) return GSTEP_U8;
    if (element.kind == 'u' && element.size == 4) return GSTEP_U32;
    return element.size == 8 ? GSTEP_I64 : GSTEP_I32;
}

static exit_status open_named(struct application *a, char *word) {
    char *equals = strchr(word, '=');
    if (!equals) return REFUSE("`%s` has no name; write NAME=FILE or NAME=NUMBER", word);
    if (a->count == MOST_INPUTS) return REFUSE("`apply` takes at most %d values; write a program", MOST_INPUTS);
    *equals = '\0';
    if (find_input(a, word) >= 0) return REFUSE("`%s` is given twice; give it once", word);
    int i = a->count++;
    a->symbols[i] = (gstep_symbol){.name = word, .kind = GSTEP_FIELD};
    struct input *input = &a->inputs[i];
    *input = (struct input){.symbol = &a->symbols[i], .text = equals + 1};
    TRY(input_open(input));
    if (input->file)
        a->values[i] = gstep_array_argument(word, NULL);
    else if (input->is_integer)
        a->values[i] = gstep_integer_argument(word, (int64_t)input->number);
    else
        a->values[i] = gstep_real_argument(word, (double)input->number);
    return EXIT_OK;
}

// The first link's input is one of the files. A later link's is its `x`, the first one's name, or a name with no value.
static exit_status parse_link(struct application *a, const char *text, const char *boundary, gstep_operator **link) {
    gstep_argument others[MOST_INPUTS];
    int count = 0;
    const char *name;
    TRY(check(gstep_operator_parse(text, boundary, NULL, 0, link)));
    for (int position = 0; (name = gstep_operator_name(*link, position)); position++) {
        int i = find_input(a, name);
        if (i >= 0 && (!a->inputs[i].file || (a->chain && i != a->main_input && strcmp(name, "x") != 0)))
            others[count++] = a->values[i];
    }
    gstep_operator_release(*link);
    TRY(check(gstep_operator_parse(text, boundary, others, count, link)));
    for (int position = 1; (name = gstep_operator_name(*link, position)); position++)
        if (find_input(a, name) >= 0) a->is_argument[find_input(a, name)] = true;
    return EXIT_OK;
}

static exit_status parse_chain(struct application *a, const struct options *options) {
    gstep_operator *link = NULL, *longer = NULL;
    exit_status status = parse_link(a, options->subject, options->boundary, &link);
    a->chain = link;
    TRY(status);
    const char *name = gstep_operator_name(a->chain, 0);
    if ((a->main_input = find_input(a, name)) < 0) return REFUSE("`%s` has no value; add %s=FILE.npy", name, name);
    for (int i = 0; i < options->links.count; i++) {
        status = parse_link(a, options->links.at[i], options->boundary, &link);
        if (!status) status = check(gstep_operator_compose(a->chain, link, &longer));
        gstep_operator_release(link);
        TRY(status);
        gstep_operator_release(a->chain);
        a->chain = longer;
    }
    for (int i = 0; i < a->count; i++)
        if (i != a->main_input && !a->is_argument[i])
            return REFUSE("the expression has no use for `%s`; correct the name, or leave it out", a->symbols[i].name);
    return EXIT_OK;
}

static exit_status load_arrays(struct application *a, gstep_type real) {
    for (int i = 0; i < a->count; i++) {
        const struct input *input = &a->inputs[i];
        if (!input->file) continue;
        TRY(input_allocate(input, a->device, type_for(input->header.element, real), &a->values[i].array));
        TRY(npy_read_data(input->file, input->text, &input->header, a->values[i].array));
    }
    return EXIT_OK;
}

// With the fewest digits that read back as the same value.
static void print_element(gstep_type type, const void *bytes) {
    long double value = element_read(element_of(type), bytes);
    char text[40];
    for (int digits = type == GSTEP_F32 ? 6 : type == GSTEP_F64 ? 15 : 19; digits <= 19; digits++) {
        snprintf(text, sizeof text, "%.*Lg", digits, value);
        if ((type == GSTEP_F32 ? strtof(text, NULL) : strtod(text, NULL)) == value) break;
    }
    fputs(text, stdout);
}

static exit_status print_array(gstep_array *array) {
    gstep_layout layout = gstep_array_layout(array);
    size_t count = layout_count(&layout), row = layout.rank ? (size_t)layout.shape[layout.rank - 1] : 1;
    int64_t chunk[PRINTED_ELEMENTS];
    for (size_t i = 0; i < count; i++) {
        if (i % PRINTED_ELEMENTS == 0)
            TRY(check(gstep_array_read(array, i, count - i < PRINTED_ELEMENTS ? count - i : PRINTED_ELEMENTS, chunk)));
        print_element(layout.type, (char *)chunk + i % PRINTED_ELEMENTS * gstep_type_size(layout.type));
        putchar((i + 1) % row ? ' ' : '\n');
    }
    return EXIT_OK;
}

static exit_status evaluate(struct application *a, const struct options *options, gstep_report *report) {
    gstep_argument arguments[MOST_INPUTS];
    gstep_call call = {.arguments = arguments, .options = &options->run, .report = report};
    for (int i = 0; i < a->count; i++)
        if (a->is_argument[i] && a->inputs[i].file) arguments[call.argument_count++] = a->values[i];
    gstep_array *input = a->values[a->main_input].array;
    if (options->steps < 0) return check(gstep_apply_new(a->chain, input, &call, &a->result));
    a->result = input;
    a->values[a->main_input].array = NULL;
    return check(gstep_iterate(a->chain, input, options->steps, &call));
}

static exit_status perform(const struct options *options, struct application *a) {
    if (options->outputs.count > 1) return REFUSE("`apply` has one result; give -o once");
    if (options->json && !options->outputs.count) return REFUSE("with --json, `apply` needs -o FILE.npy");
    for (int i = 0; i < options->inputs.count; i++) TRY(open_named(a, options->inputs.at[i]));
    TRY(parse_chain(a, options));
    if (options->outputs.count) TRY(output_plan_array(&a->draft, options->outputs.at[0]));
    TRY(check(gstep_device_open(options->device, &a->device)));
    TRY(load_arrays(a, options->run.real));
    gstep_report report;
    TRY(evaluate(a, options, &report));
    TRY(options->outputs.count ? output_write_array(&a->draft, a->result) : print_array(a->result));
    if (options->json) print_json_report(a->device, &report);
    return EXIT_OK;
}

exit_status apply_command(const struct options *options) {
    struct application a = {0};
    exit_status status = perform(options, &a);
    draft_discard(&a.draft);
    for (int i = 0; i < a.count; i++) {
        if (a.inputs[i].file) fclose(a.inputs[i].file);
        gstep_array_release(a.values[i].array);
    }
    gstep_array_release(a.result);
    gstep_operator_release(a.chain);
    gstep_device_release(a.device);
    return status;
}
