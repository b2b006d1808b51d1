// DLPack's capsules, in both directions and both layouts. Distributions still package a header without the newer one.
#include "core.h"

#include <stdlib.h>

constexpr int MAJOR_VERSION = 1;
constexpr int READ_ONLY = 1;
constexpr int IS_COPIED = 2;
constexpr int CUDA_MEMORY = 2;
constexpr int SIGNED = 0;
constexpr int UNSIGNED = 1;
constexpr int FLOAT = 2;
constexpr int BOOLEAN = 6;
static const uint8_t type_codes[] = {[GSTEP_BOOL] = BOOLEAN, [GSTEP_U8] = UNSIGNED, [GSTEP_I32] = SIGNED,
                                     [GSTEP_U32] = UNSIGNED, [GSTEP_I64] = SIGNED,  [GSTEP_F32] = FLOAT,
                                     [GSTEP_F64] = FLOAT};

struct tensor {
    void *data;
    int32_t device_type, device_id, rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

struct legacy {
    struct tensor tensor;
    void *context;
    void (*deleter)(struct legacy *);
};

struct versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned *);
    uint64_t flags;
    struct tensor tensor;
};

static const char legacy_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

static PyObject *list_of(const int64_t *numbers, int count) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list && numbers && i < count; i++) list = with_item(list, PyLong_FromLongLong(numbers[i]));
    return list;
}

// The capsule keeps its name, and so calls the deleter itself when its last reference goes.
static const struct tensor *open_capsule(PyObject *capsule, bool *is_read_only) {
    bool is_versioned = PyCapsule_IsValid(capsule, versioned_name);
    void *managed = PyCapsule_GetPointer(capsule, is_versioned ? versioned_name : legacy_name);
    if (!managed) return nullptr;
    const struct versioned *versioned = is_versioned ? managed : nullptr;
    if (versioned && versioned->major != MAJOR_VERSION) {
        PyErr_Format(PyExc_BufferError, "the array is in DLPack %u, but gridstep knows only version 1; copy it",
                     versioned->major);
        return nullptr;
    }
    *is_read_only = versioned && versioned->flags & (READ_ONLY | IS_COPIED); // Writing to a copy would be lost.
    return versioned ? &versioned->tensor : &((struct legacy *)managed)->tensor;
}

static gstep_type type_of_tensor(const struct tensor *t) {
    for (gstep_type type = GSTEP_BOOL; type <= GSTEP_F64; type++)
        if (t->code == type_codes[type] && t->bits == 8 * gstep_type_size(type) && t->lanes == 1) return type;
    return GSTEP_REAL;
}

static bool is_dense(const struct tensor *t) {
    int64_t stride = 1;
    for (int axis = t->rank - 1; axis >= 0 && t->strides; stride *= t->shape[axis--])
        if (t->shape[axis] > 1 && t->strides[axis] != stride) return false;
    return true;
}

FUNCTION(read_capsule) {
    PyObject *capsule;
    bool is_read_only;
    const struct tensor *t =
        PyArg_ParseTuple(arguments, "O", &capsule) ? open_capsule(capsule, &is_read_only) : nullptr;
    if (!t) return nullptr;
    return Py_BuildValue("KiNNN", (uintptr_t)t->data + t->byte_offset, type_of_tensor(t), list_of(t->shape, t->rank),
                         list_of(t->strides, t->rank), PyBool_FromLong(is_read_only));
}

// An array on the memory of a capsule from that CUDA device; or None, unless it is a dense one of a known type.
FUNCTION(wrap_capsule) {
    PyObject *capsule;
    gstep_device *device;
    int index;
    bool is_read_only;
    if (!PyArg_ParseTuple(arguments, "OO&i", &capsule, to_device, &device, &index)) return nullptr;
    const struct tensor *t = open_capsule(capsule, &is_read_only);
    if (!t) return nullptr;
    gstep_layout layout = {type_of_tensor(t), t->rank};
    if (t->device_type != CUDA_MEMORY || t->device_id != index || !t->data || !layout.type ||
        t->rank > GSTEP_MAX_RANK || !is_dense(t))
        Py_RETURN_NONE;
    for (int axis = 0; axis < t->rank; axis++) layout.shape[axis] = t->shape[axis];
    gstep_array *array;
    if (!SUCCEEDS(gstep_array_wrap(device, (char *)t->data + t->byte_offset, &layout, &array))) return nullptr;
    struct handle *handle = (struct handle *)new_array(array);
    if (handle) handle->owner = Py_NewRef(capsule), handle->is_read_only = is_read_only;
    return (PyObject *)handle;
}

struct export {
    union {
        struct legacy legacy;
        struct versioned versioned;
    };
    PyObject *array;
    int64_t shape[GSTEP_MAX_RANK], strides[GSTEP_MAX_RANK];
};

// A consumer may call this from any thread, and after Python has ended.
static void delete_export(struct export *export) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(export->array);
        PyGILState_Release(state);
    }
    free(export);
}

static void delete_legacy(struct legacy *managed) { delete_export(managed->context); }
static void delete_versioned(struct versioned *managed) { delete_export(managed->context); }

static void delete_unless_consumed(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, legacy_name) || PyCapsule_IsValid(capsule, versioned_name))
        delete_export(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

FUNCTION(make_capsule) {
    gstep_array *array;
    struct tensor tensor = {.lanes = 1};
    int is_versioned, is_copy;
    if (!PyArg_ParseTuple(arguments, "O&(ii)pp", to_array, &array, &tensor.device_type, &tensor.device_id,
                          &is_versioned, &is_copy) ||
        !SUCCEEDS(gstep_array_native(array, nullptr, &tensor.data)))
        return nullptr;
    struct export *export = malloc(sizeof *export);
    if (!export) return PyErr_NoMemory();
    export->array = Py_NewRef(PyTuple_GetItem(arguments, 0));
    gstep_layout layout = gstep_array_layout(array);
    for (int64_t axis = layout.rank - 1, stride = 1; axis >= 0; stride *= layout.shape[axis--])
        export->shape[axis] = layout.shape[axis], export->strides[axis] = stride;
    tensor.rank = layout.rank, tensor.code = type_codes[layout.type];
    tensor.bits = (uint8_t)(8 * gstep_type_size(layout.type));
    tensor.shape = export->shape, tensor.strides = export->strides;
    uint64_t flags = (((struct handle *)export->array)->is_read_only ? READ_ONLY : 0) | (is_copy ? IS_COPIED : 0);
    if (is_versioned)
        export->versioned = (struct versioned){MAJOR_VERSION, 0, export, delete_versioned, flags, tensor};
    else
        export->legacy = (struct legacy){tensor, export, delete_legacy};
    PyObject *capsule = PyCapsule_New(export, is_versioned ? versioned_name : legacy_name, delete_unless_consumed);
    if (!capsule) delete_export(export);
    return capsule;
}

PyMethodDef dlpack_functions[] = {LISTED(read_capsule), LISTED(wrap_capsule), LISTED(make_capsule), {nullptr}};
