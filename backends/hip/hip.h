/* What the files of the HIP backend share. */
#ifndef POLYFAT_BACKENDS_HIP_HIP_H
#define POLYFAT_BACKENDS_HIP_HIP_H

#include "backends/gpu/gpu.h"
#include "backends/hip/api.h"
#include "compilers/compiler.h"

extern const pf_driver pf_hip_driver;
extern const pf_compiler pf_hip_compiler;

static inline const pf_hip_api *pf_hip(const void *device) {
    return (const pf_hip_api *)pf_gpu(device);
}

/* HIP writes 6.3.42134 as 60342134; selection wants 6030. */
static inline uint32_t pf_hip_version(const pf_gpu_driver *driver) {
    return (uint32_t)(driver->version / 10000000 * 1000 + driver->version / 100000 % 100 * 10);
}

/* Opens `chosen` if it is set; else a copy already in the process, a soname, or one in ROCm's folders. */
pfat_status pf_hip_find_library(const char *chosen, void **out_library);

#endif
