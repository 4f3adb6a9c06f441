/* Stands in front of the toolkit's header, which only nvcc can compile. */
#ifndef POLYFAT_CUDA_CURAND_KERNEL_H
#define POLYFAT_CUDA_CURAND_KERNEL_H

#error "cuRAND in kernels (curand_kernel.h) is supported only with nvcc"

#endif
