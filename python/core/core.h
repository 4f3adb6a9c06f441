/* polyfat._core: the C API as plain functions, with each handle in a capsule. The classes, the checks and the
 * messages are in Python; only launch.c decides anything itself. _core.pyi has the functions' types. */
#ifndef POLYFAT_PYTHON_CORE_H
#define POLYFAT_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <polyfat.h>
#include <polyfat/gemm.h>

#define HANDLE_KINDS(X) X(runtime) X(device) X(module) X(kernel) X(stream) X(event) X(graph) X(fatbin) X(gemm)

/* as_KIND is a converter for PyArg_ParseTuple. new_KIND raises unless the status is PFAT_OK, and takes over
 * the reference in `*handle`, which it reads only then. */
#define DECLARE_HANDLE(kind)                                                                                 \
    int as_##kind(PyObject *capsule, void *out_handle);                                                      \
    PyObject *new_##kind(pfat_status status, pfat_##kind *const *handle);
HANDLE_KINDS(DECLARE_HANDLE)

/* Raises polyfat.Error with this thread's message, and gives NULL. */
PyObject *raise_error(pfat_status status);
PyObject *none_or_error(pfat_status status);

/* The status of a call, during which other Python threads run. */
#define WITHOUT_GIL(call) (release_gil(), acquire_gil(call))
void release_gil(void);
pfat_status acquire_gil(pfat_status status);

/* Names and messages need not be valid UTF-8. For Py_BuildValue's "N". */
PyObject *text_of(const char *text);

/* Frees the bytes. */
PyObject *bytes_or_error(pfat_status status, pfat_bytes *bytes);

/* Appends an item, which may be NULL for an exception, and releases it. After a failure `*list` is NULL. */
void append(PyObject **list, PyObject *item);

PyObject *describe_signature(const pfat_signature *signature);

#define TRIPLE(values) (values)[0], (values)[1], (values)[2]

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(core), PyObject *args)
#define ENTRY(name) {#name, name, METH_VARARGS, NULL}
#define PARSE(...)                                                                                           \
    do {                                                                                                     \
        if (!PyArg_ParseTuple(args, __VA_ARGS__))                                                            \
            return NULL;                                                                                     \
    } while (0)

extern PyMethodDef device_functions[], dlpack_functions[], fatbin_functions[], gemm_functions[],
    memory_functions[], module_functions[], stream_functions[];

/* Before a call that asks every stream whether it is capturing: its owner may have destroyed the last one
 * that a launch borrowed. */
void forget_borrowed_stream(void);

/* Nonzero for an exception. */
int add_launch_types(PyObject *core);

#endif
