// The one type that owns the C API's handles.
#include "core.h"

PyTypeObject *handle_type;

static void release(enum kind kind, void *pointer) {
    PyThreadState *thread = PyEval_SaveThread(); // Releasing waits for queued work.
    switch (kind) {
    case BLANK: break;
    case DEVICE: gstep_device_release(pointer); break;
    case QUEUE: gstep_queue_release(pointer); break;
    case EVENT: gstep_event_release(pointer); break;
    case ARRAY: gstep_array_release(pointer); break;
    case PROGRAM: gstep_program_release(pointer); break;
    case SIMULATION: gstep_simulation_release(pointer); break;
    case OPERATOR: gstep_operator_release(pointer); break;
    case KERNEL: gstep_kernel_release(pointer); break;
    }
    PyEval_RestoreThread(thread);
}

static void deallocate(PyObject *self) {
    struct handle *handle = (struct handle *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    release(handle->kind, handle->pointer);
    Py_XDECREF(handle->owner);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

// There is no tp_clear, since the owner must outlast the pointer. Cycles are broken at their other members.
static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((struct handle *)self)->owner);
    Py_VISIT(Py_TYPE(self));
    return 0;
}

static PyType_Slot slots[] = {{Py_tp_new, PyType_GenericNew},
                              {Py_tp_dealloc, deallocate},
                              {Py_tp_traverse, traverse},
                              {Py_bf_getbuffer, get_array_buffer},
                              {}};
PyType_Spec handle_spec = {"gridstep._core.Handle", sizeof(struct handle), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};

PyObject *fill_handle(PyObject *blank, enum kind kind, void *pointer, PyObject *owner) {
    struct handle *handle = as_handle(blank, BLANK);
    if (!handle) {
        release(kind, pointer);
        return PyErr_Format(PyExc_TypeError, "this object has been initialised already; make a new one");
    }
    handle->kind = kind, handle->pointer = pointer, handle->owner = Py_XNewRef(owner);
    Py_RETURN_NONE;
}

static int to_pointer(PyObject *object, enum kind kind, const char *class_name, void **out) {
    struct handle *handle = as_handle(object, kind);
    *out = handle ? handle->pointer : nullptr;
    if (!handle) PyErr_Format(PyExc_TypeError, "a gridstep.%s is needed here, not %R", class_name, Py_TYPE(object));
    return handle != nullptr;
}

int to_device(PyObject *object, void *out) { return to_pointer(object, DEVICE, "Device", out); }
int to_event(PyObject *object, void *out) { return to_pointer(object, EVENT, "Event", out); }
int to_array(PyObject *object, void *out) { return to_pointer(object, ARRAY, "Array", out); }
int to_program(PyObject *object, void *out) { return to_pointer(object, PROGRAM, "Program", out); }
int to_simulation(PyObject *object, void *out) { return to_pointer(object, SIMULATION, "Simulation", out); }
int to_operator(PyObject *object, void *out) { return to_pointer(object, OPERATOR, "Operator", out); }
int to_kernel(PyObject *object, void *out) { return to_pointer(object, KERNEL, "Kernel", out); }

int to_queue(PyObject *object, void *out) {
    *(void **)out = nullptr;
    return object == Py_None || to_pointer(object, QUEUE, "Queue", out);
}

int to_address(PyObject *object, void *out) {
    *(void **)out = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}
