#ifndef POLYFAT_TESTS_FUZZ_REQUIRE_H
#define POLYFAT_TESTS_FUZZ_REQUIRE_H

#include <stdbool.h>
#include <stdlib.h>

/* libFuzzer keeps the input that aborts. */
static inline void require(bool condition) {
    if (!condition)
        abort();
}

#endif
