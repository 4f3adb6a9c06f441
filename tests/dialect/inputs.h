/* What each thread of the comparison with nvcc is given. */
#ifndef POLYFAT_TESTS_DIALECT_INPUTS_H
#define POLYFAT_TESTS_DIALECT_INPUTS_H

#include <stdint.h>

enum {
    EDGE_COUNT = 32,
    /* Each pair of edge values, and then as many random ones. */
    INPUT_COUNT = 2 * EDGE_COUNT * EDGE_COUNT,
    BLOCK_THREADS = 128
};

typedef struct operands {
    uint64_t integers[3];
    double doubles[3];
    float floats[3];
    uint32_t words[3];
    uint32_t halves[3]; /* pairs */
    uint32_t bfloats[3];
} operands;

/* Always the same. */
void make_inputs(operands inputs[INPUT_COUNT]);

#endif
