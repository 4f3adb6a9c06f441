#include "bench/raw_cuda.h"

#include "common/library.h"

#include <string.h>

pfat_status pf_raw_cuda_status(int result) {
    return result ? pf_fail(PFAT_ERROR_DRIVER, "the CUDA driver gave error %d", result) : PFAT_OK;
}

pfat_status pf_raw_cuda_open(pfat_device *device, pf_raw_cuda *cuda) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(pfat_device_get_info(device, &info));
    void *library = strcmp(info.backend, "cuda") == 0 ? pf_library_loaded("libcuda.so.1") : NULL;
    int (*context_of)(void *stream, void **context) = NULL;
    if (!library || !pf_library_bind(library, "cuStreamGetCtx", (void *)&context_of) ||
        !pf_library_bind(library, "cuCtxSetCurrent", (void *)&cuda->set_context) ||
        !pf_library_bind(library, "cuModuleLoadData", (void *)&cuda->load) ||
        !pf_library_bind(library, "cuModuleUnload", (void *)&cuda->unload) ||
        !pf_library_bind(library, "cuModuleGetFunction", (void *)&cuda->function) ||
        !pf_library_bind(library, "cuLaunchKernel", (void *)&cuda->launch))
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "its peer is the CUDA driver, and %s is no CUDA device",
                       info.id);
    PF_TRY(pf_raw_cuda_status(context_of(pfat_stream_native(pfat_device_stream(device)), &cuda->context)));
    return pf_raw_cuda_status(cuda->set_context(cuda->context));
}
