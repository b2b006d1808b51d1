// Helpers for the tests of the C API.
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gridstep.h>

#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        if ((call) != GSTEP_OK) fail_msg("%s", gstep_last_error());                                                    \
    } while (0)

// Group set-up and tear-down: a cache that starts empty.
int use_empty_cache(void **state);
int remove_cache(void **state);

// Runs a program whose only field is `u: f64[x]` on `values`, in place. Safe on any thread.
gstep_status run_on_values(const char *source, const char *device_id, double *values, int count, int steps);

// Runs the tests once on each back end; open_device() gives each test the device. CUDA's are skipped without a GPU.
int run_on_each_device(const struct CMUnitTest *tests, size_t count);
gstep_device *open_device(void);
gstep_operator *parse_operator(const char *text);
gstep_array *filled_array(gstep_device *device, int64_t count, float value);
// Whether a float array holds `value` everywhere. Safe on any thread.
bool holds(gstep_array *array, float value);
