/* The libFuzzer target for the file format that PARSER names, or for the spelling of targets. Input keeps
 * that parser's magic number, so that the time goes to it. */
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/reseal.h"

#include <stdlib.h>
#include <string.h>

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *parser;
    size_t offset;
    const char *bytes;
    size_t size;
} magic_numbers[] = {
    {"cubin", 0, BYTES("\177ELF")},          {"cubin", 18, BYTES("\276\0")},
    {"hsaco", 0, BYTES("\177ELF")},          {"hsaco", 18, BYTES("\340\0")},
    {"spirv", 0, BYTES("\x03\x02\x23\x07")}, {"offload", 0, BYTES("\x10\xFF\x10\xAD")},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bool is_text = strcmp(PARSER, "target") == 0;
    uint8_t *input = size ? calloc(size + is_text, 1) : NULL; /* exact, so that ASan sees any overrun */
    if (!input)
        return 0;
    memcpy(input, data, size);
    for (size_t i = 0; i < sizeof magic_numbers / sizeof *magic_numbers; i++)
        if (strcmp(PARSER, magic_numbers[i].parser) == 0 &&
            magic_numbers[i].offset + magic_numbers[i].size <= size)
            memcpy(input + magic_numbers[i].offset, magic_numbers[i].bytes, magic_numbers[i].size);
    if (strcmp(PARSER, "pfat") == 0)
        reseal_pfat(input, size);

    const char *problem = is_text ? exercise_target((const char *)input) : exercise_fatbin(input, size);
    free(input);
    require_no_problem(problem);
    return 0;
}
