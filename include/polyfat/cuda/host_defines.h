/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_HOST_DEFINES_H
#define POLYFAT_CUDA_HOST_DEFINES_H

#include "cuda_runtime.h"

#endif
