/* Makes clang look like nvcc to a whole CUDA source. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_CUDA_DIALECT_H
#define POLYFAT_KERNEL_CUDA_DIALECT_H

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1

#ifndef PFAT_CUDA_ARCH
#define PFAT_CUDA_ARCH 750 /* nvcc's default */
#endif
#undef __CUDA_ARCH_LIST__
#ifdef PFAT_HOST_PASS
#define __CUDA_ARCH_LIST__ PFAT_CUDA_ARCH
#else
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#if !PFAT_TARGET_NVIDIA
#undef __CUDA_ARCH__
#define __CUDA_ARCH__ PFAT_CUDA_ARCH
#endif
#endif

/* A source that serves both vendors would take its HIP branch. */
#undef __HIP__
#undef __HIPCC__
#undef __HIP_DEVICE_COMPILE__

/* Errors to clang, which nvcc accepts. */
#pragma clang diagnostic ignored "-Wc++11-narrowing"
#pragma clang diagnostic ignored "-Wregister"
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#pragma clang diagnostic ignored "-Wmissing-template-arg-list-after-template-kw"
#pragma clang diagnostic ignored "-Winvalid-constexpr"

/* nvcc includes these in every source, and programs rely on it. */
#include <assert.h>
#include <cmath>
#include <cstdlib>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

#include "../cuda/cuda_runtime.h"
#include "ordered_atomics.h"

#ifdef PFAT_HOST_PASS
#include "host_pass.h"
#endif

#endif
