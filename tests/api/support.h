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
