/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_BUILTIN_TYPES_H
#define POLYFAT_CUDA_BUILTIN_TYPES_H

#include "cuda_runtime.h"

#endif
