/* Device and pinned memory, copies and fills. */
#include "backends/gpu/gpu.h"

_Static_assert((int)PFAT_HOST_PORTABLE == PF_GPU_HOST_PORTABLE &&
                   (int)PFAT_HOST_MAPPED == PF_GPU_HOST_MAPPED &&
                   (int)PFAT_HOST_WRITE_COMBINED == PF_GPU_HOST_WRITE_COMBINED &&
                   (int)PFAT_HOST_PORTABLE == PF_GPU_REGISTER_PORTABLE &&
                   (int)PFAT_HOST_MAPPED == PF_GPU_REGISTER_MAPPED,
               "the public flags are passed on unchanged");

/* CUDA calls a size that no device could have an invalid value. */
static pfat_status allocation_status(pfat_status status, pfat_status exhausted, size_t size) {
    if (status != PFAT_ERROR_OUT_OF_DEVICE_MEMORY && status != PFAT_ERROR_INVALID_ARGUMENT)
        return status;
    return pf_fail_within(exhausted, "cannot allocate %zu bytes", size);
}

static pfat_status allocate(void *device, size_t size, bool managed, pfat_ptr *out_address) {
    if (managed)
        PF_GPU_RETURN(device, pf_gpu(device)->alloc_managed, out_address, size, PF_GPU_ATTACH_GLOBAL);
    PF_GPU_RETURN(device, pf_gpu(device)->alloc, out_address, size);
}

pfat_status pf_gpu_alloc(void *device, size_t size, bool managed, pfat_ptr *out_address) {
    return allocation_status(allocate(device, size, managed, out_address), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                             size);
}

pfat_status pf_gpu_prefetch(void *device, void *stream, pfat_ptr address, size_t size, bool to_host) {
    enum {
        HOST = -1 /* CU_DEVICE_CPU, and hipCpuDeviceId */
    };
    PF_GPU_RETURN(device, pf_gpu(device)->prefetch, address, size,
                  to_host ? HOST : ((const pf_gpu_device *)device)->handle, stream);
}

pfat_status pf_gpu_free(void *device, pfat_ptr address) {
    PF_GPU_RETURN(device, pf_gpu(device)->free, address);
}

pfat_status pf_gpu_stream_alloc(void *device, void *stream, size_t size, pfat_ptr *out_address) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_alloc, out_address, size, stream);
}

pfat_status pf_gpu_stream_free(void *device, void *stream, pfat_ptr address) {
    PF_GPU_RETURN(device, pf_gpu(device)->stream_free, address, stream);
}

pfat_status pf_gpu_memory(void *device, uint64_t *out_free, uint64_t *out_total) {
    PF_GPU_RETURN(device, pf_gpu(device)->memory, out_free, out_total);
}

pfat_status pf_gpu_host_alloc(void *device, size_t size, uint32_t flags, void **out_memory) {
    const pf_gpu_api *api = pf_gpu(device);
    int result;
    PF_GPU_RUN(result, device, api->host_alloc(out_memory, size, flags));
    if (result == PF_GPU_OUT_OF_MEMORY)
        return pf_fail(PFAT_ERROR_OUT_OF_MEMORY,
                       "cannot pin %zu bytes of host memory. Free other pinned memory, or ask for less",
                       size);
    return allocation_status(pf_gpu_status(pf_gpu_driver_of(device), (const void *)&api->host_alloc, result),
                             PFAT_ERROR_OUT_OF_MEMORY, size);
}

pfat_status pf_gpu_host_free(void *device, void *memory) {
    PF_GPU_RETURN(device, pf_gpu(device)->host_free, memory);
}

pfat_status pf_gpu_host_register(void *device, void *memory, size_t size, uint32_t flags) {
    PF_GPU_RETURN(device, pf_gpu(device)->host_register, memory, size, flags);
}

pfat_status pf_gpu_host_unregister(void *device, void *memory) {
    PF_GPU_RETURN(device, pf_gpu(device)->host_unregister, memory);
}

pfat_status pf_gpu_host_address(void *device, void *memory, pfat_ptr *out_address) {
    PF_GPU_RETURN(device, pf_gpu(device)->host_address, out_address, memory, 0);
}

pfat_status pf_gpu_copy(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, pfat_ptr from,
                        size_t size) {
    const pf_gpu_api *api = pf_gpu(device);
    int (*const *const by_kind[])(pfat_ptr, pfat_ptr, size_t, void *) = {
        [PF_COPY_TO_DEVICE] = &api->upload,
        [PF_COPY_TO_HOST] = &api->download,
        [PF_COPY_ON_DEVICE] = &api->copy,
    };
    PF_GPU_RETURN(device, *by_kind[kind], to, from, size, stream);
}

pfat_status pf_gpu_copy_rows(void *device, void *stream, pf_copy_kind kind, pfat_ptr to, size_t to_pitch,
                             pfat_ptr from, size_t from_pitch, size_t row_bytes, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        PF_TRY(pf_gpu_copy(device, stream, kind, to + row * to_pitch, from + row * from_pitch, row_bytes));
    return PFAT_OK;
}

pfat_status pf_gpu_fill(void *device, void *stream, pfat_ptr to, uint32_t value, size_t width, size_t count) {
    if (width == 1)
        PF_GPU_RETURN(device, pf_gpu(device)->fill_8, to, (unsigned char)value, count, stream);
    PF_GPU_RETURN(device, pf_gpu(device)->fill_32, to, value, count, stream);
}
