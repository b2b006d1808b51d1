// Programs and simulations.
#include "core.h"

FUNCTION(parse_program) {
    PyObject *blank;
    const char *source, *file_name;
    gstep_program *program;
    if (!PyArg_ParseTuple(arguments, "Osz", &blank, &source, &file_name) ||
        !SUCCEEDS(gstep_program_parse(source, file_name, &program)))
        return nullptr;
    return fill_handle(blank, PROGRAM, program, nullptr);
}

FUNCTION(list_symbols) {
    gstep_program *program;
    PyObject *list = PyArg_ParseTuple(arguments, "O&", to_program, &program) ? PyList_New(0) : nullptr;
    const gstep_symbol *symbol;
    for (int i = 0; list && (symbol = gstep_program_symbol(program, i)); i++)
        list =
            with_item(list, Py_BuildValue("siiiiN", symbol->name, symbol->kind, symbol->type, symbol->axes,
                                          symbol->items, PyBool_FromLong(gstep_program_writes(program, symbol->name))));
    return list;
}

FUNCTION(explain) {
    gstep_program *program;
    const char *target;
    gstep_options options;
    long long steps;
    gstep_explanation e;
    if (!PyArg_ParseTuple(arguments, "O&sO&L", to_program, &program, &target, to_options, &options, &steps) ||
        !SUCCEEDS(gstep_explain(program, target, &options, steps, &e)))
        return nullptr;
    PyObject *result = Py_BuildValue("siLiss", e.schedule, e.depth, e.tiles, e.spill_bytes, e.plan, e.source);
    gstep_explanation_free(&e);
    return result;
}

gstep_binding *read_bindings(PyObject *pairs, int *count) {
    *count = (int)PyTuple_Size(pairs);
    gstep_binding *bindings = PyMem_Calloc((size_t)*count, sizeof *bindings);
    if (!bindings) PyErr_NoMemory();
    for (int i = 0; i < *count && bindings; i++) {
        if (PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sO&", &bindings[i].name, to_array, &bindings[i].array))
            continue;
        PyMem_Free(bindings);
        return nullptr;
    }
    return bindings;
}

FUNCTION(create_simulation) {
    PyObject *blank, *pairs;
    gstep_program *program;
    gstep_device *device;
    gstep_options options;
    if (!PyArg_ParseTuple(arguments, "OO&O&O!O&", &blank, to_program, &program, to_device, &device, &PyTuple_Type,
                          &pairs, to_options, &options))
        return nullptr;
    int count;
    gstep_binding *bindings = read_bindings(pairs, &count);
    gstep_simulation *simulation;
    bool is_fine =
        bindings && SUCCEEDS(gstep_simulation_create(program, device, bindings, count, &options, &simulation));
    PyMem_Free(bindings);
    return is_fine ? fill_handle(blank, SIMULATION, simulation, pairs) : nullptr;
}

FUNCTION(run_simulation) {
    gstep_simulation *simulation;
    long long steps;
    PyObject *progress;
    gstep_report report;
    if (!PyArg_ParseTuple(arguments, "O&LO", to_simulation, &simulation, &steps, &progress)) return nullptr;
    report_progress_to(progress);
    return SUCCEEDS(gstep_simulation_run(simulation, steps, &report)) ? from_report(&report) : nullptr;
}

FUNCTION(cancel) {
    gstep_simulation *simulation;
    if (!PyArg_ParseTuple(arguments, "O&", to_simulation, &simulation)) return nullptr;
    gstep_simulation_cancel(simulation);
    Py_RETURN_NONE;
}

FUNCTION(resume) {
    gstep_simulation *simulation;
    long long step;
    return none_if(PyArg_ParseTuple(arguments, "O&L", to_simulation, &simulation, &step) &&
                   SUCCEEDS(gstep_simulation_resume(simulation, step)));
}

FUNCTION(set_number) {
    gstep_simulation *simulation;
    const char *name;
    PyObject *value;
    if (!PyArg_ParseTuple(arguments, "O&sO", to_simulation, &simulation, &name, &value)) return nullptr;
    bool is_integer = PyIndex_Check(value);
    long long integer = is_integer ? PyLong_AsLongLong(value) : 0;
    double real = is_integer ? 0 : PyFloat_AsDouble(value);
    return none_if(!PyErr_Occurred() && SUCCEEDS(is_integer ? gstep_simulation_set_integer(simulation, name, integer)
                                                            : gstep_simulation_set(simulation, name, real)));
}

FUNCTION(get_number) {
    gstep_simulation *simulation;
    const char *name;
    int is_integer;
    int64_t integer;
    double real;
    if (!PyArg_ParseTuple(arguments, "O&sp", to_simulation, &simulation, &name, &is_integer)) return nullptr;
    if (is_integer)
        return SUCCEEDS(gstep_simulation_get_integer(simulation, name, &integer)) ? PyLong_FromLongLong(integer)
                                                                                  : nullptr;
    return SUCCEEDS(gstep_simulation_get(simulation, name, &real)) ? PyFloat_FromDouble(real) : nullptr;
}

FUNCTION(get_array) {
    gstep_simulation *simulation;
    const char *name;
    gstep_array *array;
    if (!PyArg_ParseTuple(arguments, "O&s", to_simulation, &simulation, &name) ||
        !SUCCEEDS(gstep_simulation_array(simulation, name, &array)))
        return nullptr;
    return new_array(array);
}

static void free_record(PyObject *capsule) {
    gstep_record *record = PyCapsule_GetPointer(capsule, nullptr);
    gstep_record_free(record);
    PyMem_Free(record);
}

// Its layout, the addresses of its steps and values, and their owner.
FUNCTION(get_record) {
    gstep_simulation *simulation;
    const char *name;
    gstep_record record;
    if (!PyArg_ParseTuple(arguments, "O&s", to_simulation, &simulation, &name) ||
        !SUCCEEDS(gstep_simulation_record(simulation, name, &record)))
        return nullptr;
    gstep_record *kept = PyMem_Malloc(sizeof *kept);
    PyObject *owner = kept ? PyCapsule_New(kept, nullptr, free_record) : PyErr_NoMemory();
    if (!kept || !owner) {
        gstep_record_free(&record);
        PyMem_Free(kept);
        return nullptr;
    }
    *kept = record;
    return Py_BuildValue("NKKN", from_layout(record.layout), (uintptr_t)record.steps, (uintptr_t)record.values, owner);
}

PyMethodDef simulation_functions[] = {
    LISTED(parse_program),  LISTED(list_symbols), LISTED(explain),    LISTED(create_simulation),
    LISTED(run_simulation), LISTED(cancel),       LISTED(resume),     LISTED(set_number),
    LISTED(get_number),     LISTED(get_array),    LISTED(get_record), {nullptr}};
