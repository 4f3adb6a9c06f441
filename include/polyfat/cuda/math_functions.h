/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_MATH_FUNCTIONS_H
#define POLYFAT_CUDA_MATH_FUNCTIONS_H

#include "cuda_runtime.h"

#endif
