/* The backend's own OpenCL declarations against Khronos's headers. A difference fails the build of this file.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stddef.h>
#include <stdint.h>

#define SAME_TYPE(first, second) __builtin_types_compatible_p(first, second)

_Static_assert(SAME_TYPE(cl_int, int32_t) && SAME_TYPE(cl_uint, uint32_t) && SAME_TYPE(cl_ulong, uint64_t),
               "integers");

#define PF_CL_CONSTANT(name, value) _Static_assert((name) == (value), #name);
#define PF_CL_ERROR(name, value) _Static_assert((name) == (value), #name);
#include "backends/opencl/constants.def"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define PF_CL_USM(name, result, parameters)                                                                  \
    _Static_assert(SAME_TYPE(__typeof__(name), result parameters), #name);
#define PF_CL_CORE(name, position, version, result, parameters)                                              \
    PF_CL_USM(name, result, parameters)                                                                      \
    _Static_assert(offsetof(cl_icd_dispatch, name) == (position) * sizeof(void *), #name);
/* NOLINTEND(bugprone-macro-parentheses) */
#include "backends/opencl/functions.def"
