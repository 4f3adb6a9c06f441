/* Stands in front of the toolkit's header, which only nvcc can compile. */
#ifndef POLYFAT_CUDA_MMA_H
#define POLYFAT_CUDA_MMA_H

#error "wmma (mma.h) is supported only with nvcc"

#endif
