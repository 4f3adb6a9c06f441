/* Those of the vendors' real headers that are installed. */
#ifndef POLYFAT_TESTS_BACKENDS_VENDOR_HEADERS_H
#define POLYFAT_TESTS_BACKENDS_VENDOR_HEADERS_H

#pragma GCC system_header

#include <cstdlib>
#include <cstring>

#if __has_include(<cuda.h>)
#include <cuda.h>
#include <cudaTypedefs.h>
#endif

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#define HAS_NVRTC
#endif

#if __has_include(<nvJitLink.h>)
#include <nvJitLink.h>
#define HAS_NVJITLINK
#endif

/* As C, since its C++ half overloads the functions whose types are wanted. */
#if __has_include(<hip/hip_runtime_api.h>)
#define __HIP_PLATFORM_AMD__
#define _WCHAR_T /* a keyword here, which C's headers must not define */
#pragma push_macro("__cplusplus")
#undef __cplusplus
#include <hip/hip_runtime_api.h>
#pragma pop_macro("__cplusplus")
#endif

#endif
