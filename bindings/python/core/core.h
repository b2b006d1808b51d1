// gridstep._core: the C API for Python, call for call. The package's classes derive from its Handle.
#pragma once
#include <Python.h>

#include <gridstep.h>

/* handle.c */

enum kind { BLANK, DEVICE, QUEUE, EVENT, ARRAY, PROGRAM, SIMULATION, OPERATOR, KERNEL };

struct handle {
    PyObject_HEAD enum kind kind;
    void *pointer;
    PyObject *owner; // Of what is wrapped. It is dropped once gridstep's work on that has ended.
    bool is_read_only;
    Py_ssize_t shape[GSTEP_MAX_RANK], strides[GSTEP_MAX_RANK]; // For the buffer protocol.
};

extern PyTypeObject *handle_type;
extern PyType_Spec handle_spec;

static inline struct handle *as_handle(PyObject *object, enum kind kind) {
    return PyObject_TypeCheck(object, handle_type) && ((struct handle *)object)->kind == kind ? (struct handle *)object
                                                                                              : nullptr;
}
// Converters for "O&", which store the C handle. None is no queue.
int to_device(PyObject *object, void *out), to_queue(PyObject *object, void *out),
    to_event(PyObject *object, void *out);
int to_array(PyObject *object, void *out), to_program(PyObject *object, void *out);
int to_simulation(PyObject *object, void *out), to_operator(PyObject *object, void *out);
int to_kernel(PyObject *object, void *out), to_address(PyObject *object, void *out);
// Gives a blank handle its pointer and returns None. On failure the pointer is released. `owner` may be null.
PyObject *fill_handle(PyObject *blank, enum kind kind, void *pointer, PyObject *owner);

/* calls.c */

// What the package registers: its class of arrays, and a function that makes exceptions.
extern PyObject *array_class, *make_error;

// Makes a call of the C API with the GIL released: even a short one can wait for a thread that needs the GIL to report
// progress. False, with an exception set, if it fails.
#define SUCCEEDS(call) (begin_call() && end_call(call))
bool begin_call(void);
bool end_call(gstep_status status);

// Reads a tuple of options, or None, and installs the callback that heeds signals.
int to_options(PyObject *object, void *out);
// Names the function, or None, to which this thread's next call reports its steps.
void report_progress_to(PyObject *function);
PyObject *from_report(const gstep_report *report);

/* arrays.c */

bool read_shape(PyObject *sequence, int most, int64_t *shape, int *rank);
PyObject *from_layout(gstep_layout layout);       // (type, shape)
PyObject *new_array(gstep_array *array);          // Takes it over.
gstep_type type_of_buffer(const Py_buffer *view); // GSTEP_REAL if gridstep has no such type.
int get_array_buffer(PyObject *self, Py_buffer *view, int flags);

/* simulations.c */

// From a tuple of (name, array). The caller frees them with PyMem_Free(). Null on failure.
gstep_binding *read_bindings(PyObject *pairs, int *count);

static inline PyObject *none_if(bool succeeded) { return succeeded ? Py_NewRef(Py_None) : nullptr; }
// Takes `item` over. If anything fails, so that there is no list, returns null.
PyObject *with_item(PyObject *list, PyObject *item);

#define FUNCTION(name) static PyObject *name(PyObject *, [[maybe_unused]] PyObject *arguments)
#define LISTED(name) {#name, name, METH_VARARGS, nullptr}
extern PyMethodDef device_functions[], array_functions[], dlpack_functions[], simulation_functions[];
extern PyMethodDef operator_functions[], kernel_functions[], rank_functions[];
