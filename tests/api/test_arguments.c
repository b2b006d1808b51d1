// Wrong arguments give a status and a message, and no handle.
#include "support.h"

#include <string.h>

#define assert_refused(call, words)                                                                                    \
    do {                                                                                                               \
        assert_int_equal(call, GSTEP_ERROR_ARGUMENT);                                                                  \
        if (!strstr(gstep_last_error(), words)) fail_msg("%s", gstep_last_error());                                    \
    } while (0)

static const gstep_layout four_floats = {GSTEP_F32, 1, {4}};

static void null_arguments(void **) {
    gstep_program *program = (gstep_program *)&program;
    assert_refused(gstep_program_parse(nullptr, nullptr, &program), "source");
    assert_null(program);
    assert_refused(gstep_device_open("cpu", nullptr), "out");
    assert_refused(gstep_array_create(nullptr, &four_floats, &(gstep_array *){nullptr}), "device");
    assert_refused(gstep_array_read(nullptr, 0, 0, nullptr), "NULL");
    assert_refused(gstep_simulation_create(nullptr, nullptr, nullptr, 0, nullptr, &(gstep_simulation *){nullptr}),
                   "program");
    assert_refused(gstep_simulation_run(nullptr, 1, nullptr), "simulation");
    assert_refused(gstep_simulation_set(nullptr, "a", 1), "simulation");
    assert_refused(gstep_explain(nullptr, nullptr, nullptr, 1, &(gstep_explanation){}), "program");
    gstep_program_release(nullptr), gstep_device_release(nullptr), gstep_array_release(nullptr),
        gstep_simulation_release(nullptr);
}

static void array_limits(void **) {
    gstep_device *device;
    gstep_array *array;
    float values[5] = {};
    assert_ok(gstep_device_open("cpu", &device));
    assert_refused(gstep_array_create(device, &(gstep_layout){GSTEP_F32, 1, {-1}}, &array), "negative");
    assert_refused(gstep_array_create(device, &(gstep_layout){GSTEP_REAL, 1, {1}}, &array), "element type");
    assert_refused(gstep_array_create(device, &(gstep_layout){GSTEP_F32, 5, {1}}, &array), "at most 4 axes");
    assert_int_equal(gstep_array_create(device, &(gstep_layout){GSTEP_F32, 2, {INT64_MAX, INT64_MAX}}, &array),
                     GSTEP_ERROR_MEMORY);

    assert_ok(gstep_array_create(device, &four_floats, &array));
    assert_refused(gstep_array_write(array, 0, 5, values), "the array has 4");
    assert_refused(gstep_array_read(array, SIZE_MAX, 2, values), "the array has 4");
    gstep_array_release(array);
    assert_ok(gstep_array_create(device, &(gstep_layout){GSTEP_BOOL, 1, {2}}, &array));
    assert_refused(gstep_array_write(array, 0, 2, (uint8_t[]){1, 2}), "0 and 1");
    gstep_array_release(array);
    gstep_device_release(device);
}

static void bindings(void **) {
    gstep_program *program;
    gstep_device *cpu, *reference;
    gstep_array *array;
    gstep_simulation *simulation;
    assert_ok(gstep_program_parse("field a, b, c: f32[x]\nfield n: i32[x]\nstep: a = b + c", nullptr, &program));
    assert_ok(gstep_device_open("cpu", &cpu));
    assert_ok(gstep_device_open("reference", &reference));
    assert_ok(gstep_array_create(cpu, &four_floats, &array));
    assert_ok(gstep_array_write(array, 0, 4, (float[]){1, 2, 3, 4}));

    assert_refused(
        gstep_simulation_create(program, cpu, (gstep_binding[]){{"a", array}, {"b", array}}, 2, nullptr, &simulation),
        "its own copy");
    assert_refused(
        gstep_simulation_create(program, cpu, (gstep_binding[]){{"b", array}, {"b", array}}, 2, nullptr, &simulation),
        "twice");
    assert_refused(gstep_simulation_create(program, cpu, &(gstep_binding){"d", array}, 1, nullptr, &simulation),
                   "it has a, b, c, n");
    assert_refused(gstep_simulation_create(program, cpu, &(gstep_binding){"n", array}, 1, nullptr, &simulation),
                   "holds f32");
    assert_refused(gstep_simulation_create(program, reference, &(gstep_binding){"a", array}, 1, nullptr, &simulation),
                   "is on cpu");
    assert_refused(gstep_simulation_create(program, cpu, nullptr, 0, nullptr, &simulation), "is not known");
    assert_null(simulation);

    // Names that are only read can share an array.
    gstep_array *sum;
    float values[4];
    assert_ok(
        gstep_simulation_create(program, cpu, (gstep_binding[]){{"b", array}, {"c", array}}, 2, nullptr, &simulation));
    assert_refused(gstep_simulation_run(simulation, -1, nullptr), "-1 are asked for");
    assert_ok(gstep_simulation_run(simulation, 1, nullptr));
    assert_ok(gstep_simulation_array(simulation, "a", &sum));
    gstep_simulation_release(simulation);
    assert_ok(gstep_array_read(sum, 0, 4, values));
    assert_memory_equal(values, ((float[]){2, 4, 6, 8}), sizeof values);
    gstep_array_release(sum), gstep_array_release(array);
    gstep_device_release(cpu), gstep_device_release(reference);
    gstep_program_release(program);
}

static void kernels(void **) {
    static const char code[] = "KERNEL void set(float *x, int n) { *x = n; }";
    gstep_device *cpu, *reference;
    gstep_kernel *kernel = (gstep_kernel *)&kernel;
    gstep_array *array, *elsewhere;
    assert_ok(gstep_device_open("cpu", &cpu));
    assert_ok(gstep_device_open("reference", &reference));
    assert_refused(gstep_kernel_create(cpu, nullptr, &kernel), "source");
    assert_null(kernel);
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){code}, &kernel), "`name`");
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){nullptr, "set", .file_name = "/none"}, &kernel),
                   "cannot read");
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the test.
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){code, "set", 9}, &kernel), "no language 9");
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){code, "set", GSTEP_CUDA}, &kernel), "open cuda");
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){code, "set", .threads = -1}, &kernel), "out of range");
    assert_refused(gstep_kernel_create(cpu, &(gstep_source){code, "set", .option_count = 1}, &kernel),
                   "no compiler options");
    assert_refused(gstep_kernel_create(reference, &(gstep_source){code, "set"}, &kernel), "open cpu");
    assert_refused(gstep_kernel_run(nullptr, 1, nullptr, 0, nullptr), "kernel");

    assert_ok(gstep_kernel_create(cpu, &(gstep_source){code, "set"}, &kernel));
    assert_ok(gstep_array_create(cpu, &four_floats, &array));
    assert_ok(gstep_array_create(reference, &four_floats, &elsewhere));
    gstep_queue *queue;
    assert_ok(gstep_queue_create(reference, &queue));
    gstep_value one = gstep_integer_value(1), right[] = {gstep_array_value(array), one};
    assert_refused(gstep_kernel_run(kernel, 1, nullptr, 2, nullptr), "NULL");
    assert_refused(gstep_kernel_run(kernel, -1, right, 2, nullptr), "negative");
    assert_refused(gstep_kernel_run(kernel, 1, right, 2, queue), "the queue is on reference");
    assert_refused(gstep_kernel_launch(kernel, &(gstep_grid){{1}, {1}}, right, 2, nullptr), "gstep_kernel_run");
    assert_refused(gstep_kernel_run(kernel, 1, (gstep_value[]){gstep_array_value(nullptr), one}, 2, nullptr), "NULL");
    assert_refused(gstep_kernel_run(kernel, 1, (gstep_value[]){gstep_array_value(elsewhere), one}, 2, nullptr),
                   "is on reference");
    assert_refused(gstep_kernel_run(kernel, 1, (gstep_value[]){right[0], {}}, 2, nullptr), "no kind");
    assert_refused(gstep_kernel_run(kernel, 1, (gstep_value[]){right[0], gstep_bytes_value(nullptr, 4)}, 2, nullptr),
                   "NULL");
    assert_true(holds(array, 0));
    gstep_kernel_release(kernel), gstep_kernel_release(nullptr), gstep_queue_release(queue);
    gstep_array_release(array), gstep_array_release(elsewhere);
    gstep_device_release(cpu), gstep_device_release(reference);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(null_arguments), cmocka_unit_test(array_limits),
                                       cmocka_unit_test(bindings), cmocka_unit_test(kernels)};
    return cmocka_run_group_tests(tests, use_empty_cache, remove_cache);
}
