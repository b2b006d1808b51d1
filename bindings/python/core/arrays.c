// Arrays, and their buffer protocol.
#include "core.h"

#include <string.h>

static const char *const formats[] = {[GSTEP_BOOL] = "?", [GSTEP_U8] = "B",  [GSTEP_I32] = "i", [GSTEP_U32] = "I",
                                      [GSTEP_I64] = "l",  [GSTEP_F32] = "f", [GSTEP_F64] = "d"};

gstep_type type_of_buffer(const Py_buffer *view) {
    for (gstep_type type = GSTEP_BOOL; type <= GSTEP_F64; type++)
        if (view->format && strcmp(view->format, formats[type]) == 0) return type;
    return GSTEP_REAL;
}

bool read_shape(PyObject *sequence, int most, int64_t *shape, int *rank) {
    Py_ssize_t count = PyTuple_Size(sequence);
    if (count > most) PyErr_Format(PyExc_ValueError, "the shape %R has more than %d axes; reshape it", sequence, most);
    for (Py_ssize_t axis = 0; axis < count && !PyErr_Occurred(); axis++)
        shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(sequence, axis));
    *rank = (int)count;
    return !PyErr_Occurred();
}

PyObject *from_layout(gstep_layout layout) {
    PyObject *sizes = PyList_New(0);
    for (int axis = 0; sizes && axis < layout.rank; axis++)
        sizes = with_item(sizes, PyLong_FromLongLong(layout.shape[axis]));
    PyObject *result = sizes ? Py_BuildValue("iN", layout.type, PyList_AsTuple(sizes)) : nullptr;
    Py_XDECREF(sizes);
    return result;
}

PyObject *new_array(gstep_array *array) {
    struct handle *handle = (struct handle *)PyType_GenericAlloc((PyTypeObject *)array_class, 0);
    if (handle)
        handle->kind = ARRAY, handle->pointer = array;
    else
        gstep_array_release(array);
    return (PyObject *)handle;
}

int get_array_buffer(PyObject *self, Py_buffer *view, int flags) {
    struct handle *handle = as_handle(self, ARRAY);
    view->obj = nullptr;
    if (!handle || strcmp(gstep_device_id(gstep_array_device(handle->pointer)), "cpu") != 0) {
        PyErr_SetString(PyExc_BufferError, "only an array on the cpu device has a buffer; copy it with numpy()");
        return -1;
    }
    gstep_layout layout = gstep_array_layout(handle->pointer);
    if (layout.rank > 1 && (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS) {
        PyErr_SetString(PyExc_BufferError, "gridstep's arrays are row-major; make a copy");
        return -1;
    }
    Py_ssize_t size = (Py_ssize_t)gstep_type_size(layout.type), bytes = size;
    for (int axis = layout.rank - 1; axis >= 0; axis--) {
        handle->shape[axis] = layout.shape[axis], handle->strides[axis] = bytes;
        bytes *= layout.shape[axis];
    }
    void *memory;
    if (!SUCCEEDS(gstep_array_native(handle->pointer, nullptr, &memory)) ||
        PyBuffer_FillInfo(view, self, memory, bytes, handle->is_read_only, flags))
        return -1;
    if (!(flags & PyBUF_ND)) return 0;
    view->itemsize = size, view->ndim = layout.rank, view->shape = handle->shape;
    if (view->strides) view->strides = handle->strides;
    if (view->format) view->format = (char *)formats[layout.type];
    return 0;
}

// With an address, its owner and whether it is read-only, it wraps that memory.
FUNCTION(create_array) {
    PyObject *blank, *shape, *owner = nullptr;
    gstep_device *device;
    gstep_layout layout = {};
    gstep_array *array;
    void *memory = nullptr;
    int is_read_only = false;
    if (!PyArg_ParseTuple(arguments, "OO&iO|O&Op", &blank, to_device, &device, &layout.type, &shape, to_address,
                          &memory, &owner, &is_read_only) ||
        !read_shape(shape, GSTEP_MAX_RANK, layout.shape, &layout.rank) ||
        !SUCCEEDS(memory ? gstep_array_wrap(device, memory, &layout, &array)
                         : gstep_array_create(device, &layout, &array)))
        return nullptr;
    PyObject *done = fill_handle(blank, ARRAY, array, owner);
    if (done) ((struct handle *)blank)->is_read_only = is_read_only;
    return done;
}

FUNCTION(describe_array) {
    gstep_array *array;
    if (!PyArg_ParseTuple(arguments, "O&", to_array, &array)) return nullptr;
    struct handle *handle = (struct handle *)PyTuple_GetItem(arguments, 0);
    return Py_BuildValue("NsNO", from_layout(gstep_array_layout(array)), gstep_device_id(gstep_array_device(array)),
                         PyBool_FromLong(handle->is_read_only), handle->owner ? handle->owner : Py_None);
}

FUNCTION(array_native) {
    gstep_array *array;
    void *memory;
    if (!PyArg_ParseTuple(arguments, "O&", to_array, &array) || !SUCCEEDS(gstep_array_native(array, nullptr, &memory)))
        return nullptr;
    return PyLong_FromVoidPtr(memory);
}

static PyObject *transfer(PyObject *arguments, bool is_reading) {
    gstep_array *array;
    Py_buffer host;
    if (!PyArg_ParseTuple(arguments, is_reading ? "O&w*" : "O&y*", to_array, &array, &host)) return nullptr;
    size_t count = (size_t)host.len / gstep_type_size(gstep_array_layout(array).type);
    bool succeeded = SUCCEEDS(is_reading ? gstep_array_read(array, 0, count, host.buf)
                                         : gstep_array_write(array, 0, count, host.buf));
    PyBuffer_Release(&host);
    return none_if(succeeded);
}

FUNCTION(read_array) { return transfer(arguments, true); }
FUNCTION(write_array) { return transfer(arguments, false); }

FUNCTION(copy_array) {
    gstep_array *to, *from;
    return none_if(PyArg_ParseTuple(arguments, "O&O&", to_array, &to, to_array, &from) &&
                   SUCCEEDS(gstep_array_copy(to, from, nullptr)));
}

PyMethodDef array_functions[] = {LISTED(create_array),
                                 LISTED(describe_array),
                                 LISTED(array_native),
                                 LISTED(read_array),
                                 LISTED(write_array),
                                 LISTED(copy_array),
                                 {nullptr}};
