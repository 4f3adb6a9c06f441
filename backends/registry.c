#include "loader/registry.h"

#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "backends/lower/lower.h"
#include "backends/opencl/device.h"

const pf_driver *const pf_drivers[PF_MAX_DRIVERS + 1] = {&pf_cuda_driver, &pf_hip_driver, &pf_opencl_driver};

const pf_compiler *const pf_compilers[PF_MAX_COMPILERS + 1] = {
    &pf_lower_ptx_compiler, &pf_lower_hsaco_compiler, &pf_cuda_compiler,
    &pf_nvjitlink_compiler, &pf_hip_compiler,         &pf_opencl_compiler,
};
