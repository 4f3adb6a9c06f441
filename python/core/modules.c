#include "python/core/core.h"

FUNCTION(module_load) {
    pfat_device *device;
    pfat_fatbin *fatbin;
    pfat_module_options options = PFAT_SIZED(pfat_module_options);
    PARSE("O&O&Iz", as_device, &device, as_fatbin, &fatbin, &options.flags, &options.force_image);
    pfat_module *module;
    return new_module(WITHOUT_GIL(pfat_module_load_fatbin(device, fatbin, &options, &module)), &module);
}

/* The strings of a tuple of bytes, and a NULL, to be freed. NULL for an exception. */
static const char **strings_of(PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = count < 0 ? NULL : (const char **)PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (count >= 0 && !strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), (char **)&strings[i], NULL) != 0) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    }
    return strings;
}

FUNCTION(module_compile) {
    enum {
        LISTS = 4
    };
    pfat_device *device;
    const char *source;
    int is_path;
    PyObject *tuples[LISTS];
    pfat_compile_options options = PFAT_SIZED(pfat_compile_options);
    PARSE("O&ypzIi(OOOO)", as_device, &device, &source, &is_path, &options.name, &options.flags,
          &options.dialect, &tuples[0], &tuples[1], &tuples[2], &tuples[3]);
    const char **lists[LISTS] = {0};
    for (size_t i = 0; i < LISTS && !PyErr_Occurred(); i++)
        lists[i] = strings_of(tuples[i]);
    options.defines = lists[0];
    options.include_dirs = lists[1];
    options.nvcc_options = lists[2];
    options.clang_options = lists[3];
    PyObject *result = NULL;
    pfat_module *module;
    if (!PyErr_Occurred())
        result = new_module(WITHOUT_GIL((is_path ? pfat_module_compile_file
                                                 : pfat_module_compile)(device, source, &options, &module)),
                            &module);
    for (size_t i = 0; i < LISTS; i++)
        PyMem_Free((void *)lists[i]);
    return result;
}

FUNCTION(module_fatbin) {
    pfat_module *module;
    PARSE("O&", as_module, &module);
    pfat_fatbin *fatbin = pfat_module_fatbin(module);
    pfat_fatbin_retain(fatbin);
    return new_fatbin(PFAT_OK, &fatbin);
}

/* In the order of Report's fields. */
FUNCTION(module_report) {
    pfat_module *module;
    Py_ssize_t unit;
    PARSE("O&n", as_module, &module, &unit);
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    const pfat_status status = WITHOUT_GIL(pfat_module_report(module, (size_t)unit, &report));
    if (status != PFAT_OK)
        return raise_error(status);
    return Py_BuildValue("NNNNNdddd", text_of(report.unit), text_of(report.target), text_of(report.reasons),
                         text_of(report.log), PyBool_FromLong(report.cache_hit), report.decode_ms,
                         report.cache_ms, report.compile_ms, report.driver_ms);
}

FUNCTION(module_global) {
    pfat_module *module;
    const char *unit;
    const char *name;
    PARSE("O&zs", as_module, &module, &unit, &name);
    pfat_ptr address = 0;
    size_t size = 0;
    const pfat_status status = WITHOUT_GIL(pfat_module_global(module, unit, name, &address, &size));
    return status == PFAT_OK ? Py_BuildValue("Kn", address, size) : raise_error(status);
}

FUNCTION(module_kernel) {
    pfat_module *module;
    const char *unit;
    const char *name;
    PARSE("O&zs", as_module, &module, &unit, &name);
    pfat_kernel *kernel;
    return new_kernel(WITHOUT_GIL(pfat_module_unit_kernel(module, unit, name, &kernel)), &kernel);
}

/* Its name, and each parameter's type and size. */
PyObject *describe_signature(const pfat_signature *signature) {
    pfat_type *types = PyMem_Calloc(signature->param_count + 1, sizeof *types);
    if (!types)
        return PyErr_NoMemory();
    const pfat_status status = pfat_signature_types(signature, types);
    PyObject *list = status == PFAT_OK ? PyList_New(0) : raise_error(status);
    for (uint32_t i = 0; list && i < signature->param_count; i++) {
        const pfat_param *param = &signature->params[i];
        append(&list,
               Py_BuildValue("sI", param->kind == PFAT_PARAM_LOCAL ? "local" : pfat_type_name(types[i]),
                             param->size));
    }
    PyMem_Free(types);
    return list ? Py_BuildValue("NN", text_of(signature->name), list) : NULL;
}

/* The signature, the unit, and KernelInfo's fields. */
FUNCTION(kernel_info) {
    pfat_kernel *kernel;
    PARSE("O&", as_kernel, &kernel);
    pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
    const pfat_status status = pfat_kernel_get_info(kernel, &info);
    if (status != PFAT_OK)
        return raise_error(status);
    return Py_BuildValue("Nn(IIIIII)", describe_signature(info.signature), info.unit, info.warp_size,
                         info.max_block_threads, info.static_shared_bytes, info.max_dynamic_shared_bytes,
                         info.registers, info.local_bytes);
}

/* In the order of Tuning's fields, with its flags as one number. */
FUNCTION(kernel_tuning) {
    pfat_kernel *kernel;
    PARSE("O&", as_kernel, &kernel);
    pfat_tuning tuning = PFAT_SIZED(pfat_tuning);
    const pfat_status status = pfat_kernel_tuning(kernel, &tuning);
    if (status != PFAT_OK)
        return status == PFAT_ERROR_NOT_FOUND ? Py_NewRef(Py_None) : raise_error(status);
    return Py_BuildValue("NN(III)(III)Id(III)K", text_of(tuning.model), text_of(tuning.defines),
                         TRIPLE(tuning.grid), TRIPLE(tuning.block), tuning.shared_bytes,
                         (double)tuning.run_ns / 1e6, TRIPLE(tuning.cluster),
                         (unsigned long long)tuning.launch_flags);
}

FUNCTION(kernel_expect) {
    pfat_kernel *kernel;
    const char *types;
    PARSE("O&s", as_kernel, &kernel, &types);
    return none_or_error(pfat_kernel_expect(kernel, types));
}

PyMethodDef module_functions[] = {ENTRY(module_load),   ENTRY(module_compile),
                                  ENTRY(module_fatbin), ENTRY(module_report),
                                  ENTRY(module_global), ENTRY(module_kernel),
                                  ENTRY(kernel_info),   ENTRY(kernel_tuning),
                                  ENTRY(kernel_expect), {0}};
