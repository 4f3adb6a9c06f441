/* What the fuzzers and the mutation tests do with each input. */
#ifndef POLYFAT_TESTS_FUZZ_EXERCISE_H
#define POLYFAT_TESTS_FUZZ_EXERCISE_H

#include <polyfat/base.h>

/* Opens the bytes, and calls everything that reads a fatbin. Whatever opens and verifies must also survive
 * being written and read back. Gives NULL, or the promise that was broken. */
const char *exercise_fatbin(const uint8_t *bytes, size_t size);

/* The same for the spelling of a target. */
const char *exercise_target(const char *spelling);

#endif
