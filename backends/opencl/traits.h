/* What one OpenCL device is and can do, read without creating a context. */
#ifndef POLYFAT_BACKENDS_OPENCL_TRAITS_H
#define POLYFAT_BACKENDS_OPENCL_TRAITS_H

#include "backends/opencl/api.h"

#include <polyfat.h>

enum {
    PF_CL_VENDOR_AMD = 0x1002,
    PF_CL_VENDOR_NVIDIA = 0x10de,
    PF_CL_VENDOR_INTEL = 0x8086
};

/* A device as its driver lists it. */
typedef struct pf_cl_listing {
    pf_cl_api api;
    void *library;
    cl_platform_id platform;
    cl_device_id id;
} pf_cl_listing;

typedef struct pf_cl_traits {
    pfat_device_info info;
    char identity[512]; /* of the device and its compiler */
    char spirv_extensions[2048];
    uint64_t largest_allocation;
    uint32_t vendor_id;
    bool uses_usm; /* else shared virtual memory */
    bool doubles;
    bool atomics_64;
    bool exact_division; /* division and square root can be correctly rounded, as they are on the GPUs */
    bool native_kernels;
    bool is_pocl;
} pf_cl_traits;

/* Fails, with the reason, for a device that this backend cannot use. */
pfat_status pf_cl_traits_read(const pf_cl_listing *device, pf_cl_traits *traits);

#endif
