/* The peer of the load, jit and launch suites: the CUDA driver, called directly. */
#ifndef POLYFAT_BENCH_RAW_CUDA_H
#define POLYFAT_BENCH_RAW_CUDA_H

#include "bench/bench.h"

typedef struct pf_raw_cuda {
    int (*set_context)(void *context);
    int (*load)(void **module, const void *image);
    int (*unload)(void *module);
    int (*function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream, void **params,
                  void **extra);
    void *context; /* the primary one, which lives as long as the device */
} pf_raw_cuda;

/* Binds the driver that serves this device, and makes its context current. */
pfat_status pf_raw_cuda_open(pfat_device *device, pf_raw_cuda *cuda);

pfat_status pf_raw_cuda_status(int result);

#endif
