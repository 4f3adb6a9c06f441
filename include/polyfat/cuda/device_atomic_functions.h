/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_DEVICE_ATOMIC_FUNCTIONS_H
#define POLYFAT_CUDA_DEVICE_ATOMIC_FUNCTIONS_H

#include "cuda_runtime.h"

#endif
