/* What CUDA has here comes with cuda_runtime.h. */
#ifndef POLYFAT_CUDA_CHANNEL_DESCRIPTOR_H
#define POLYFAT_CUDA_CHANNEL_DESCRIPTOR_H

#include "cuda_runtime.h"

#endif
