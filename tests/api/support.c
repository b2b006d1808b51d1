#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char cache[] = "/tmp/gridstep-test-XXXXXX";

int use_empty_cache(void **state) {
    (void)state;
    return !mkdtemp(cache) || setenv("GRIDSTEP_CACHE_DIR", cache, 1);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int remove_cache(void **state) {
    (void)state;
    return nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

gstep_status run_on_values(const char *source, const char *device_id, double *values, int count, int steps) {
    gstep_program *program = NULL;
    gstep_device *device = NULL;
    gstep_array *array = NULL;
    gstep_simulation *simulation = NULL;
    gstep_status status = gstep_program_parse(source, NULL, &program);
    if (!status) status = gstep_device_open(device_id, &device);
    if (!status) status = gstep_array_create(device, &(gstep_layout){GSTEP_F64, 1, {count}}, &array);
    if (!status) status = gstep_array_write(array, 0, (size_t)count, values);
    if (!status) status = gstep_simulation_create(program, device, &(gstep_binding){"u", array}, 1, NULL, &simulation);
    gstep_program_release(program); // The simulation keeps what it needs.
    gstep_device_release(device);
    if (!status) status = gstep_simulation_run(simulation, steps, NULL);
    gstep_simulation_release(simulation);
    if (!status) status = gstep_array_read(array, 0, (size_t)count, values);
    gstep_array_release(array);
    return status;
}
