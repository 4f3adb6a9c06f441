/* Allocating and copying. Host addresses are numbers too. */
#include "python/core/core.h"

static PyObject *address_or_error(pfat_status status, const pfat_ptr *address) {
    return status == PFAT_OK ? PyLong_FromUnsignedLongLong(*address) : raise_error(status);
}

static void *host(pfat_ptr address) {
    return (void *)(uintptr_t)address;
}

FUNCTION(alloc) {
    pfat_device *device;
    Py_ssize_t size;
    int managed;
    PARSE("O&np", as_device, &device, &size, &managed);
    pfat_ptr address = 0;
    return address_or_error(
        WITHOUT_GIL((managed ? pfat_alloc_managed : pfat_alloc)(device, (size_t)size, &address)), &address);
}

FUNCTION(device_free) {
    pfat_device *device;
    pfat_ptr address;
    PARSE("O&K", as_device, &device, &address);
    return none_or_error(WITHOUT_GIL(pfat_free(device, address)));
}

FUNCTION(host_alloc) {
    pfat_device *device;
    Py_ssize_t size;
    int mapped;
    PARSE("O&np", as_device, &device, &size, &mapped);
    void *memory = NULL;
    const pfat_status status =
        WITHOUT_GIL(pfat_host_alloc(device, (size_t)size, mapped ? PFAT_HOST_MAPPED : 0, &memory));
    return address_or_error(status, &(pfat_ptr){(uintptr_t)memory});
}

FUNCTION(host_free) {
    pfat_device *device;
    pfat_ptr address;
    PARSE("O&K", as_device, &device, &address);
    return none_or_error(WITHOUT_GIL(pfat_host_free(device, host(address))));
}

FUNCTION(host_address) {
    pfat_device *device;
    pfat_ptr address;
    PARSE("O&K", as_device, &device, &address);
    return address_or_error(pfat_host_address(device, host(address), &address), &address);
}

FUNCTION(stream_alloc) {
    pfat_stream *stream;
    Py_ssize_t size;
    PARSE("O&n", as_stream, &stream, &size);
    pfat_ptr address = 0;
    return address_or_error(WITHOUT_GIL(pfat_stream_alloc(stream, (size_t)size, &address)), &address);
}

FUNCTION(stream_free) {
    pfat_stream *stream;
    pfat_ptr address;
    PARSE("O&K", as_stream, &stream, &address);
    return none_or_error(WITHOUT_GIL(pfat_stream_free(stream, address)));
}

FUNCTION(copy) {
    pfat_stream *stream;
    pfat_ptr to;
    pfat_ptr from;
    int to_host;
    int from_host;
    Py_ssize_t size;
    PARSE("O&KpKpn", as_stream, &stream, &to, &to_host, &from, &from_host, &size);
    return none_or_error(WITHOUT_GIL(to_host     ? pfat_download(stream, host(to), from, (size_t)size)
                                     : from_host ? pfat_upload(stream, to, host(from), (size_t)size)
                                                 : pfat_copy(stream, to, from, (size_t)size)));
}

FUNCTION(copy_between) {
    pfat_stream *to_stream;
    pfat_stream *from_stream;
    pfat_ptr to;
    pfat_ptr from;
    Py_ssize_t size;
    PARSE("O&KO&Kn", as_stream, &to_stream, &to, as_stream, &from_stream, &from, &size);
    return none_or_error(WITHOUT_GIL(pfat_copy_between(to_stream, to, from_stream, from, (size_t)size)));
}

FUNCTION(clear) {
    pfat_stream *stream;
    pfat_ptr address;
    Py_ssize_t size;
    PARSE("O&Kn", as_stream, &stream, &address, &size);
    return none_or_error(WITHOUT_GIL(pfat_memset(stream, address, 0, (size_t)size)));
}

PyMethodDef memory_functions[] = {ENTRY(alloc),
                                  ENTRY(device_free),
                                  ENTRY(host_alloc),
                                  ENTRY(host_free),
                                  ENTRY(host_address),
                                  ENTRY(stream_alloc),
                                  ENTRY(stream_free),
                                  ENTRY(copy),
                                  ENTRY(copy_between),
                                  ENTRY(clear),
                                  {0}};
