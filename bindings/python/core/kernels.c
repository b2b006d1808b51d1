// Users' kernels.
#include "operands.h"

constexpr int MOST_OPTIONS = 256;

struct source {
    gstep_source source;
    const char *options[MOST_OPTIONS];
};

static int to_source(PyObject *object, void *out) {
    struct source *given = out;
    gstep_source *source = &given->source;
    *source = (gstep_source){.options = given->options};
    PyObject *options;
    char *code;
    Py_ssize_t size;
    PyObject *bytes;
    int debug;
    if (!PyArg_ParseTuple(object, "SsiziO!ip", &bytes, &source->name, &source->language, &source->file_name,
                          &source->first_line, &PyTuple_Type, &options, &source->threads, &debug) ||
        PyBytes_AsStringAndSize(bytes, &code, &size))
        return false;
    source->code = code, source->size = (size_t)size, source->debug = debug;
    if (PyTuple_Size(options) > MOST_OPTIONS)
        PyErr_Format(PyExc_ValueError, "there are more than %d options; put the macros in the code", MOST_OPTIONS);
    for (Py_ssize_t i = 0; i < PyTuple_Size(options) && !PyErr_Occurred(); i++)
        given->options[source->option_count++] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(options, i), nullptr);
    return !PyErr_Occurred();
}

FUNCTION(create_kernel) {
    PyObject *blank;
    gstep_device *device;
    struct source given;
    gstep_kernel *kernel;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &blank, to_device, &device, to_source, &given) ||
        !SUCCEEDS(gstep_kernel_create(device, &given.source, &kernel)))
        return nullptr;
    return fill_handle(blank, KERNEL, kernel, nullptr);
}

FUNCTION(list_parameters) {
    gstep_kernel *kernel;
    PyObject *list = PyArg_ParseTuple(arguments, "O&", to_kernel, &kernel) ? PyList_New(0) : nullptr;
    const gstep_parameter *p;
    for (int i = 0; list && (p = gstep_kernel_parameter(kernel, i)); i++)
        list =
            with_item(list, Py_BuildValue("siinN", p->name, p->kind, p->type, p->size, PyBool_FromLong(p->is_const)));
    return list;
}

static int to_grid(PyObject *object, void *out) {
    gstep_grid *grid = out;
    *grid = (gstep_grid){};
    PyObject *blocks, *threads;
    int cooperative, axes;
    if (!PyArg_ParseTuple(object, "OOnp", &blocks, &threads, &grid->shared_bytes, &cooperative)) return false;
    grid->cooperative = cooperative;
    return read_shape(blocks, 3, grid->blocks, &axes) && read_shape(threads, 3, grid->threads, &axes);
}

// gridstep.Local is a tuple that holds a size.
static gstep_value read_value(PyObject *value, const gstep_parameter *parameter, struct operands *operands) {
    if (PyFloat_Check(value)) return gstep_real_value(PyFloat_AsDouble(value));
    if (PyLong_Check(value)) return gstep_integer_value(PyLong_AsLongLong(value));
    if (PyBytes_Check(value)) return gstep_bytes_value(PyBytes_AsString(value), (size_t)PyBytes_Size(value));
    if (PyTuple_Check(value) && PyTuple_Size(value) == 1)
        return gstep_local_value(PyLong_AsSize_t(PyTuple_GetItem(value, 0)));
    return gstep_array_value(operand_array(operands, value, parameter && !parameter->is_const));
}

// The extent is a portable kernel's work, or the tuple of a grid.
FUNCTION(run_kernel) {
    gstep_kernel *kernel;
    gstep_device *device;
    gstep_queue *queue;
    PyObject *extent, *given;
    int is_ordered;
    if (!PyArg_ParseTuple(arguments, "O&O&OO!O&p", to_kernel, &kernel, to_device, &device, &extent, &PyTuple_Type,
                          &given, to_queue, &queue, &is_ordered))
        return nullptr;
    bool has_grid = PyTuple_Check(extent);
    gstep_grid grid;
    long long work = has_grid ? to_grid(extent, &grid) : PyLong_AsLongLong(extent);
    if (PyTuple_Size(given) > MOST_OPERANDS)
        PyErr_Format(PyExc_ValueError, "there are more than %d values; put them in an array", MOST_OPERANDS);
    struct operands operands;
    if (PyErr_Occurred() || !operands_begin(&operands, device, queue || is_ordered)) return nullptr;
    gstep_value values[MOST_OPERANDS];
    int count = (int)PyTuple_Size(given);
    for (int i = 0; i < count && !PyErr_Occurred(); i++)
        values[i] = read_value(PyTuple_GetItem(given, i), gstep_kernel_parameter(kernel, i), &operands);
    return operands_end(&operands, none_if(!PyErr_Occurred() && !operands.is_unusable &&
                                           SUCCEEDS(has_grid ? gstep_kernel_launch(kernel, &grid, values, count, queue)
                                                             : gstep_kernel_run(kernel, work, values, count, queue))));
}

FUNCTION(resident_blocks) {
    gstep_kernel *kernel;
    gstep_grid grid;
    int64_t blocks;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_kernel, &kernel, to_grid, &grid) ||
        !SUCCEEDS(gstep_kernel_resident_blocks(kernel, &grid, &blocks)))
        return nullptr;
    return PyLong_FromLongLong(blocks);
}

PyMethodDef kernel_functions[] = {
    LISTED(create_kernel), LISTED(list_parameters), LISTED(run_kernel), LISTED(resident_blocks), {nullptr}};
