#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char cache[] = "/tmp/gridstep-test-XXXXXX";

int use_empty_cache(void **) { return !mkdtemp(cache) || setenv("GRIDSTEP_CACHE_DIR", cache, 1); }

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) { return remove(path); }

int remove_cache(void **) { return nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

gstep_status run_on_values(const char *source, const char *device_id, double *values, int count, int steps) {
    gstep_program *program = nullptr;
    gstep_device *device = nullptr;
    gstep_array *array = nullptr;
    gstep_simulation *simulation = nullptr;
    gstep_status status = gstep_program_parse(source, nullptr, &program);
    if (!status) status = gstep_device_open(device_id, &device);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {count}}, &array);
    if (!status) status = gstep_array_write(array, 0, (size_t)count, values);
    if (!status)
        status = gstep_simulation_create(program, device, &(gstep_binding){"u", array}, 1, nullptr, &simulation);
    gstep_program_release(program); // The simulation keeps what it needs.
    gstep_device_release(device);
    if (!status) status = gstep_simulation_run(simulation, steps, nullptr);
    gstep_simulation_release(simulation);
    if (!status) status = gstep_array_read(array, 0, (size_t)count, values);
    gstep_array_release(array);
    return status;
}

static const char *const device_ids[] = {"cpu", "opencl", "cuda"}, *current_id = "cpu";

int run_on_each_device(const struct CMUnitTest *tests, size_t count) {
    int failures = use_empty_cache(nullptr);
    for (size_t i = 0; i < sizeof device_ids / sizeof *device_ids; i++) {
        current_id = device_ids[i];
        const char *chosen = getenv("GRIDSTEP_TEST_DEVICES");
        if (chosen && !strstr(chosen, current_id)) continue;
        print_message("On %s:\n", current_id);
        failures += _cmocka_run_group_tests(current_id, tests, count, nullptr, nullptr);
    }
    return remove_cache(nullptr) || failures;
}

gstep_device *open_device(void) {
    gstep_device *device;
    gstep_status status = gstep_device_open(current_id, &device);
    if (status && !strcmp(current_id, "cuda")) skip();
    assert_ok(status);
    return device;
}

gstep_operator *parse_operator(const char *text) {
    gstep_operator *op;
    assert_ok(gstep_operator_parse(text, "periodic", nullptr, 0, &op));
    return op;
}

gstep_array *filled_array(gstep_device *device, int64_t count, float value) {
    gstep_array *array;
    float *values = malloc(sizeof *values * (size_t)count);
    for (int64_t i = 0; values && i < count; i++) values[i] = value;
    gstep_status status = gstep_array_create(device, &(gstep_layout){GSTEP_F32, 1, {count}}, &array);
    if (!status) status = gstep_array_write(array, 0, (size_t)count, values);
    free(values);
    assert_ok(status);
    return array;
}

bool holds(gstep_array *array, float value) {
    size_t count = (size_t)gstep_array_layout(array).shape[0];
    float *values = malloc(sizeof *values * count);
    bool same = values && !gstep_array_read(array, 0, count, values);
    for (size_t i = 0; same && i < count; i++) same = values[i] == value;
    free(values);
    return same;
}
