/* An OpenCL driver that is PoCL with some answers changed, so that real kernels run down the backend's other
 * paths. */
#ifndef POLYFAT_TESTS_SPIRV_OPENCL_SHIM_H
#define POLYFAT_TESTS_SPIRV_OPENCL_SHIM_H

#include <stddef.h>
#include <stdint.h>

/* The library exports one of these as `opencl_shim`. A field that is zero leaves PoCL's answer. */
typedef struct shim_state {
    const char *extensions;
    const char *il_version;
    const char *driver_version;
    uint64_t svm_capabilities;
    uint64_t execution_capabilities;
    uint64_t device_type;
    uint64_t largest_allocation; /* of shared virtual memory */
    uint32_t vendor_id;

    /* What the backend did. */
    unsigned modules_seen;
    unsigned indirect_permissions;
    size_t pointers_declared;
} shim_state;

#endif
