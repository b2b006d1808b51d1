// The arrays and numbers of one call of an operator or a kernel.
#pragma once
#include "core.h"

// More than the library takes, so that its own message tells of the limit.
constexpr int MOST_OPERANDS = 300;

// Arrays that were made for this call around the caller's buffers.
struct operands {
    gstep_device *host; // Null if the call is not on the cpu device.
    bool is_ordered;    // It has a queue, or the package has waited for other libraries' work.
    bool is_unusable;   // An operand needs the package's help: a copy, a wait or a refusal.
    int count;
    struct {
        Py_buffer view;
        gstep_array *array;
    } wrapped[MOST_OPERANDS];
};

// `device` is the call's, or null for the host.
bool operands_begin(struct operands *operands, gstep_device *device, bool is_ordered);
// Null if it cannot be used as it is. That sets `is_unusable`, and no exception.
gstep_array *operand_array(struct operands *operands, PyObject *object, bool is_written);
// Frees the arrays, and passes the result on; or returns NotImplemented if an operand was unusable.
PyObject *operands_end(struct operands *operands, PyObject *result);
