/* Comparing a kernel's output with what was expected. */
#ifndef POLYFAT_TOOLS_HARNESS_DIFFERENCE_H
#define POLYFAT_TOOLS_HARNESS_DIFFERENCE_H

#include "tools/polyfat/harness/array.h"

/* A value passes if it is within absolute + relative * |expected|. Negative: the default for its type. */
typedef struct tolerance {
    double relative;
    double absolute;
} tolerance;

typedef struct difference {
    uint64_t mismatches;
    uint64_t first; /* the index of the first mismatch */
    double largest; /* of all values; infinite where one of two is no finite number */
    tolerance applied;
} difference;

/* The arrays have the same count, and any types. A NaN matches only a NaN. */
difference difference_between(const array *found, const array *expected, tolerance given);

/* "3 of 64 values differ, first [5]: 1.5, not 2 (...)" */
void describe_difference(pf_buffer *out, const difference *self, const array *found, const array *expected);

#endif
