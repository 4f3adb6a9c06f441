#include "python/core/core.h"

/* In the order of DeviceInfo's fields. */
static PyObject *describe_device(pfat_status status, const pfat_device_info *info) {
    if (status != PFAT_OK)
        return raise_error(status);
    return Py_BuildValue("ssNssNNKKKIIII(III)(III)", info->id, info->backend, text_of(info->name), info->uuid,
                         info->target, text_of(info->driver), PyBool_FromLong(info->type != PFAT_DEVICE_CPU),
                         info->capabilities, info->memory_bytes, info->l2_bytes, info->compute_units,
                         info->warp_size, info->max_block_threads, info->max_shared_bytes,
                         TRIPLE(info->max_block), TRIPLE(info->max_grid));
}

FUNCTION(runtime_create) {
    PARSE("");
    pfat_runtime *runtime;
    return new_runtime(pfat_runtime_create(NULL, &runtime), &runtime);
}

FUNCTION(runtime_devices) {
    pfat_runtime *runtime;
    PARSE("O&", as_runtime, &runtime);
    size_t count = 0;
    const pfat_status status = WITHOUT_GIL(pfat_runtime_device_count(runtime, &count));
    PyObject *list = status == PFAT_OK ? PyList_New(0) : raise_error(status);
    for (size_t i = 0; list && i < count; i++) {
        pfat_device_info info = PFAT_SIZED(pfat_device_info);
        append(&list, describe_device(pfat_runtime_device_info(runtime, i, &info), &info));
    }
    return list;
}

FUNCTION(device_open) {
    pfat_runtime *runtime;
    const char *which;
    int require_gpu;
    PARSE("O&sp", as_runtime, &runtime, &which, &require_gpu);
    const pfat_device_options options = {.struct_size = sizeof options, .require_gpu = require_gpu};
    pfat_device *device;
    return new_device(WITHOUT_GIL(pfat_device_open(runtime, which, &options, &device)), &device);
}

FUNCTION(device_info) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    return describe_device(pfat_device_get_info(device, &info), &info);
}

FUNCTION(device_sync) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    forget_borrowed_stream();
    return none_or_error(WITHOUT_GIL(pfat_device_sync(device)));
}

FUNCTION(device_collect) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    forget_borrowed_stream();
    return none_or_error(WITHOUT_GIL(pfat_device_collect(device)));
}

FUNCTION(device_memory) {
    pfat_device *device;
    PARSE("O&", as_device, &device);
    uint64_t unused = 0;
    const pfat_status status = pfat_device_memory(device, &unused, NULL);
    return status == PFAT_OK ? PyLong_FromUnsignedLongLong(unused) : raise_error(status);
}

PyMethodDef device_functions[] = {
    ENTRY(runtime_create), ENTRY(runtime_devices), ENTRY(device_open),   ENTRY(device_info),
    ENTRY(device_sync),    ENTRY(device_collect),  ENTRY(device_memory), {0}};
