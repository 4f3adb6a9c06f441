/* Allocating device memory, and pinning the host's. */
#include "loader/device.h"

static pfat_status allocate(pfat_device *device, size_t size, bool managed, pfat_ptr *out_address) {
    PF_TRY(pf_device_enter(device, managed ? PFAT_CAN_MANAGED_MEMORY : 0));
    return size ? PF_DRIVE(device, alloc, size, managed, out_address) : PFAT_OK;
}

pfat_status pfat_alloc(pfat_device *device, size_t size, pfat_ptr *out_address) {
    PF_REQUIRE(out_address);
    *out_address = 0;
    PF_REQUIRE(device);
    return allocate(device, size, false, out_address);
}

pfat_status pfat_alloc_managed(pfat_device *device, size_t size, pfat_ptr *out_address) {
    PF_REQUIRE(out_address);
    *out_address = 0;
    PF_REQUIRE(device);
    return allocate(device, size, true, out_address);
}

pfat_status pfat_prefetch(pfat_stream *stream, pfat_ptr address, size_t size, bool to_host) {
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_PREFETCH));
    return size && stream->device->ops->prefetch
               ? PF_DRIVE(stream->device, prefetch, stream->native, address, size, to_host)
               : PFAT_OK;
}

pfat_status pfat_free(pfat_device *device, pfat_ptr address) {
    if (!address)
        return PFAT_OK;
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    return PF_DRIVE(device, free, address);
}

pfat_status pfat_stream_alloc(pfat_stream *stream, size_t size, pfat_ptr *out_address) {
    PF_REQUIRE(out_address);
    *out_address = 0;
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_STREAM_ALLOC));
    return size ? PF_DRIVE(stream->device, stream_alloc, stream->native, size, out_address) : PFAT_OK;
}

pfat_status pfat_stream_free(pfat_stream *stream, pfat_ptr address) {
    PF_REQUIRE(stream);
    PF_TRY(pf_device_enter(stream->device, PFAT_CAN_STREAM_ALLOC));
    return address ? PF_DRIVE(stream->device, stream_free, stream->native, address) : PFAT_OK;
}

pfat_status pfat_device_memory(pfat_device *device, uint64_t *out_free, uint64_t *out_total) {
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, PFAT_CAN_FREE_MEMORY));
    uint64_t unwanted = 0;
    return PF_DRIVE(device, memory, out_free ? out_free : &unwanted, out_total ? out_total : &unwanted);
}

static pfat_status enter_with_host_flags(const pfat_device *device, uint32_t flags, uint32_t allowed,
                                         uint64_t capabilities) {
    if (flags & ~allowed)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "host memory flags 0x%x do not apply to this call",
                       flags & ~allowed);
    return pf_device_enter(device, capabilities | (flags & PFAT_HOST_MAPPED ? PFAT_CAN_MAPPED_MEMORY : 0));
}

pfat_status pfat_host_alloc(pfat_device *device, size_t size, uint32_t flags, void **out_memory) {
    PF_REQUIRE(out_memory);
    *out_memory = NULL;
    PF_REQUIRE(device);
    PF_TRY(enter_with_host_flags(device, flags,
                                 PFAT_HOST_PORTABLE | PFAT_HOST_MAPPED | PFAT_HOST_WRITE_COMBINED, 0));
    return size ? PF_DRIVE(device, host_alloc, size, flags, out_memory) : PFAT_OK;
}

pfat_status pfat_host_free(pfat_device *device, void *memory) {
    if (!memory)
        return PFAT_OK;
    PF_REQUIRE(device);
    PF_TRY(pf_device_enter(device, 0));
    return PF_DRIVE(device, host_free, memory);
}

pfat_status pfat_host_register(pfat_device *device, void *memory, size_t size, uint32_t flags) {
    PF_REQUIRE(device);
    PF_REQUIRE(memory);
    PF_TRY(enter_with_host_flags(device, flags, PFAT_HOST_PORTABLE | PFAT_HOST_MAPPED,
                                 PFAT_CAN_REGISTER_MEMORY));
    if (!size)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s: the size is zero", __func__);
    return PF_DRIVE(device, host_register, memory, size, flags);
}

pfat_status pfat_host_unregister(pfat_device *device, void *memory) {
    PF_REQUIRE(device);
    PF_REQUIRE(memory);
    PF_TRY(pf_device_enter(device, PFAT_CAN_REGISTER_MEMORY));
    return PF_DRIVE(device, host_unregister, memory);
}

pfat_status pfat_host_address(pfat_device *device, void *memory, pfat_ptr *out_address) {
    PF_REQUIRE(out_address);
    *out_address = 0;
    PF_REQUIRE(device);
    PF_REQUIRE(memory);
    PF_TRY(pf_device_enter(device, PFAT_CAN_MAPPED_MEMORY));
    return PF_DRIVE(device, host_address, memory, out_address);
}
