/* Walking a SPIR-V module instruction by instruction, and the few numbers that the backends look for. */
#ifndef POLYFAT_BACKENDS_SPIRV_WORDS_H
#define POLYFAT_BACKENDS_SPIRV_WORDS_H

#include "common/buffer.h"

enum {
    PF_SPIRV_VERSION_WORD = 1,
    PF_SPIRV_BOUND_WORD = 3,
    PF_SPIRV_HEADER_WORDS = 5
};

enum {
    PF_OP_LINE = 8,
    PF_OP_EXTENSION = 10,
    PF_OP_EXT_INST_IMPORT = 11,
    PF_OP_EXT_INST = 12,
    PF_OP_MEMORY_MODEL = 14,
    PF_OP_ENTRY_POINT = 15,
    PF_OP_CAPABILITY = 17,
    PF_OP_TYPE_INT = 21,
    PF_OP_TYPE_POINTER = 32,
    PF_OP_CONSTANT_NULL = 46,
    PF_OP_FUNCTION = 54,
    PF_OP_FUNCTION_PARAMETER = 55,
    PF_OP_VARIABLE = 59,
    PF_OP_LOAD = 61,
    PF_OP_COPY_MEMORY = 63,
    PF_OP_COPY_MEMORY_SIZED = 64,
    PF_OP_DECORATE = 71,
    PF_OP_IADD = 128,
    PF_OP_LABEL = 248,
    PF_OP_NO_LINE = 317
};

enum {
    PF_STORAGE_CONSTANT = 0,
    PF_STORAGE_INPUT = 1,
    PF_STORAGE_FUNCTION = 7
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
