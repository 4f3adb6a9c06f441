/* Reading other libraries' arrays, and lending ours. */
#include "python/core/dlpack.h"

#include <stdlib.h>

static const char plain_name[] = "dltensor";
static const char versioned_name[] = "dltensor_versioned";

static const dl_exchange *look_up_exchange(PyTypeObject *type) {
    static PyObject *attribute;
    if (!attribute)
        attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    PyObject *capsule = attribute ? PyObject_GetAttr((PyObject *)type, attribute) : NULL;
    const dl_exchange *table = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!table)
        PyErr_Clear();
    while (table && table->major != DL_MAJOR_VERSION)
        table = table->older;
    return table && table->borrow ? table : NULL;
}

/* DLPack lets a consumer keep a type's table. */
const dl_exchange *exchange_of(PyTypeObject *type) {
    static PyObject *latest_type;
    static const dl_exchange *latest_table;
    if ((PyObject *)type == latest_type)
        return latest_table;
    const dl_exchange *table = look_up_exchange(type);
    PyObject *replaced = latest_type;
    latest_type = Py_NewRef((PyObject *)type);
    latest_table = table;
    Py_XDECREF(replaced);
    return table;
}

static PyObject *tuple_of(const int64_t *numbers, int32_t count) {
    PyObject *list = PyList_New(0);
    for (int32_t i = 0; list && i < count; i++)
        append(&list, PyLong_FromLongLong(numbers[i]));
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

static PyObject *describe(const dl_tensor *tensor, bool read_only) {
    return Py_BuildValue("K(ii)(iii)NNN", (uintptr_t)tensor->data + tensor->byte_offset, tensor->device.type,
                         tensor->device.id, tensor->code, tensor->bits, tensor->lanes,
                         tuple_of(tensor->shape, tensor->rank),
                         tensor->strides ? tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
                         PyBool_FromLong(read_only));
}

/* Takes a capsule, which stays unconsumed and so keeps the memory, or an array with an exchange table. Gives
 * None for anything else. */
FUNCTION(dlpack_read) {
    PyObject *source;
    PARSE("O", &source);
    if (PyCapsule_IsValid(source, plain_name))
        return describe(&((dl_managed *)PyCapsule_GetPointer(source, plain_name))->tensor, false);
    if (PyCapsule_IsValid(source, versioned_name)) {
        const dl_versioned *managed = PyCapsule_GetPointer(source, versioned_name);
        return managed->major == DL_MAJOR_VERSION ? describe(&managed->tensor, managed->flags & DL_READ_ONLY)
                                                  : Py_NewRef(Py_None);
    }
    const dl_exchange *table = exchange_of(Py_TYPE(source));
    dl_tensor tensor;
    if (!table)
        Py_RETURN_NONE;
    return table->borrow(source, &tensor) == 0 ? describe(&tensor, false) : NULL;
}

FUNCTION(dlpack_stream) {
    PyObject *array;
    dl_device device;
    PARSE("O(ii)", &array, &device.type, &device.id);
    const dl_exchange *table = exchange_of(Py_TYPE(array));
    void *stream = NULL;
    if (!table)
        Py_RETURN_NONE;
    return table->current_stream(device.type, device.id, &stream) == 0 ? PyLong_FromVoidPtr(stream) : NULL;
}

/* Both forms of a lent array; its capsule has one of them. */
typedef struct loan {
    dl_managed plain;
    dl_versioned versioned;
    PyObject *owner;
    int64_t numbers[]; /* the shape, then the strides */
} loan;

/* A borrower may call this on any thread, and after the interpreter has gone. */
static void end_loan(loan *lent) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(lent->owner);
        PyGILState_Release(state);
    }
    free(lent);
}

static void delete_plain(dl_managed *managed) {
    end_loan(managed->context);
}

static void delete_versioned(dl_versioned *managed) {
    end_loan(managed->context);
}

/* A borrower renames the capsule, and then calls the deleter itself. */
static void drop_unused(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, plain_name))
        delete_plain(PyCapsule_GetPointer(capsule, plain_name));
    else if (PyCapsule_IsValid(capsule, versioned_name))
        delete_versioned(PyCapsule_GetPointer(capsule, versioned_name));
}

FUNCTION(dlpack_lend) {
    PyObject *owner;
    PyObject *shape;
    pfat_ptr address;
    int versioned;
    dl_tensor tensor = {.lanes = 1};
    PARSE("OK(ii)(bb)O!p", &owner, &address, &tensor.device.type, &tensor.device.id, &tensor.code,
          &tensor.bits, &PyTuple_Type, &shape, &versioned);
    tensor.rank = (int32_t)PyTuple_Size(shape);
    loan *lent = malloc(sizeof *lent + 2 * (size_t)tensor.rank * sizeof(int64_t));
    if (!lent)
        return PyErr_NoMemory();
    tensor.data = (void *)(uintptr_t)address;
    tensor.shape = lent->numbers;
    tensor.strides = lent->numbers + tensor.rank;
    uint64_t stride = 1;
    for (int32_t axis = tensor.rank; axis-- > 0; stride *= (uint64_t)tensor.shape[axis]) {
        tensor.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        tensor.strides[axis] = (int64_t)stride;
    }
    lent->plain = (dl_managed){tensor, lent, delete_plain};
    lent->versioned = (dl_versioned){DL_MAJOR_VERSION, 0, lent, delete_versioned, 0, tensor};
    lent->owner = Py_NewRef(owner);
    PyObject *capsule = PyErr_Occurred() ? NULL
                        : versioned      ? PyCapsule_New(&lent->versioned, versioned_name, drop_unused)
                                         : PyCapsule_New(&lent->plain, plain_name, drop_unused);
    if (!capsule)
        end_loan(lent);
    return capsule;
}

PyMethodDef dlpack_functions[] = {ENTRY(dlpack_read), ENTRY(dlpack_stream), ENTRY(dlpack_lend), {0}};
