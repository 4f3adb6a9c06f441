#include "python/core/core.h"

#include <string.h>

static _Thread_local PyThreadState *suspended;

void release_gil(void) {
    suspended = PyEval_SaveThread();
}

pfat_status acquire_gil(pfat_status status) {
    PyEval_RestoreThread(suspended);
    return status;
}

/* A last release may wait for the device. */
#define DEFINE_HANDLE(kind)                                                                                  \
    int as_##kind(PyObject *capsule, void *out_handle) {                                                     \
        *(pfat_##kind **)out_handle = PyCapsule_GetPointer(capsule, "pfat_" #kind);                          \
        return *(pfat_##kind **)out_handle != NULL;                                                          \
    }                                                                                                        \
    static void release_##kind(PyObject *capsule) {                                                          \
        pfat_##kind *handle = PyCapsule_GetPointer(capsule, "pfat_" #kind);                                  \
        (void)WITHOUT_GIL((pfat_##kind##_release(handle), PFAT_OK));                                         \
    }                                                                                                        \
    PyObject *new_##kind(pfat_status status, pfat_##kind *const *handle) {                                   \
        if (status != PFAT_OK)                                                                               \
            return raise_error(status);                                                                      \
        PyObject *capsule = PyCapsule_New(*handle, "pfat_" #kind, release_##kind);                           \
        if (!capsule)                                                                                        \
            pfat_##kind##_release(*handle);                                                                  \
        return capsule;                                                                                      \
    }
HANDLE_KINDS(DEFINE_HANDLE)

PyObject *text_of(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

PyObject *raise_error(pfat_status status) {
    PyObject *message = text_of(pfat_last_error());
    PyObject *errors = message ? PyImport_ImportModule("polyfat._errors") : NULL;
    PyObject *error = errors ? PyObject_CallMethod(errors, "Error", "Oi", message, (int)status) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

PyObject *none_or_error(pfat_status status) {
    return status == PFAT_OK ? Py_NewRef(Py_None) : raise_error(status);
}

PyObject *bytes_or_error(pfat_status status, pfat_bytes *bytes) {
    PyObject *result = status == PFAT_OK ? PyBytes_FromStringAndSize(bytes->data, (Py_ssize_t)bytes->size)
                                         : raise_error(status);
    pfat_bytes_free(bytes);
    return result;
}

void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

PyMODINIT_FUNC PyInit__core(void) { /* NOLINT(misc-use-internal-linkage) */
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "polyfat._core", .m_size = -1};
    PyMethodDef *const tables[] = {device_functions, dlpack_functions, fatbin_functions, gemm_functions,
                                   memory_functions, module_functions, stream_functions, NULL};
    PyObject *core = PyModule_Create(&definition);
    int failed = !core || add_launch_types(core) || PyModule_AddIntConstant(core, "VERSION", pfat_version());
    for (PyMethodDef *const *table = tables; *table && !failed; table++)
        failed = PyModule_AddFunctions(core, *table);
    if (failed)
        Py_CLEAR(core);
    return core;
}
