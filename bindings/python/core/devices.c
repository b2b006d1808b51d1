// Devices, queues and events.
#include "core.h"

FUNCTION(list_devices) {
    constexpr int MOST_DEVICES = 256;
    gstep_device_info *infos = PyMem_Calloc(MOST_DEVICES, sizeof *infos);
    if (!infos) return PyErr_NoMemory();
    int count = 0;
    PyObject *list = SUCCEEDS((count = gstep_device_list(infos, MOST_DEVICES), GSTEP_OK)) ? PyList_New(0) : nullptr;
    for (int i = 0; list && i < count && i < MOST_DEVICES; i++)
        list = with_item(list, Py_BuildValue("ssssKK", infos[i].id, infos[i].name, infos[i].driver, infos[i].reason,
                                             infos[i].free_bytes, infos[i].total_bytes));
    PyMem_Free(infos);
    return list;
}

FUNCTION(usage) {
    gstep_usage u = gstep_get_usage();
    return Py_BuildValue("LLLLLLLLLLLL", u.arrays, u.programs, u.operators, u.simulations, u.queues, u.events,
                         u.kernels, u.compilations, u.used_bytes, u.pooled_bytes, u.pinned_bytes, u.user_kernels);
}

FUNCTION(suggest_nvrtc) {
    const char *path;
    return none_if(PyArg_ParseTuple(arguments, "y", &path) && SUCCEEDS(gstep_suggest_nvrtc(path)));
}

FUNCTION(open_device) {
    PyObject *blank;
    const char *id;
    gstep_device *device;
    if (!PyArg_ParseTuple(arguments, "Os", &blank, &id) || !SUCCEEDS(gstep_device_open(id, &device))) return nullptr;
    return fill_handle(blank, DEVICE, device, nullptr);
}

FUNCTION(device_id) {
    gstep_device *device;
    return PyArg_ParseTuple(arguments, "O&", to_device, &device) ? PyUnicode_FromString(gstep_device_id(device))
                                                                 : nullptr;
}

FUNCTION(device_of_memory) {
    void *memory;
    gstep_device *device;
    if (!PyArg_ParseTuple(arguments, "O&", to_address, &memory) ||
        !SUCCEEDS(gstep_device_open_for_memory(memory, &device)))
        return nullptr;
    PyObject *id = PyUnicode_FromString(gstep_device_id(device));
    gstep_device_release(device);
    return id;
}

FUNCTION(limit_pool) {
    gstep_device *device;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&n", to_device, &device, &bytes)) return nullptr;
    if (bytes < 0) return PyErr_Format(PyExc_ValueError, "the pool's limit is negative; give a number of bytes");
    return none_if(SUCCEEDS(gstep_device_limit_pool(device, (size_t)bytes)));
}

FUNCTION(trim) {
    gstep_device *device;
    return none_if(PyArg_ParseTuple(arguments, "O&", to_device, &device) && SUCCEEDS(gstep_device_trim(device)));
}

// With an address and its owner, it wraps that stream.
FUNCTION(create_queue) {
    PyObject *blank, *owner = nullptr;
    gstep_device *device;
    gstep_queue *queue;
    void *native = nullptr;
    if (!PyArg_ParseTuple(arguments, "OO&|O&O", &blank, to_device, &device, to_address, &native, &owner) ||
        !SUCCEEDS(owner ? gstep_queue_wrap(device, native, &queue) : gstep_queue_create(device, &queue)))
        return nullptr;
    return fill_handle(blank, QUEUE, queue, owner);
}

FUNCTION(queue_native) {
    gstep_queue *queue;
    return PyArg_ParseTuple(arguments, "O&", to_queue, &queue) ? PyLong_FromVoidPtr(gstep_queue_native(queue))
                                                               : nullptr;
}

FUNCTION(finish) {
    gstep_queue *queue;
    return none_if(PyArg_ParseTuple(arguments, "O&", to_queue, &queue) && SUCCEEDS(gstep_queue_finish(queue)));
}

FUNCTION(record_event) {
    PyObject *blank;
    gstep_queue *queue;
    gstep_event *event;
    if (!PyArg_ParseTuple(arguments, "OO&", &blank, to_queue, &queue) || !SUCCEEDS(gstep_event_record(queue, &event)))
        return nullptr;
    return fill_handle(blank, EVENT, event, nullptr);
}

FUNCTION(await_event) {
    gstep_event *event;
    gstep_queue *queue;
    return none_if(PyArg_ParseTuple(arguments, "O&O&", to_event, &event, to_queue, &queue) &&
                   SUCCEEDS(gstep_event_wait(event, queue)));
}

PyMethodDef device_functions[] = {LISTED(list_devices), LISTED(usage),     LISTED(suggest_nvrtc),
                                  LISTED(open_device),  LISTED(device_id), LISTED(device_of_memory),
                                  LISTED(limit_pool),   LISTED(trim),      LISTED(create_queue),
                                  LISTED(queue_native), LISTED(finish),    LISTED(record_event),
                                  LISTED(await_event),  {nullptr}};
