#include "operands.h"

#include <string.h>

bool operands_begin(struct operands *operands, gstep_device *device, bool is_ordered) {
    static gstep_device *cpu;
    gstep_device *opened = cpu;
    if (!device && !opened && !SUCCEEDS(gstep_device_open("cpu", &opened))) return false;
    if (device && strcmp(gstep_device_id(device), "cpu") == 0) opened = device;
    if (opened) cpu = opened;
    operands->host = !device || device == cpu ? cpu : nullptr;
    operands->is_ordered = is_ordered || operands->host;
    operands->is_unusable = false;
    operands->count = 0;
    return true;
}

static gstep_array *wrap_buffer(struct operands *operands, PyObject *object, bool is_written) {
    for (int i = 0; i < operands->count; i++)
        if (operands->wrapped[i].view.obj == object)
            return is_written && operands->wrapped[i].view.readonly ? nullptr : operands->wrapped[i].array;
    Py_buffer *view = &operands->wrapped[operands->count].view;
    if (operands->count == MOST_OPERANDS || PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)) {
        PyErr_Clear();
        return nullptr;
    }
    gstep_array **array = &operands->wrapped[operands->count++].array;
    *array = nullptr;
    gstep_layout layout = {type_of_buffer(view), view->ndim};
    if (!layout.type || layout.rank < 1 || layout.rank > GSTEP_MAX_RANK || (is_written && view->readonly) ||
        (uintptr_t)view->buf % (size_t)view->itemsize)
        return nullptr;
    for (int axis = 0; axis < layout.rank; axis++) layout.shape[axis] = view->shape[axis];
    gstep_array_wrap(operands->host, view->buf, &layout, array);
    return *array;
}

gstep_array *operand_array(struct operands *operands, PyObject *object, bool is_written) {
    const struct handle *handle = as_handle(object, ARRAY);
    gstep_array *array = nullptr;
    if (handle && !(is_written && handle->is_read_only) && (operands->is_ordered || !handle->owner))
        array = handle->pointer;
    if (array && operands->host && gstep_array_device(array) != operands->host) array = nullptr;
    if (!handle && operands->host) array = wrap_buffer(operands, object, is_written);
    operands->is_unusable |= !array;
    return array;
}

PyObject *operands_end(struct operands *operands, PyObject *result) {
    for (int i = 0; i < operands->count; i++) {
        gstep_array_release(operands->wrapped[i].array);
        PyBuffer_Release(&operands->wrapped[i].view);
    }
    return operands->is_unusable && !PyErr_Occurred() ? Py_NewRef(Py_NotImplemented) : result;
}
