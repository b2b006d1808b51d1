// Calling the library without the GIL, and coming back for signals and progress.
#include "core.h"

#include <string.h>

PyObject *array_class, *make_error;

static thread_local struct {
    PyThreadState *state;
    PyObject *progress; // Borrowed from the call's arguments.
    bool is_in_callback;
} thread;

bool begin_call(void) {
    if (thread.is_in_callback) {
        PyErr_SetString(PyExc_RuntimeError, "a run holds its arrays while it calls a progress function or a signal "
                                            "handler, so those can only cancel it; run fewer steps at a time instead");
        return false;
    }
    thread.state = PyEval_SaveThread();
    return true;
}

static PyObject *decode(const char *text) { return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace"); }

bool end_call(gstep_status status) {
    PyEval_RestoreThread(thread.state);
    thread.progress = nullptr;
    if (PyErr_Occurred()) return false; // In the callback.
    if (!status) return true;
    gstep_position position = gstep_last_error_position();
    PyObject *facts = Py_BuildValue("iNNii", status, decode(gstep_last_error()), decode(position.file), position.line,
                                    position.column);
    // Ctrl-C also reaches the C compiler, whose death is then not the news.
    PyObject *error = facts && !PyErr_CheckSignals() ? PyObject_CallObject(make_error, facts) : nullptr;
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(facts);
    return false;
}

static bool keep_running(void *, int64_t steps_done) {
    PyEval_RestoreThread(thread.state);
    thread.is_in_callback = true;
    if (!PyErr_Occurred() && !PyErr_CheckSignals() && thread.progress)
        Py_DecRef(PyObject_CallFunction(thread.progress, "L", (long long)steps_done));
    bool goes_on = !PyErr_Occurred();
    thread.is_in_callback = false;
    PyEval_SaveThread();
    return goes_on;
}

void report_progress_to(PyObject *function) {
    if (!thread.is_in_callback) thread.progress = function == Py_None ? nullptr : function;
}

int to_options(PyObject *object, void *out) {
    gstep_options *options = out;
    *options = (gstep_options){.progress = keep_running};
    if (object == Py_None) return true;
    PyObject *shape;
    int strict, flush, stop_at_nonfinite;
    if (!PyArg_ParseTuple(object, "OiziKppp", &shape, &options->real, &options->schedule, &options->threads,
                          &options->seed, &strict, &flush, &stop_at_nonfinite))
        return false;
    options->strict = strict, options->flush = flush, options->stop_at_nonfinite = stop_at_nonfinite;
    return read_shape(shape, GSTEP_MAX_AXES, options->shape, &options->axes);
}

PyObject *from_report(const gstep_report *report) {
    return Py_BuildValue("LNNsidd", (long long)report->steps, PyBool_FromLong(report->stopped),
                         PyBool_FromLong(report->cancelled), report->schedule, report->depth, report->compile_seconds,
                         report->run_seconds);
}
