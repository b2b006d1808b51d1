// Simulations that are spread over ranks. Their transport is a Python object, so this module links no MPI.
#include "core.h"

#include <gridstep_ranks.h>

// A callback runs within a call that has released the GIL, and in which a progress function may have raised.
struct entry {
    PyGILState_STATE state;
    PyObject *type, *value, *traceback;
};

static struct entry enter(void) {
    struct entry entry = {PyGILState_Ensure()};
    PyErr_Fetch(&entry.type, &entry.value, &entry.traceback);
    return entry;
}

// The other ranks would wait for ever for one whose transport has failed.
static void leave(struct entry entry, PyObject *transport, PyObject *result) {
    if (!result) {
        PyErr_WriteUnraisable(transport);
        result = PyObject_CallMethod(transport, "abort", nullptr);
    }
    Py_XDECREF(result);
    PyErr_Restore(entry.type, entry.value, entry.traceback);
    PyGILState_Release(entry.state);
}

static PyObject *view(const void *data, size_t bytes) {
    return PyMemoryView_FromMemory((char *)data, (Py_ssize_t)bytes, PyBUF_WRITE);
}

static void trade(void *transport, const gstep_message *messages, int count) {
    struct entry entry = enter();
    PyObject *list = PyList_New(0);
    for (const gstep_message *m = messages; list && m < messages + count; m++)
        list = with_item(list, Py_BuildValue("Nii", view(m->data, m->bytes), m->peer, m->is_sent));
    leave(entry, transport, list ? PyObject_CallMethod(transport, "trade", "N", list) : nullptr);
}

static void lowest(void *transport, int64_t *values, int count) {
    struct entry entry = enter();
    leave(entry, transport,
          PyObject_CallMethod(transport, "lowest", "N", view(values, sizeof *values * (size_t)count)));
}

static void gather(void *transport, const void *own, size_t bytes, void *all) {
    struct entry entry = enter();
    PyObject *count = PyObject_GetAttrString(transport, "count");
    PyObject *result = count ? PyObject_CallMethod(transport, "gather", "NN", view(own, bytes),
                                                   view(all, bytes * PyLong_AsSize_t(count)))
                             : nullptr;
    Py_XDECREF(count);
    leave(entry, transport, result);
}

static void broadcast(void *transport, void *data, size_t bytes, int root) {
    struct entry entry = enter();
    leave(entry, transport, PyObject_CallMethod(transport, "broadcast", "Ni", view(data, bytes), root));
}

static int to_transport(PyObject *object, void *out) {
    gstep_transport *transport = out;
    *transport = (gstep_transport){object, .trade = trade, lowest, gather, broadcast};
    PyObject *place = PyObject_GetAttrString(object, "place");
    bool is_read = place && PyArg_ParseTuple(place, "iii", &transport->rank, &transport->count, &transport->node);
    Py_XDECREF(place);
    return is_read;
}

FUNCTION(open_rank_device) {
    gstep_transport transport;
    const char *id;
    gstep_device *device;
    if (!PyArg_ParseTuple(arguments, "O&s", to_transport, &transport, &id) ||
        !SUCCEEDS(gstep_ranks_open_device(&transport, id, &device)))
        return nullptr;
    PyObject *name = PyUnicode_FromString(gstep_device_id(device));
    gstep_device_release(device);
    return name;
}

FUNCTION(create_spread) {
    PyObject *blank, *pairs;
    gstep_transport transport;
    gstep_program *program;
    gstep_device *device;
    gstep_options options;
    gstep_division d;
    if (!PyArg_ParseTuple(arguments, "OO&O&O&O!O&((iii)ii)", &blank, to_transport, &transport, to_program, &program,
                          to_device, &device, &PyTuple_Type, &pairs, to_options, &options, &d.cuts[0], &d.cuts[1],
                          &d.cuts[2], &d.halo_steps, &d.overlap))
        return nullptr;
    int count;
    gstep_binding *tables = read_bindings(pairs, &count);
    gstep_simulation *simulation;
    bool is_fine = tables && SUCCEEDS(gstep_ranks_create_simulation(&transport, program, device, tables, count,
                                                                    &options, &d, &simulation));
    PyMem_Free(tables);
    PyObject *owner = is_fine ? PyTuple_Pack(2, pairs, transport.context) : nullptr;
    if (is_fine && !owner) gstep_simulation_release(simulation);
    PyObject *result = owner ? fill_handle(blank, SIMULATION, simulation, owner) : nullptr;
    Py_XDECREF(owner);
    return result;
}

FUNCTION(get_division) {
    gstep_simulation *simulation;
    if (!PyArg_ParseTuple(arguments, "O&", to_simulation, &simulation)) return nullptr;
    gstep_division d = gstep_simulation_division(simulation);
    return Py_BuildValue("(iii)iN", d.cuts[0], d.cuts[1], d.cuts[2], d.halo_steps,
                         PyBool_FromLong(d.overlap == GSTEP_OVERLAP_ON));
}

FUNCTION(get_traffic) {
    gstep_simulation *simulation;
    gstep_traffic t;
    if (!PyArg_ParseTuple(arguments, "O&", to_simulation, &simulation) ||
        !SUCCEEDS((t = gstep_simulation_traffic(simulation), GSTEP_OK)))
        return nullptr;
    return Py_BuildValue("LLLLddd", (long long)t.held_cells, (long long)t.exchanges, (long long)t.messages,
                         (long long)t.bytes, t.compute_seconds, t.copy_seconds, t.message_seconds);
}

static PyObject *from_indices(const int64_t at[GSTEP_MAX_RANK]) {
    return Py_BuildValue("LLLL", (long long)at[0], (long long)at[1], (long long)at[2], (long long)at[3]);
}

FUNCTION(get_part) {
    gstep_simulation *simulation;
    const char *name;
    int rank;
    gstep_layout whole;
    gstep_box owned;
    if (!PyArg_ParseTuple(arguments, "O&si", to_simulation, &simulation, &name, &rank) ||
        !SUCCEEDS(gstep_simulation_part(simulation, name, rank, &whole, &owned)))
        return nullptr;
    return Py_BuildValue("NNN", from_layout(whole), from_indices(owned.start), from_indices(owned.shape));
}

// The host array is dense, and has the type and the shape of this rank's part.
FUNCTION(move_part) {
    gstep_simulation *simulation;
    const char *name;
    PyObject *host;
    int is_write;
    Py_buffer cells;
    if (!PyArg_ParseTuple(arguments, "O&sOp", to_simulation, &simulation, &name, &host, &is_write) ||
        PyObject_GetBuffer(host, &cells, is_write ? PyBUF_SIMPLE : PyBUF_WRITABLE))
        return nullptr;
    bool is_fine = SUCCEEDS(is_write ? gstep_simulation_write(simulation, name, nullptr, cells.buf)
                                     : gstep_simulation_read(simulation, name, nullptr, cells.buf));
    PyBuffer_Release(&cells);
    return none_if(is_fine);
}

PyMethodDef rank_functions[] = {LISTED(open_rank_device),
                                LISTED(create_spread),
                                LISTED(get_division),
                                LISTED(get_traffic),
                                LISTED(get_part),
                                LISTED(move_part),
                                {nullptr}};
