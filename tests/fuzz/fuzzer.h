/* What every libFuzzer target uses. libFuzzer keeps the input that aborts. */
#ifndef POLYFAT_TESTS_FUZZ_FUZZER_H
#define POLYFAT_TESTS_FUZZ_FUZZER_H

#include <polyfat/base.h>

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition)
        abort();
}

static inline void require_no_problem(const char *problem) {
    if (problem)
        (void)fprintf(stderr, "%s: %s\n", problem, pfat_last_error());
    require(!problem);
}

#endif
