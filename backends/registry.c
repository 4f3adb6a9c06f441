#include "loader/registry.h"

#include "backends/cpu/cpu.h"
#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "backends/opencl/device.h"

const pf_driver *const pf_drivers[PF_MAX_DRIVERS + 1] = {&pf_cuda_driver, &pf_hip_driver, &pf_cpu_driver,
                                                         &pf_opencl_driver};

#define PF_COMPILER(functions, ...) extern const pf_compiler functions; /* NOLINT(*redundant-declaration) */
#include "fatbin/select/compilers.def"
#undef PF_COMPILER

#define PF_COMPILER(functions, ...) &(functions),
const pf_compiler *const pf_compilers[PF_COMPILER_COUNT] = {
#include "fatbin/select/compilers.def"
};
