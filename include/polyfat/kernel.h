/* One kernel source for NVIDIA, AMD, SPIR-V and the CPU. This header is for device code: compile it with
 * polyfat_embed() or polyfat_add_fatbin(), which include it for you.
 *
 *     extern "C" __global__ void scale(float *x, float factor, int n) {
 *         int i = blockIdx.x * blockDim.x + threadIdx.x;
 *         if (i < n)
 *             x[i] *= factor;
 *     }
 *
 * Under nvcc and NVRTC, CUDA's own definitions are used. Under clang, the headers in polyfat/kernel/ supply
 * the same spellings, so that no vendor SDK is needed. docs/language.md lists them, and describes the two
 * dialects.
 *
 * Added to CUDA's vocabulary, on every target:
 *
 *     PFAT_TARGET_NVIDIA, _AMD, _SPIRV, _CPU        one is 1, the others 0
 *     PFAT_SHARED_PARAM, PFAT_SHARED_MEMORY(type)   dynamic shared memory
 *     pfat_lane_id()                                this thread's place in its warp
 *     pfat_float_to_f16(), pfat_f16_to_float()      IEEE half precision, as uint16_t
 *     pfat_float_to_bf16(), pfat_bf16_to_float()    bfloat16, as uint16_t
 *
 * The build says what it has set up, by defining these to 1:
 *
 *     PFAT_CUDA_DIALECT      the `cuda` dialect, under clang
 *     PFAT_CUDA_PROGRAM      the kernels are for libpolyfat-cudart
 *     PFAT_HOST_PASS         this pass compiles the host code, and only parses the kernels, as for the CPU
 *     PFAT_FAST_MATH         --fast-math, under clang
 *     PFAT_MATH_LIBDEVICE    the math library is NVIDIA's libdevice
 *     PFAT_MATH_OCML         it is ROCm's OCML. With neither, it has OpenCL's names
 *     PFAT_MATH_MISSING      no math library was found
 *     PFAT_SPIRV_PREPARED    polyfat-lower will write the SPIR-V
 */
#ifndef POLYFAT_KERNEL_H
#define POLYFAT_KERNEL_H

#ifdef __CUDACC_RTC__ /* which has no system headers */
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#else
#include <stddef.h>
#include <stdint.h>
#endif

#if defined(__POLYFAT_CPU__) || defined(PFAT_HOST_PASS)
#define PFAT_TARGET_CPU 1
#elif defined(__NVCC__) || defined(__CUDACC_RTC__) || defined(__NVPTX__)
#define PFAT_TARGET_NVIDIA 1
#elif defined(__AMDGCN__) /* amdgcnspirv too: it has AMD's built-ins, but no __gfx*__ macro */
#define PFAT_TARGET_AMD 1
#elif defined(__SPIRV__) && defined(__HIP__)
#define PFAT_TARGET_SPIRV 1
#else
#error "polyfat/kernel.h is for .cu files given to polyfat_embed(); host code includes polyfat.h"
#endif

#ifndef PFAT_TARGET_CPU
#define PFAT_TARGET_CPU 0
#endif
#ifndef PFAT_TARGET_NVIDIA
#define PFAT_TARGET_NVIDIA 0
#endif
#ifndef PFAT_TARGET_AMD
#define PFAT_TARGET_AMD 0
#endif
#ifndef PFAT_TARGET_SPIRV
#define PFAT_TARGET_SPIRV 0
#endif

#define PFAT_DEVICE_INLINE static __device__ __forceinline__

#if defined(__NVCC__) || defined(__CUDACC_RTC__)
PFAT_DEVICE_INLINE int pfat_lane_id() {
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

#include "kernel/assert.h"
#else
#include "kernel/language.h"
#include "kernel/vectors.h"

#if PFAT_TARGET_NVIDIA
#include "kernel/nvptx.h"
#elif PFAT_TARGET_AMD
#include "kernel/amdgcn.h"
#elif PFAT_TARGET_SPIRV
#include "kernel/spirv.h"
#else
#include "kernel/host.h"
#endif

#include "kernel/atomics.h"
#include "kernel/integer.h"
#include "kernel/math.h"
#include "kernel/memory.h"
#include "kernel/rounding.h"
#include "kernel/simd.h"
#include "kernel/threads.h"
#include "kernel/unsupported.h"
#include "kernel/warp.h"

#include "kernel/assert.h"
#endif

#include "kernel/half.h"

/* Dynamic shared memory: the launch's shared_bytes, aligned to 16. SPIR-V can receive it only as a
 * parameter, so put PFAT_SHARED_PARAM after the last one, with no comma. The caller passes no argument for
 * it. Use PFAT_SHARED_MEMORY in the kernel's own body, and hand the pointer to other functions.
 *
 *     extern "C" __global__ void reverse(float *x, int n PFAT_SHARED_PARAM) {
 *         float *tile = PFAT_SHARED_MEMORY(float);
 */
#if PFAT_TARGET_SPIRV
#define PFAT_SHARED_PARAM , __attribute__((address_space(3))) uint4 *pfat_shared_param
#define PFAT_SHARED_MEMORY(type) ((type *)(uint4 *)pfat_shared_param)
#else
extern __shared__ uint4 pfat_dynamic_shared[];
#define PFAT_SHARED_PARAM
#define PFAT_SHARED_MEMORY(type) ((type *)pfat_dynamic_shared)
#endif

#ifdef PFAT_CUDA_DIALECT
#include "kernel/cuda_dialect.h"
#endif

#endif
