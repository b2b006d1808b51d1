// Operators. A call on gridstep's arrays, or on dense buffers, needs nothing but this file.
#include "operands.h"

// With no operands, None stands for an array that is given later.
static bool read_arguments(PyObject *values, struct operands *operands, gstep_argument *arguments, int *count) {
    if (PyDict_Size(values) > MOST_OPERANDS)
        PyErr_Format(PyExc_ValueError, "there are more than %d values; put the numbers in a table", MOST_OPERANDS);
    PyObject *key, *value;
    *count = 0;
    for (Py_ssize_t place = 0; !PyErr_Occurred() && PyDict_Next(values, &place, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, nullptr);
        if (!name) return false;
        arguments[(*count)++] =
            PyFloat_Check(value) ? gstep_real_argument(name, PyFloat_AsDouble(value))
            : PyLong_Check(value)
                ? gstep_integer_argument(name, PyLong_AsLongLong(value))
                : gstep_array_argument(name, operands ? operand_array(operands, value, false) : nullptr);
    }
    return !PyErr_Occurred();
}

FUNCTION(parse_operator) {
    PyObject *blank, *values;
    const char *text, *boundary;
    gstep_argument parameters[MOST_OPERANDS];
    int count;
    gstep_operator *op;
    if (!PyArg_ParseTuple(arguments, "OszO!", &blank, &text, &boundary, &PyDict_Type, &values) ||
        !read_arguments(values, nullptr, parameters, &count) ||
        !SUCCEEDS(gstep_operator_parse(text, boundary, parameters, count, &op)))
        return nullptr;
    return fill_handle(blank, OPERATOR, op, nullptr);
}

static PyObject *join(PyObject *arguments,
                      gstep_status (*joint)(gstep_operator *, gstep_operator *, gstep_operator **)) {
    PyObject *blank;
    gstep_operator *a, *b, *op;
    if (!PyArg_ParseTuple(arguments, "OO&O&", &blank, to_operator, &a, to_operator, &b) || !SUCCEEDS(joint(a, b, &op)))
        return nullptr;
    return fill_handle(blank, OPERATOR, op, nullptr);
}

FUNCTION(compose) { return join(arguments, gstep_operator_compose); }
FUNCTION(add) { return join(arguments, gstep_operator_add); }
FUNCTION(multiply) { return join(arguments, gstep_operator_multiply); }

FUNCTION(operator_names) {
    gstep_operator *op;
    PyObject *list = PyArg_ParseTuple(arguments, "O&", to_operator, &op) ? PyList_New(0) : nullptr;
    const char *name;
    for (int i = 0; list && (name = gstep_operator_name(op, i)); i++)
        list = with_item(list, PyUnicode_FromString(name));
    return list;
}

struct use {
    gstep_operator *op;
    gstep_array *input;
    gstep_call call;
    gstep_options options;
    gstep_report report;
    gstep_argument arguments[MOST_OPERANDS];
    struct operands operands;
};

enum { OP, INPUT, VALUES, QUEUE_GIVEN, OPTIONS, IS_ORDERED, OWN_ARGUMENTS };

// Reads the arguments that all uses of an operator start with, and then has `finish` make the call.
static PyObject *perform(PyObject *const *given, Py_ssize_t count, int own_count,
                         PyObject *(*finish)(struct use *, PyObject *const *)) {
    if (count != OWN_ARGUMENTS + own_count) return PyErr_Format(PyExc_TypeError, "wrong number of arguments");
    struct use use; // Not zeroed: it is large, and this is the path of every small call.
    use.call = (gstep_call){.arguments = use.arguments, .options = &use.options};
    const struct handle *input = as_handle(given[INPUT], ARRAY);
    if (!to_operator(given[OP], &use.op) || !to_queue(given[QUEUE_GIVEN], &use.call.queue) ||
        !to_options(given[OPTIONS], &use.options) ||
        !operands_begin(&use.operands, input ? gstep_array_device(input->pointer) : nullptr,
                        use.call.queue || given[IS_ORDERED] == Py_True))
        return nullptr;
    use.input = operand_array(&use.operands, given[INPUT], false);
    bool is_ready = read_arguments(given[VALUES], &use.operands, use.arguments, &use.call.argument_count) &&
                    !use.operands.is_unusable;
    return operands_end(&use.operands, is_ready ? finish(&use, given + OWN_ARGUMENTS) : nullptr);
}

// With an output that is None, it returns a new array.
static PyObject *finish_apply(struct use *use, PyObject *const *own) {
    gstep_array *output;
    if (own[0] == Py_None)
        return SUCCEEDS(gstep_apply_new(use->op, use->input, &use->call, &output)) ? new_array(output) : nullptr;
    output = operand_array(&use->operands, own[0], true);
    return output && SUCCEEDS(gstep_apply(use->op, use->input, output, &use->call)) ? Py_NewRef(own[0]) : nullptr;
}

static PyObject *finish_layout(struct use *use, PyObject *const *) {
    gstep_layout layout;
    return SUCCEEDS(gstep_apply_layout(use->op, use->input, &use->call, &layout)) ? from_layout(layout) : nullptr;
}

static PyObject *finish_iterate(struct use *use, PyObject *const *own) {
    long long steps = PyLong_AsLongLong(own[0]);
    if (PyErr_Occurred()) return nullptr;
    use->call.report = &use->report;
    report_progress_to(own[1]);
    return SUCCEEDS(gstep_iterate(use->op, use->input, steps, &use->call)) ? from_report(&use->report) : nullptr;
}

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count) {
    return perform(given, count, 1, finish_apply);
}
static PyObject *apply_layout(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count) {
    return perform(given, count, 0, finish_layout);
}
static PyObject *iterate(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count) {
    return perform(given, count, 2, finish_iterate);
}

#define LISTED_FAST(name) {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, nullptr}
PyMethodDef operator_functions[] = {LISTED(parse_operator),    LISTED(compose),        LISTED(add),
                                    LISTED(multiply),          LISTED(operator_names), LISTED_FAST(apply),
                                    LISTED_FAST(apply_layout), LISTED_FAST(iterate),   {nullptr}};
