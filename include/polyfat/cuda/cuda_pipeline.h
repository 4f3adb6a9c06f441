/* Of this header of CUDA's, only the C functions are here. */
#ifndef POLYFAT_CUDA_CUDA_PIPELINE_H
#define POLYFAT_CUDA_CUDA_PIPELINE_H

#include "cuda_pipeline_primitives.h"

#endif
