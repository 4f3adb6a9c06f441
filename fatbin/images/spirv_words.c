#include "fatbin/images/spirv_words.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BOUND = 0x3fffff
};

static bool instructions_tile(const pf_spirv *module) {
    size_t position = PF_SPIRV_HEADER_WORDS;
    while (position < module->count && pf_spirv_length(module->words + position) != 0)
        position += pf_spirv_length(module->words + position);
    return position == module->count;
}

static pfat_status damaged(void) {
    return pf_fail(PFAT_ERROR_CORRUPT, "the SPIR-V module is damaged or cut short; build it again");
}

pfat_status pf_spirv_read(const void *bytes, size_t size, pf_spirv *out_module) {
    *out_module = (pf_spirv){0};
    uint32_t magic = 0;
    if (size >= sizeof magic)
        memcpy(&magic, bytes, sizeof magic);
    if (magic != PF_SPIRV_MAGIC && magic != __builtin_bswap32(PF_SPIRV_MAGIC))
        return pf_fail(PFAT_ERROR_FORMAT, "the input is not SPIR-V");
    const size_t count = size / sizeof(uint32_t);
    if (count < PF_SPIRV_HEADER_WORDS || size % sizeof(uint32_t) != 0)
        return damaged();

    pf_spirv module = {.words = calloc(count, sizeof(uint32_t)), .count = count};
    if (!module.words)
        return pf_out_of_memory();
    memcpy(module.words, bytes, size);
    for (size_t i = 0; magic != PF_SPIRV_MAGIC && i < module.count; i++)
        module.words[i] = __builtin_bswap32(module.words[i]);
    if (!instructions_tile(&module) || module.words[PF_SPIRV_BOUND_WORD] > MAX_BOUND) {
        pf_spirv_free(&module);
        return damaged();
    }
    *out_module = module;
    return PFAT_OK;
}

void pf_spirv_free(pf_spirv *module) {
    free(module->words);
    *module = (pf_spirv){0};
}

const uint32_t *pf_spirv_next(const pf_spirv *module, const uint32_t *previous) {
    const uint32_t *next =
        previous ? previous + pf_spirv_length(previous) : module->words + PF_SPIRV_HEADER_WORDS;
    return next < module->words + module->count ? next : NULL;
}

uint32_t pf_spirv_operand(const uint32_t *instruction, uint32_t index) {
    return index < pf_spirv_length(instruction) ? instruction[index] : 0;
}

const char *pf_spirv_string(const uint32_t *instruction, uint32_t index) {
    const uint32_t length = pf_spirv_length(instruction);
    if (index >= length || !memchr(instruction + index, 0, (length - index) * sizeof(uint32_t)))
        return "";
    return (const char *)(instruction + index);
}

uint32_t pf_spirv_version(const pf_spirv *module) {
    const uint32_t word = module->words[PF_SPIRV_VERSION_WORD];
    return (1000 * ((word >> 16U) & 0xffU)) + (10 * ((word >> 8U) & 0xffU));
}
