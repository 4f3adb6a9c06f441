#include "backends/spirv/emit.h"

static void emit_head(pf_buffer *out, uint32_t opcode, size_t length) {
    const uint32_t head = (uint32_t)length << 16U | opcode;
    pf_buffer_append(out, &head, sizeof head);
}

void pf_spirv_emit(pf_buffer *out, uint32_t opcode, const uint32_t *operands, size_t operand_bytes) {
    emit_head(out, opcode, 1 + (operand_bytes / sizeof *operands));
    pf_buffer_append(out, operands, operand_bytes);
}

void pf_spirv_emit_header(pf_buffer *out, const pf_spirv *module) {
    pf_buffer_append(out, module->words, PF_SPIRV_HEADER_WORDS * sizeof(uint32_t));
}

void pf_spirv_emit_copy(pf_buffer *out, const uint32_t *instruction) {
    pf_buffer_append(out, instruction, pf_spirv_length(instruction) * sizeof *instruction);
}

void pf_spirv_emit_changed(pf_buffer *out, const uint32_t *instruction, uint32_t index, uint32_t word) {
    const uint32_t length = pf_spirv_length(instruction);
    emit_head(out, pf_spirv_opcode(instruction), length + (index == length));
    pf_buffer_append(out, instruction + 1, (index - 1) * sizeof word);
    pf_buffer_append(out, &word, sizeof word);
    if (index < length)
        pf_buffer_append(out, instruction + index + 1, (length - index - 1) * sizeof word);
}

pfat_status pf_spirv_replace(pf_spirv *module, pf_buffer *written, uint32_t bound) {
    const pfat_status status = pf_buffer_status(written);
    if (status != PFAT_OK) {
        pf_buffer_free(written);
        return status;
    }
    pf_spirv_free(module);
    const pfat_bytes bytes = pf_buffer_take(written);
    *module = (pf_spirv){bytes.data, bytes.size / sizeof(uint32_t)};
    module->words[PF_SPIRV_BOUND_WORD] = bound;
    return PFAT_OK;
}
