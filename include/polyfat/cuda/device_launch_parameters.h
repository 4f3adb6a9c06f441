/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_DEVICE_LAUNCH_PARAMETERS_H
#define POLYFAT_CUDA_DEVICE_LAUNCH_PARAMETERS_H

#include "cuda_runtime.h"

#endif
