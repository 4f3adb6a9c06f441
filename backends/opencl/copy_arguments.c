/* Each struct parameter gets a new id, and its old one becomes a variable, so no use of it has to change. */
#include "backends/opencl/pocl_workarounds.h"
#include "backends/spirv/emit.h"

#include <stdlib.h>

typedef struct id_facts {
    bool is_kernel;
    bool by_value;
    uint32_t new_id; /* of a kernel's struct parameter; else 0 */
} id_facts;

typedef struct rewriter {
    pf_buffer out;
    pf_buffer variables; /* waiting for the function's first block */
    pf_buffer copies;    /* waiting for the end of that block's variables */
    id_facts *ids;       /* one more than `bound`, which stands for every id that is out of range */
    uint32_t bound;
    uint32_t next_id;
    bool in_kernel;
} rewriter;

static id_facts *facts_of(const rewriter *state, const uint32_t *instruction, uint32_t word) {
    const uint32_t id = pf_spirv_operand(instruction, word);
    return &state->ids[id < state->bound ? id : state->bound];
}

static void survey(rewriter *state, const uint32_t *instruction) {
    const uint32_t opcode = pf_spirv_opcode(instruction);
    if (opcode == PF_OP_ENTRY_POINT)
        facts_of(state, instruction, 2)->is_kernel = true;
    else if (opcode == PF_OP_DECORATE &&
             pf_spirv_operand(instruction, 2) == PF_DECORATION_PARAMETER_ATTRIBUTE &&
             pf_spirv_operand(instruction, 3) == PF_ATTRIBUTE_BY_VALUE)
        facts_of(state, instruction, 1)->by_value = true;
    else if (opcode == PF_OP_FUNCTION)
        state->in_kernel = facts_of(state, instruction, 2)->is_kernel;
    else if (opcode == PF_OP_FUNCTION_PARAMETER && state->in_kernel &&
             facts_of(state, instruction, 2)->by_value)
        facts_of(state, instruction, 2)->new_id = state->next_id++;
}

static void flush(rewriter *state, pf_buffer *waiting) {
    state->out.failed = state->out.failed || waiting->failed;
    pf_buffer_append(&state->out, pf_buffer_text(waiting), waiting->size);
    pf_buffer_free(waiting);
}

static void move_parameter(rewriter *state, const uint32_t *instruction, uint32_t new_id) {
    pf_spirv_emit_changed(&state->out, instruction, 2, new_id);
    PF_SPIRV_EMIT(&state->variables, PF_OP_VARIABLE, instruction[1], instruction[2], PF_STORAGE_FUNCTION);
    PF_SPIRV_EMIT(&state->copies, PF_OP_COPY_MEMORY, instruction[2], new_id);
}

static void rewrite(rewriter *state, const uint32_t *instruction) {
    const uint32_t opcode = pf_spirv_opcode(instruction);
    const uint32_t length = pf_spirv_length(instruction);
    if (opcode == PF_OP_FUNCTION_PARAMETER && length > 2 && facts_of(state, instruction, 2)->new_id) {
        move_parameter(state, instruction, facts_of(state, instruction, 2)->new_id);
        return;
    }
    if (opcode == PF_OP_DECORATE && length > 2 && facts_of(state, instruction, 1)->new_id) {
        pf_spirv_emit_changed(&state->out, instruction, 1, facts_of(state, instruction, 1)->new_id);
        if (instruction[2] != PF_DECORATION_ALIGNMENT)
            return;
    }
    if (state->variables.size == 0 && opcode != PF_OP_VARIABLE && opcode != PF_OP_LINE &&
        opcode != PF_OP_NO_LINE)
        flush(state, &state->copies);
    pf_spirv_emit_copy(&state->out, instruction);
    if (opcode == PF_OP_LABEL)
        flush(state, &state->variables);
}

pfat_status pf_spirv_copy_arguments(pf_spirv *module) {
    const uint32_t bound = module->words[PF_SPIRV_BOUND_WORD];
    rewriter state = {.ids = calloc(bound + 1, sizeof(id_facts)), .bound = bound, .next_id = bound};
    if (!state.ids)
        return pf_out_of_memory();
    for (const uint32_t *at = pf_spirv_next(module, NULL); at; at = pf_spirv_next(module, at))
        survey(&state, at);
    pf_spirv_emit_header(&state.out, module);
    for (const uint32_t *at = pf_spirv_next(module, NULL); at; at = pf_spirv_next(module, at))
        rewrite(&state, at);
    pf_buffer_free(&state.variables);
    pf_buffer_free(&state.copies);
    free(state.ids);
    return pf_spirv_replace(module, &state.out, state.next_id);
}
