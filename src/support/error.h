// Failures: a status that is returned, and a message that is kept per thread.
#pragma once
#include "gridstep.h"

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

// Returns any failure to the caller, so it belongs only in functions that have nothing to release.
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        gstep_status tried = (call);                                                                                   \
        if (tried != GSTEP_OK) return tried;                                                                           \
    } while (0)

// The arguments may include gstep_last_error(), to add to an earlier message.
void set_last_error(const char *format, ...) PRINTF_LIKE(1, 2);

#define FAIL(status, ...) (set_last_error(__VA_ARGS__), (status))
#define OUT_OF_MEMORY() FAIL(GSTEP_ERROR_MEMORY, "out of host memory; free some, or use a smaller program or grid")
#define REQUIRE(pointer)                                                                                               \
    do {                                                                                                               \
        if (!(pointer)) return FAIL(GSTEP_ERROR_ARGUMENT, "%s: `%s` must not be NULL", __func__, #pointer);            \
    } while (0)
