// `gridstep apply`
#include "files/format.h"
#include "inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_INPUTS = 63;

struct application {
    gstep_device *device;
    struct input inputs[MOST_INPUTS];
    gstep_symbol symbols[MOST_INPUTS];
    gstep_argument values[MOST_INPUTS];
    bool is_argument[MOST_INPUTS];
    int count, main_input;
    gstep_operator *chain;
    gstep_array *made; // Null with --steps, which changes the input in place.
    struct result result;
    struct target target;
};

static int find_input(const struct application *a, const char *name) {
    int i = a->count - 1;
    while (i >= 0 && strcmp(a->symbols[i].name, name) != 0) i--;
    return i;
}

static exit_status open_named(struct application *a, char *word, char decimal_mark) {
    const char *text;
    TRY(split_input(word, &text));
    if (a->count == MOST_INPUTS) return REFUSE("`apply` takes at most %d values; write a program", MOST_INPUTS);
    if (find_input(a, word) >= 0) return REFUSE("`%s` is given twice; give it once", word);
    int i = a->count++;
    a->symbols[i] = (gstep_symbol){.name = word, .kind = GSTEP_FIELD};
    struct input *input = &a->inputs[i];
    *input = (struct input){.symbol = &a->symbols[i], .text = text};
    TRY(input_open(input, decimal_mark));
    if (input->is_file)
        a->values[i] = gstep_array_argument(word, nullptr);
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
    TRY(check(gstep_operator_parse(text, boundary, nullptr, 0, link)));
    for (int position = 0; (name = gstep_operator_name(*link, position)); position++) {
        int i = find_input(a, name);
        if (i >= 0 && (!a->inputs[i].is_file || (a->chain && i != a->main_input && strcmp(name, "x") != 0)))
            others[count++] = a->values[i];
    }
    gstep_operator_release(*link);
    TRY(check(gstep_operator_parse(text, boundary, others, count, link)));
    for (int position = 1; (name = gstep_operator_name(*link, position)); position++)
        if (find_input(a, name) >= 0) a->is_argument[find_input(a, name)] = true;
    return EXIT_OK;
}

static exit_status parse_chain(struct application *a, const struct options *options) {
    gstep_operator *link = nullptr, *longer = nullptr;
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
        struct source *source = &a->inputs[i].source;
        if (!a->inputs[i].is_file) continue;
        gstep_layout layout =
            source_layout(source, real && source->element.kind == 'f' ? real : source_narrowest_type(source));
        TRY(check(gstep_array_create(a->device, &layout, &a->values[i].array)));
        TRY(source_load(source, a->device, a->values[i].array));
        source_close(source);
    }
    return EXIT_OK;
}

static exit_status evaluate(struct application *a, const struct options *options, gstep_report *report,
                            double *seconds) {
    gstep_argument arguments[MOST_INPUTS];
    gstep_call call = {.arguments = arguments, .options = &options->run, .report = report};
    for (int i = 0; i < a->count; i++)
        if (a->is_argument[i] && a->inputs[i].is_file) arguments[call.argument_count++] = a->values[i];
    gstep_array *input = a->values[a->main_input].array;
    gstep_array_release(a->made);
    a->made = nullptr;
    double began = clock_seconds();
    TRY(check(options->steps < 0 ? gstep_apply_new(a->chain, input, &call, &a->made)
                                 : gstep_iterate(a->chain, input, options->steps, &call)));
    *seconds = clock_seconds() - began;
    return EXIT_OK;
}

static exit_status write_result(struct application *a, const char *part) {
    struct target *target = &a->target;
    struct result *result = &a->result;
    result->part = part;
    // Only a PNG file gives bytes in three or four planes, and they go back as they came.
    const int64_t *shape = result->layout.shape;
    result->is_list = target->format == &png_format && result->layout.rank == 3 && (shape[0] == 3 || shape[0] == 4) &&
                      (result->layout.type == GSTEP_U8 || target->style->as_pixels);
    struct range range = empty_range();
    char nonfinite[SHAPE_BYTES];
    TRY(range_extend(&range, result));
    if (*nonfinite_text(&range, nonfinite)) complain("the result holds %s", nonfinite);
    if (target->format->is_drawn) TRY(result_select_plane(result));
    target->results = result, target->count = 1;
    TRY(target_check(target));
    catch_interrupts();
    TRY(target_write(target));
    return draft_commit(&target->draft);
}

static exit_status plan_output(struct application *a, const struct options *options, const char **part) {
    char path[PATH_MAX];
    const struct format *format;
    TRY(parse_destination(options->outputs.at[0], path, part, &format));
    if (format->add) return REFUSE("%s is a series of snapshots, which only `gridstep run` makes", path);
    return target_plan(&a->target, format, path, &options->style);
}

static exit_status perform(const struct options *options, struct application *a) {
    if (options->outputs.count > 1) return REFUSE("`apply` has one result; give -o once");
    if (options->json && !options->outputs.count) return REFUSE("with --json, `apply` needs -o FILE.npy");
    const char *part = nullptr;
    if (options->outputs.count) TRY(plan_output(a, options, &part));
    for (int i = 0; i < options->inputs.count; i++) TRY(open_named(a, options->inputs.at[i], options->decimal_mark));
    TRY(parse_chain(a, options));
    TRY(check(gstep_device_open(chosen_device(options), &a->device)));
    TRY(load_arrays(a, options->run.real));
    gstep_report report;
    double seconds;
    TRY(evaluate(a, options, &report, &seconds));
    a->result = result_of_array(gstep_operator_name(a->chain, 0), a->device,
                                a->made ? a->made : a->values[a->main_input].array);
    TRY(options->outputs.count ? write_result(a, part) : table_print(&a->result));
    if (!options->json) return EXIT_OK;
    // The library does not time a single launch, so a second one, which has nothing to compile, is timed here.
    if (report.run_seconds == 0) TRY(evaluate(a, options, &(gstep_report){}, &report.run_seconds));
    report.compile_seconds = fmax(seconds - report.run_seconds, 0);
    print_json_report(a->device, &report);
    return EXIT_OK;
}

exit_status apply_command(const struct options *options) {
    struct application *a = calloc(1, sizeof *a);
    if (!a) return OUT_OF_MEMORY();
    exit_status status = perform(options, a);
    target_close(&a->target);
    for (int i = 0; i < a->count; i++) {
        source_close(&a->inputs[i].source);
        gstep_array_release(a->values[i].array);
    }
    result_free(&a->result);
    gstep_array_release(a->made);
    gstep_operator_release(a->chain);
    gstep_device_release(a->device);
    free(a);
    return status;
}
