/* What the conformance kernels and their tests share. */
#ifndef POLYFAT_TESTS_CONFORMANCE_KERNELS_H
#define POLYFAT_TESTS_CONFORMANCE_KERNELS_H

#include <stdint.h>

typedef struct mixed_record {
    double wide;
    int32_t numbers[5];
    int16_t narrow;
} mixed_record;

enum {
    BOUNDED_THREADS = 64,
    TILE_ROWS = 8,
    TILE_BYTES = 32
};

#endif
