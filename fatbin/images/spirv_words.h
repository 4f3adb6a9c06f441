/* Walking a SPIR-V module instruction by instruction. */
#ifndef POLYFAT_FATBIN_IMAGES_SPIRV_WORDS_H
#define POLYFAT_FATBIN_IMAGES_SPIRV_WORDS_H

#include "common/buffer.h"
#include "fatbin/images/spirv_numbers.h"

enum {
    PF_SPIRV_MAGIC = 0x07230203,
    PF_SPIRV_VERSION_WORD = 1,
    PF_SPIRV_BOUND_WORD = 3,
    PF_SPIRV_HEADER_WORDS = 5
};

/* A module in host byte order whose instructions are known to tile it exactly, and whose bound on ids is
 * within the format's limit. */
typedef struct pf_spirv {
    uint32_t *words;
    size_t count;
} pf_spirv;

/* Copies the bytes, which need not be aligned. */
pfat_status pf_spirv_read(const void *bytes, size_t size, pf_spirv *out_module);
void pf_spirv_free(pf_spirv *module);

static inline uint32_t pf_spirv_opcode(const uint32_t *instruction) {
    return instruction[0] & 0xffffU;
}

static inline uint32_t pf_spirv_length(const uint32_t *instruction) {
    return instruction[0] >> 16U;
}

/* The first instruction if `previous` is NULL; NULL after the last. */
const uint32_t *pf_spirv_next(const pf_spirv *module, const uint32_t *previous);

/* Word `index` of an instruction, or 0 if it is shorter. */
uint32_t pf_spirv_operand(const uint32_t *instruction, uint32_t index);

/* The string that starts at word `index`, or "" if it does not end within the instruction. */
const char *pf_spirv_string(const uint32_t *instruction, uint32_t index);

/* 1000 * major + 10 * minor. */
uint32_t pf_spirv_version(const pf_spirv *module);

#endif
