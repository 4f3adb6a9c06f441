#include "backends/opencl/pocl_workarounds.h"
#include "backends/spirv/emit.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* In OpenCL.std. */
    VLOADN = 171,
    VLOAD_HALF = 173,
    VLOAD_HALFN = 174,
    VLOADA_HALFN = 179,
    VLOAD_OFFSET_WORD = 5
};

typedef struct rewriter {
    pf_buffer *out;
    uint32_t bound;
    bool *unshared; /* by id: a pointer, or pointer type, to memory that no other thread can write */
    uint32_t opencl_std;
    uint32_t size_type;
    bool needs_zero;
    uint32_t zero; /* a variable that holds 0, once it is declared */
    uint32_t next_id;
} rewriter;

static bool is_unshared(const rewriter *state, uint32_t id) {
    return id < state->bound && state->unshared[id];
}

static void set_unshared(rewriter *state, uint32_t id, bool unshared) {
    if (id < state->bound)
        state->unshared[id] = unshared;
}

static bool is_vector_load(const rewriter *state, const uint32_t *instruction) {
    const uint32_t function = pf_spirv_operand(instruction, 4);
    return pf_spirv_opcode(instruction) == PF_OP_EXT_INST &&
           pf_spirv_length(instruction) > VLOAD_OFFSET_WORD && instruction[3] == state->opencl_std &&
           (function == VLOADN || function == VLOAD_HALF || function == VLOAD_HALFN ||
            function == VLOADA_HALFN);
}

/* A pointer made in any way that is not followed here counts as shared, which is the safe side. */
static void survey(rewriter *state, const uint32_t *instruction) {
    const uint32_t opcode = pf_spirv_opcode(instruction);
    const uint32_t first = pf_spirv_operand(instruction, 1);
    const uint32_t second = pf_spirv_operand(instruction, 2);
    if (opcode == PF_OP_TYPE_POINTER)
        set_unshared(state, first,
                     second == PF_STORAGE_CONSTANT || second == PF_STORAGE_INPUT ||
                         second == PF_STORAGE_FUNCTION);
    else if (opcode == PF_OP_VARIABLE || opcode == PF_OP_BITCAST ||
             (opcode >= PF_OP_ACCESS_CHAIN && opcode <= PF_OP_IN_BOUNDS_PTR_ACCESS_CHAIN))
        set_unshared(state, second, is_unshared(state, first));
    else if (opcode == PF_OP_TYPE_INT && second == 64)
        state->size_type = first;
    else if (opcode == PF_OP_EXT_INST_IMPORT && strcmp(pf_spirv_string(instruction, 2), "OpenCL.std") == 0)
        state->opencl_std = first;
    else if (is_vector_load(state, instruction))
        state->needs_zero = true;
}

static void declare_zero(rewriter *state) {
    const uint32_t pointer_type = state->next_id++;
    const uint32_t value = state->next_id++;
    state->zero = state->next_id++;
    PF_SPIRV_EMIT(state->out, PF_OP_TYPE_POINTER, pointer_type, PF_STORAGE_CONSTANT, state->size_type);
    PF_SPIRV_EMIT(state->out, PF_OP_CONSTANT_NULL, state->size_type, value);
    PF_SPIRV_EMIT(state->out, PF_OP_VARIABLE, pointer_type, state->zero, PF_STORAGE_CONSTANT, value);
}

/* vloadn cannot be volatile. Adding a volatile zero to its offset pins it just as well. */
static void pin_vector_load(rewriter *state, const uint32_t *instruction) {
    const uint32_t zero = state->next_id++;
    const uint32_t offset = state->next_id++;
    PF_SPIRV_EMIT(state->out, PF_OP_LOAD, state->size_type, zero, state->zero, PF_ACCESS_VOLATILE);
    PF_SPIRV_EMIT(state->out, PF_OP_IADD, state->size_type, offset, instruction[VLOAD_OFFSET_WORD], zero);
    pf_spirv_emit_changed(state->out, instruction, VLOAD_OFFSET_WORD, offset);
}

/* The position of the memory-access mask in an instruction that reads shared memory, or 0 for any other. */
static uint32_t access_mask_word(const rewriter *state, const uint32_t *instruction) {
    switch (pf_spirv_opcode(instruction)) {
    case PF_OP_LOAD:
        return is_unshared(state, pf_spirv_operand(instruction, 3)) ? 0 : 4;
    case PF_OP_COPY_MEMORY:
        return is_unshared(state, pf_spirv_operand(instruction, 2)) ? 0 : 3;
    case PF_OP_COPY_MEMORY_SIZED:
        return is_unshared(state, pf_spirv_operand(instruction, 2)) ? 0 : 4;
    default:
        return 0;
    }
}

static void rewrite(rewriter *state, const uint32_t *instruction) {
    const uint32_t length = pf_spirv_length(instruction);
    if (pf_spirv_opcode(instruction) == PF_OP_FUNCTION && state->needs_zero && !state->zero)
        declare_zero(state);
    const uint32_t mask = access_mask_word(state, instruction);
    if (mask && mask <= length)
        pf_spirv_emit_changed(state->out, instruction, mask,
                              pf_spirv_operand(instruction, mask) | PF_ACCESS_VOLATILE);
    else if (state->zero && is_vector_load(state, instruction))
        pin_vector_load(state, instruction);
    else
        pf_spirv_emit_copy(state->out, instruction);
}

pfat_status pf_spirv_pin_loads(pf_spirv *module) {
    const uint32_t bound = module->words[PF_SPIRV_BOUND_WORD];
    pf_buffer out = {0};
    rewriter state = {
        .out = &out, .bound = bound, .unshared = calloc(bound + 1, sizeof(bool)), .next_id = bound};
    if (!state.unshared)
        return pf_out_of_memory();
    for (const uint32_t *at = pf_spirv_next(module, NULL); at; at = pf_spirv_next(module, at))
        survey(&state, at);
    pf_spirv_emit_header(&out, module);
    for (const uint32_t *at = pf_spirv_next(module, NULL); at; at = pf_spirv_next(module, at))
        rewrite(&state, at);
    free(state.unshared);
    return pf_spirv_replace(module, &out, state.next_id);
}
