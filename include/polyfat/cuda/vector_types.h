/* CUDA's vector types come with polyfat/kernel.h. */
#ifndef POLYFAT_CUDA_VECTOR_TYPES_H
#define POLYFAT_CUDA_VECTOR_TYPES_H

#include "../kernel.h"

#endif
