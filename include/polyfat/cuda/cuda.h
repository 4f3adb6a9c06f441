/* The driver's interface is plain C, so the toolkit's header serves. Most sources that include it use none of
 * it. */
#ifndef POLYFAT_CUDA_CUDA_H
#define POLYFAT_CUDA_CUDA_H

#if __has_include_next(<cuda.h>)
#include_next <cuda.h>
#else
#define CUDA_VERSION 13000
#endif

#endif
