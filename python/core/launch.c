/* kernel[grid, block](arguments...), with no Python code in the usual case.
 *
 * That case is plain numbers, polyfat's arrays and contiguous arrays of one library that has an exchange
 * table or is in DIRECT_EXPORTS, all of the right types and on one stream. Anything else, and so every
 * mistake, goes to the kernel's _launch in Python, which has all the rules and the messages. This file must
 * accept nothing that those rules refuse. */
#include "python/core/dlpack.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ARGUMENTS = 32,
    MOST_PARAMS = 512
};

/* The base of polyfat.Array. */
typedef struct memory {
    PyObject_HEAD pfat_ptr address;
    const pfat_device *device; /* whose kernels can reach it, or NULL */
    pfat_type element;
} memory;

/* The base of polyfat.Kernel. */
typedef struct launcher {
    PyObject_HEAD PyObject *parts; /* which keeps the next three alive */
    pfat_kernel *kernel;
    pfat_stream *default_stream;
    PyObject *entered_stream; /* a function that gives the stream of the enclosing `with`, or None */
    pfat_device *device;
    void *default_native;
    dl_device place;
    Py_ssize_t count;
    pfat_type types[MOST_ARGUMENTS];
} launcher;

typedef struct launch {
    PyObject_HEAD launcher *kernel;
    PyObject *stream;
    pfat_launch_config config;
} launch;

static PyTypeObject *memory_type;
static PyTypeObject *launch_type;
static PyObject *direct_exports; /* from a type to the function that gives its DLPack capsule */

/* The latest wrapper of another library's stream, kept since making one takes several calls of the driver. */
static struct {
    PyObject *capsule;
    pfat_stream *stream;
    void *native;
} borrowed;

/* Each element's name in DLPack, and an integer's range as far as long long has it. */
static const struct {
    uint8_t code;
    uint8_t bits;
    long long least;
    long long most;
} elements[] = {
    [PFAT_TYPE_BOOL] = {6, 8, 0, 0},          [PFAT_TYPE_I8] = {0, 8, INT8_MIN, INT8_MAX},
    [PFAT_TYPE_U8] = {1, 8, 0, UINT8_MAX},    [PFAT_TYPE_I16] = {0, 16, INT16_MIN, INT16_MAX},
    [PFAT_TYPE_U16] = {1, 16, 0, UINT16_MAX}, [PFAT_TYPE_I32] = {0, 32, INT32_MIN, INT32_MAX},
    [PFAT_TYPE_U32] = {1, 32, 0, UINT32_MAX}, [PFAT_TYPE_I64] = {0, 64, INT64_MIN, INT64_MAX},
    [PFAT_TYPE_U64] = {1, 64, 0, INT64_MAX},  [PFAT_TYPE_F16] = {2, 16, 0, 0},
    [PFAT_TYPE_BF16] = {4, 16, 0, 0},         [PFAT_TYPE_F32] = {2, 32, 0, 0},
    [PFAT_TYPE_F64] = {2, 64, 0, 0},
};

typedef struct call {
    pfat_arg args[MOST_ARGUMENTS];
    uint64_t values[MOST_ARGUMENTS];
    bool has_own_array;
    PyObject *foreign;           /* the latest array of another library */
    const dl_exchange *exchange; /* that library's, if it has one */
} call;

/* A last stride other than 1 is left to Python even for one element, since PyTorch's negated views have one.
 */
static bool is_contiguous(const dl_tensor *tensor) {
    int64_t stride = 1;
    for (int32_t axis = tensor->rank; tensor->strides && axis-- > 0; stride *= tensor->shape[axis])
        if (tensor->strides[axis] != stride && (tensor->shape[axis] != 1 || axis == tensor->rank - 1))
            return false;
    return tensor->rank > 0;
}

static bool has_element(const dl_tensor *tensor, pfat_type element) {
    const pfat_type last = element ? element : PFAT_TYPE_F64;
    for (pfat_type each = element ? element : PFAT_TYPE_BOOL; each <= last; each++)
        if (tensor->code == elements[each].code && tensor->bits == elements[each].bits)
            return tensor->lanes == 1;
    return false;
}

static bool take_tensor(const launcher *kernel, const dl_tensor *tensor, pfat_type element,
                        uint64_t *out_address) {
    *out_address = (uintptr_t)tensor->data + tensor->byte_offset;
    return *out_address && tensor->device.type == kernel->place.type &&
           tensor->device.id == kernel->place.id && has_element(tensor, element) &&
           !(*out_address & (tensor->bits / 8U - 1)) && is_contiguous(tensor);
}

static bool take_export(const launcher *kernel, PyObject *array, pfat_type element, uint64_t *out_address) {
    PyObject *exporter = PyDict_GetItem(direct_exports, (PyObject *)Py_TYPE(array));
    PyObject *capsule = exporter ? PyObject_CallFunctionObjArgs(exporter, array, NULL) : NULL;
    const dl_managed *managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
    const bool taken = managed && take_tensor(kernel, &managed->tensor, element, out_address);
    Py_XDECREF(capsule);
    return taken;
}

static bool take_array(const launcher *kernel, call *work, PyObject *array, pfat_type element,
                       uint64_t *out_address) {
    if (!work->foreign || Py_TYPE(array) != Py_TYPE(work->foreign)) {
        if (PyObject_TypeCheck(array, memory_type)) {
            const memory *own = (const memory *)array;
            *out_address = own->address;
            work->has_own_array = true;
            return own->device == kernel->device && (!element || own->element == element);
        }
        const dl_exchange *table = exchange_of(Py_TYPE(array));
        if (work->foreign && (!table || table != work->exchange))
            return false;
        work->exchange = table;
        work->foreign = array;
    }
    if (!work->exchange)
        return take_export(kernel, array, element, out_address);
    dl_tensor tensor;
    return work->exchange->borrow(array, &tensor) == 0 && take_tensor(kernel, &tensor, element, out_address);
}

/* Leaves the value in the low bytes, which come first on every processor that polyfat runs on. */
static bool take_number(PyObject *number, pfat_type type, uint64_t *out_value) {
    if (type == PFAT_TYPE_BOOL) {
        *out_value = number == Py_True;
        return PyBool_Check(number);
    }
    if (elements[type].most && PyLong_CheckExact(number)) {
        int overflow = 0;
        const long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
        *out_value = (uint64_t)value;
        return !overflow && value >= elements[type].least && value <= elements[type].most;
    }
    if (!PyFloat_CheckExact(number) || (type != PFAT_TYPE_F32 && type != PFAT_TYPE_F64))
        return false;
    const double value = PyFloat_AsDouble(number);
    if (type == PFAT_TYPE_F64)
        memcpy(out_value, &value, sizeof value);
    else if (fabs(value) <= FLT_MAX)
        memcpy(out_value, &(float){(float)value}, sizeof(float));
    return type == PFAT_TYPE_F64 || fabs(value) <= FLT_MAX;
}

static bool take_arguments(const launcher *kernel, PyObject *args, call *work) {
    if (PyTuple_Size(args) != kernel->count)
        return false;
    for (Py_ssize_t i = 0; i < kernel->count; i++) {
        const pfat_type element = kernel->types[i] % PFAT_TYPE_POINTER;
        const bool is_pointer = kernel->types[i] & PFAT_TYPE_POINTER;
        PyObject *value = PyTuple_GetItem(args, i);
        if (is_pointer ? !take_array(kernel, work, value, element, &work->values[i])
                       : !take_number(value, element, &work->values[i]))
            return false;
        work->args[i] =
            (pfat_arg){&work->values[i], is_pointer ? sizeof(pfat_ptr) : elements[element].bits / 8U};
    }
    return true;
}

/* A new reference to the capsule of the stream that was named or entered, or to None. A stream that Python
 * must hear of, such as one that it is capturing, has no capsule to give. */
static PyObject *chosen_stream(const launch *self) {
    static PyObject *attribute;
    PyObject *stream =
        self->stream == Py_None ? PyObject_CallNoArgs(self->kernel->entered_stream) : Py_NewRef(self->stream);
    if (!stream || stream == Py_None)
        return stream;
    if (!attribute)
        attribute = PyUnicode_InternFromString("_direct_handle");
    PyObject *capsule = attribute ? PyObject_GetAttr(stream, attribute) : NULL;
    Py_DECREF(stream);
    if (capsule == Py_None)
        Py_CLEAR(capsule);
    return capsule;
}

void forget_borrowed_stream(void) {
    Py_CLEAR(borrowed.capsule);
}

/* Leaves in `*owner` what keeps the stream. */
static pfat_stream *borrow_stream(const launcher *kernel, void *native, PyObject **owner) {
    PyObject *replaced = NULL;
    if (!borrowed.capsule || borrowed.native != native ||
        pfat_stream_device(borrowed.stream) != kernel->device) {
        pfat_stream *wrapper;
        PyObject *capsule = new_stream(pfat_stream_wrap(kernel->device, native, &wrapper), &wrapper);
        if (!capsule)
            return NULL;
        replaced = borrowed.capsule;
        borrowed.capsule = capsule;
        borrowed.stream = wrapper;
        borrowed.native = native;
    }
    pfat_stream *stream = borrowed.stream;
    *owner = Py_NewRef(borrowed.capsule);
    Py_XDECREF(replaced); /* last, since it lets other threads run */
    return stream;
}

static bool read_current_stream(const launcher *kernel, const call *work, void **out_native) {
    if (work->exchange)
        return work->exchange->current_stream(kernel->place.type, kernel->place.id, out_native) == 0;
    PyObject *number = PyObject_CallMethod((PyObject *)kernel, "_current_stream", "(O)", work->foreign);
    *out_native = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

/* Gives the stream that all the arrays are on, or NULL. */
static pfat_stream *common_stream(const launcher *kernel, const call *work, PyObject *chosen,
                                  PyObject **owner) {
    pfat_stream *stream = kernel->default_stream;
    if (chosen != Py_None &&
        (!as_stream(chosen, (void *)&stream) || pfat_stream_device(stream) != kernel->device))
        return NULL;
    if (!work->foreign || kernel->place.type == DL_CPU)
        return stream;
    void *native = NULL;
    if (!read_current_stream(kernel, work, &native))
        return NULL;
    if (native == (chosen == Py_None ? kernel->default_native : pfat_stream_native(stream)))
        return stream;
    return chosen == Py_None && !work->has_own_array ? borrow_stream(kernel, native, owner) : NULL;
}

/* A launch waits when the stream's queue is full, so it too releases the GIL. */
static pfat_status run(const launch *self, pfat_stream *stream, const call *work) {
    PyThreadState *thread = PyEval_SaveThread();
    pfat_status status =
        pfat_launch(self->kernel->kernel, stream, &self->config, work->args, (size_t)self->kernel->count);
    if (status == PFAT_OK && work->foreign && self->kernel->place.type == DL_CPU)
        status = pfat_sync(stream);
    PyEval_RestoreThread(thread);
    return status;
}

static PyObject *call_launch(PyObject *object, PyObject *args, PyObject *keywords) {
    const launch *self = (launch *)object;
    if (keywords && PyDict_Size(keywords))
        return PyErr_Format(PyExc_TypeError,
                            "a kernel takes its arguments by position; for a stream or shared "
                            "memory, write kernel[grid, block, shared, stream]");
    call work;
    work.has_own_array = false;
    work.foreign = NULL;
    work.exchange = NULL;
    PyObject *chosen = take_arguments(self->kernel, args, &work) ? chosen_stream(self) : NULL;
    PyObject *owner = NULL;
    pfat_stream *stream = chosen ? common_stream(self->kernel, &work, chosen, &owner) : NULL;
    if (!stream) {
        Py_XDECREF(chosen);
        PyErr_Clear();
        return PyObject_CallMethod((PyObject *)self->kernel, "_launch", "OOO", object, self->stream, args);
    }
    PyObject *result = none_or_error(run(self, stream, &work));
    Py_XDECREF(owner);
    Py_DECREF(chosen);
    return result;
}

/* Takes each argument as bytes, or as a number of bytes of shared memory. */
static PyObject *enqueue(PyObject *object, PyObject *args) {
    const launch *self = (launch *)object;
    pfat_stream *stream;
    PyObject *values;
    PARSE("O&O!", as_stream, &stream, &PyTuple_Type, &values);
    pfat_arg packed[MOST_PARAMS];
    Py_ssize_t count = 0;
    for (; count < PyTuple_Size(values) && count < MOST_PARAMS; count++) {
        PyObject *value = PyTuple_GetItem(values, count);
        packed[count] = PyBytes_Check(value)
                            ? (pfat_arg){PyBytes_AsString(value), (size_t)PyBytes_Size(value)}
                            : (pfat_arg){NULL, PyLong_AsSize_t(value)};
        if (PyErr_Occurred())
            return NULL;
    }
    return none_or_error(
        WITHOUT_GIL(pfat_launch(self->kernel->kernel, stream, &self->config, packed, (size_t)count)));
}

static PyObject *occupancy(PyObject *object, PyObject *Py_UNUSED(args)) {
    const launch *self = (launch *)object;
    uint32_t blocks = 0;
    const pfat_status status = pfat_kernel_occupancy(self->kernel->kernel, &self->config, &blocks);
    return status == PFAT_OK ? PyLong_FromUnsignedLong(blocks) : raise_error(status);
}

static void free_object(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static void free_launch(PyObject *object) {
    Py_DECREF(((launch *)object)->kernel);
    Py_DECREF(((launch *)object)->stream);
    free_object(object);
}

static PyObject *new_launch(PyObject *kernel, PyObject *stream, const pfat_launch_config *config) {
    if (!((launcher *)kernel)->parts)
        return PyErr_Format(PyExc_TypeError, "the kernel is not initialised");
    launch *self = PyObject_New(launch, launch_type);
    if (self) {
        self->kernel = (launcher *)Py_NewRef(kernel);
        self->stream = Py_NewRef(stream);
        self->config = *config;
    }
    return (PyObject *)self;
}

static bool take_size(PyObject *number, unsigned long least, uint32_t *out_size) {
    const unsigned long size = PyLong_CheckExact(number) ? PyLong_AsUnsignedLong(number) : ULONG_MAX;
    *out_size = (uint32_t)size;
    return size >= least && size <= UINT32_MAX;
}

static bool take_shape(PyObject *sizes, uint32_t shape[3]) {
    if (!PyTuple_CheckExact(sizes))
        return take_size(sizes, 1, shape);
    const Py_ssize_t rank = PyTuple_Size(sizes);
    for (Py_ssize_t axis = 0; axis < rank; axis++)
        if (axis == 3 || !take_size(PyTuple_GetItem(sizes, axis), 1, &shape[axis]))
            return false;
    return rank > 0;
}

static PyObject *subscript(PyObject *kernel, PyObject *key) {
    pfat_launch_config config = PFAT_SIZED(pfat_launch_config);
    const Py_ssize_t count = PyTuple_CheckExact(key) ? PyTuple_Size(key) : 0;
    if (count >= 2 && count <= 4 && take_shape(PyTuple_GetItem(key, 0), config.grid) &&
        take_shape(PyTuple_GetItem(key, 1), config.block) &&
        (count == 2 || take_size(PyTuple_GetItem(key, 2), 0, &config.shared_bytes)))
        return new_launch(kernel, count == 4 ? PyTuple_GetItem(key, 3) : Py_None, &config);
    PyErr_Clear();
    return PyObject_CallMethod(kernel, "_subscript", "(O)", key);
}

static PyObject *bind(PyObject *kernel, PyObject *args) {
    pfat_launch_config config = PFAT_SIZED(pfat_launch_config);
    PyObject *stream;
    PARSE("(III)(III)(III)IKO", config.grid, config.grid + 1, config.grid + 2, config.block, config.block + 1,
          config.block + 2, config.cluster, config.cluster + 1, config.cluster + 2, &config.shared_bytes,
          &config.flags, &stream);
    return new_launch(kernel, stream, &config);
}

/* The types come as bytes. */
static int init_launcher(PyObject *object, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    launcher *self = (launcher *)object;
    const uint8_t *types;
    if (self->parts) {
        PyErr_SetString(PyExc_TypeError, "the kernel is initialised already");
        return -1;
    }
    if (!PyArg_ParseTuple(args, "O&O&O(ii)y#", as_kernel, &self->kernel, as_stream, &self->default_stream,
                          &self->entered_stream, &self->place.type, &self->place.id, &types, &self->count))
        return -1;
    self->parts = Py_NewRef(args);
    self->device = pfat_stream_device(self->default_stream);
    self->default_native = pfat_stream_native(self->default_stream);
    for (Py_ssize_t i = 0; i < self->count; i++) {
        if (i == MOST_ARGUMENTS || types[i] == PFAT_TYPE_UNKNOWN ||
            types[i] % PFAT_TYPE_POINTER > PFAT_TYPE_F64)
            self->count = -1; /* which no call matches */
        else
            self->types[i] = types[i];
    }
    return 0;
}

static void free_launcher(PyObject *object) {
    Py_XDECREF(((launcher *)object)->parts);
    free_object(object);
}

static int init_memory(PyObject *object, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    memory *self = (memory *)object;
    PyObject *device;
    self->device = NULL;
    const bool parsed = PyArg_ParseTuple(args, "KIO", &self->address, &self->element, &device) &&
                        (device == Py_None || as_device(device, (void *)&self->device));
    return parsed ? 0 : -1;
}

static PyTypeObject *add_type(PyObject *core, const char *name, size_t size, unsigned flags,
                              PyType_Slot *slots) {
    PyObject *type = PyType_FromSpec(&(PyType_Spec){name, (int)size, 0, flags, slots});
    return type && PyModule_AddType(core, (PyTypeObject *)type) == 0 ? (PyTypeObject *)type : NULL;
}

int add_launch_types(PyObject *core) {
    static PyMethodDef launcher_methods[] = {{"_bind", bind, METH_VARARGS, NULL}, {0}};
    static PyMethodDef launch_methods[] = {
        {"_enqueue", enqueue, METH_VARARGS, NULL},
        {"occupancy", occupancy, METH_NOARGS, "How many blocks of this shape the device runs at once."},
        {0}};
    direct_exports = PyDict_New();
    if (PyModule_AddObjectRef(core, "DIRECT_EXPORTS", direct_exports) != 0)
        return 1;
    memory_type = add_type(core, "polyfat._core.Memory", sizeof(memory), Py_TPFLAGS_BASETYPE,
                           (PyType_Slot[]){{Py_tp_init, init_memory}, {0}});
    if (memory_type)
        launch_type = add_type(
            core, "polyfat.Launch", sizeof(launch), Py_TPFLAGS_DISALLOW_INSTANTIATION,
            (PyType_Slot[]){{Py_tp_doc, "A kernel with its shape and stream. Call it with the arguments."},
                            {Py_tp_call, call_launch},
                            {Py_tp_methods, launch_methods},
                            {Py_tp_dealloc, free_launch},
                            {0}});
    return !launch_type || !add_type(core, "polyfat._core.Launcher", sizeof(launcher), Py_TPFLAGS_BASETYPE,
                                     (PyType_Slot[]){{Py_tp_init, init_launcher},
                                                     {Py_mp_subscript, subscript},
                                                     {Py_tp_methods, launcher_methods},
                                                     {Py_tp_dealloc, free_launcher},
                                                     {0}});
}
