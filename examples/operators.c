// Chooses and composes operators at run time, and applies them as one kernel:  example_operators add square
#include <gridstep.h>

#include <stdio.h>
#include <string.h>

constexpr int COUNT = 5;

// Any other word is taken as an expression, such as "sqrt(x)".
static gstep_status choose(const char *word, gstep_operator **out) {
    if (!strcmp(word, "add")) return gstep_operator_offset(3, out);
    if (!strcmp(word, "square")) return gstep_operator_power(2, out);
    return gstep_operator_parse(word, "periodic", nullptr, 0, out);
}

static gstep_status append(gstep_operator **chain, const char *word) {
    gstep_operator *link, *longer = nullptr;
    gstep_status status = choose(word, &link);
    if (!status) status = gstep_operator_compose(*chain, link, &longer);
    gstep_operator_release(link);
    gstep_operator_release(*chain);
    *chain = longer;
    return status;
}

int main(int count, char **words) {
    double values[COUNT] = {0, 1, 2, 3, 4};
    gstep_operator *chain = nullptr;
    gstep_device *device = nullptr;
    gstep_array *v = nullptr;
    bool failed = choose("x", &chain);
    for (int i = 1; i < count && !failed; i++) failed = append(&chain, words[i]);
    failed = failed || gstep_device_open("auto", &device) ||
             gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {COUNT}}, &v) ||
             gstep_array_write(v, 0, COUNT, values) || gstep_apply(chain, v, v, nullptr) ||
             gstep_array_read(v, 0, COUNT, values);
    if (failed) fprintf(stderr, "%s\n", gstep_last_error());
    for (int i = 0; i < COUNT && !failed; i++) printf("%g%c", values[i], i + 1 < COUNT ? ' ' : '\n');

    gstep_array_release(v);
    gstep_device_release(device);
    gstep_operator_release(chain);
    return failed;
}
