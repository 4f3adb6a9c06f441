/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_CUDA_PROFILER_API_H
#define POLYFAT_CUDA_CUDA_PROFILER_API_H

#include "cuda_runtime.h"

#endif
