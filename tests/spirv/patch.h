/* SPIR-V for the tests: a unit of a fatbin, and modules that no compiler here would make. */
#ifndef POLYFAT_TESTS_SPIRV_PATCH_H
#define POLYFAT_TESTS_SPIRV_PATCH_H

#include "fatbin/images/spirv_words.h"

/* Modules that are only compiled, or refused. */
#define EXTRAS "tests/spirv/extras.pfat"

/* `fatbin` is under the build folder. */
pfat_bytes unit_spirv(const char *fatbin, const char *unit);

/* A good module with one more instruction, put before the first that has the opcode `before`. */
pfat_bytes with_instruction(uint32_t before, const uint32_t *instruction);

/* Modules that every route must refuse, with a part of the message. */
typedef struct unsupported_module {
    pfat_bytes (*make)(void);
    const char *reason;
} unsupported_module;

extern const unsupported_module unsupported[];
extern const size_t unsupported_count;

#endif
