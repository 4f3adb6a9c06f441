/* Writing a changed copy of a SPIR-V module. Lack of memory shows at the end, in pf_spirv_replace. */
#ifndef POLYFAT_BACKENDS_SPIRV_EMIT_H
#define POLYFAT_BACKENDS_SPIRV_EMIT_H

#include "fatbin/images/spirv_words.h"

#define PF_SPIRV_EMIT(out, opcode, ...)                                                                      \
    pf_spirv_emit(out, opcode, (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))
void pf_spirv_emit(pf_buffer *out, uint32_t opcode, const uint32_t *operands, size_t operand_bytes);

void pf_spirv_emit_header(pf_buffer *out, const pf_spirv *module);
void pf_spirv_emit_copy(pf_buffer *out, const uint32_t *instruction);

/* Copies an instruction with one operand replaced. `index` may be its length, to add one. */
void pf_spirv_emit_changed(pf_buffer *out, const uint32_t *instruction, uint32_t index, uint32_t word);

/* Makes what has been written the module, with ids below `bound`. Frees the buffer, even when it fails. */
pfat_status pf_spirv_replace(pf_spirv *module, pf_buffer *written, uint32_t bound);

#endif
