#include "core.h"

FUNCTION(configure) {
    PyObject *arrays, *errors;
    if (!PyArg_ParseTuple(arguments, "OO", &arrays, &errors)) return nullptr;
    array_class = Py_NewRef(arrays), make_error = Py_NewRef(errors);
    Py_RETURN_NONE;
}

PyObject *with_item(PyObject *list, PyObject *item) {
    if (!item || PyList_Append(list, item)) Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

PyMODINIT_FUNC PyInit__core(void) { // NOLINT(bugprone-reserved-identifier): Python looks for this name.
    static PyMethodDef functions[] = {LISTED(configure), {nullptr}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gridstep._core", nullptr, -1, functions};
    PyMethodDef *tables[] = {device_functions,   array_functions,  dlpack_functions, simulation_functions,
                             operator_functions, kernel_functions, rank_functions};
    handle_type = (PyTypeObject *)PyType_FromSpec(&handle_spec);
    PyObject *module = handle_type ? PyModule_Create(&definition) : nullptr;
    bool failed = !module || PyModule_AddType(module, handle_type) ||
                  PyModule_AddStringConstant(module, "VERSION", GSTEP_VERSION);
    for (size_t i = 0; i < sizeof tables / sizeof *tables && !failed; i++)
        failed = PyModule_AddFunctions(module, tables[i]);
    if (failed) Py_CLEAR(module);
    return module;
}
