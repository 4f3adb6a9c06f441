#include "backends/spirv/divergence.h"

#include "backends/spirv/flow.h"
#include "common/util.h"

#include <stdlib.h>

enum {
    ALL_WORDS = 0xffff
};

typedef struct id_facts {
    const char *name;
    const uint32_t *function; /* its OpFunction */
    uint32_t block;           /* of a label: its number in its function, from 1 */
    bool varies;              /* between threads; for a function, its result does */
    bool is_subgroup_scope;
    bool uses_subgroup; /* of a function */
} id_facts;

typedef struct analysis {
    const pf_spirv *module;
    id_facts *ids; /* one more than `bound`, which stands for every id that is out of range */
    uint32_t bound;
    bool changed;
} analysis;

static id_facts *facts_of(const analysis *state, const uint32_t *instruction, uint32_t word) {
    const uint32_t id = pf_spirv_operand(instruction, word);
    return &state->ids[id < state->bound ? id : state->bound];
}

static void mark(analysis *state, bool *fact, bool holds) {
    state->changed = state->changed || (holds && !*fact);
    *fact = *fact || holds;
}

static bool is_thread_index(uint32_t built_in) {
    return (built_in >= PF_BUILT_IN_LOCAL_INVOCATION_ID && built_in <= PF_BUILT_IN_LOCAL_INVOCATION_INDEX) ||
           built_in == PF_BUILT_IN_GLOBAL_LINEAR_ID || built_in == PF_BUILT_IN_SUBGROUP_ID ||
           built_in == PF_BUILT_IN_SUBGROUP_LOCAL_INVOCATION_ID;
}

static bool uses_subgroup(const analysis *state, const uint32_t *instruction) {
    const uint32_t opcode = pf_spirv_opcode(instruction);
    if (opcode == PF_OP_CONTROL_BARRIER)
        return facts_of(state, instruction, 1)->is_subgroup_scope;
    if (opcode == PF_OP_FUNCTION_CALL)
        return facts_of(state, instruction, 3)->uses_subgroup;
    if ((opcode >= PF_OP_GROUP_ALL && opcode <= PF_OP_GROUP_SMAX) ||
        (opcode >= PF_OP_GROUP_NON_UNIFORM_ELECT && opcode <= PF_OP_GROUP_NON_UNIFORM_QUAD_SWAP))
        return facts_of(state, instruction, 3)->is_subgroup_scope;
    return opcode >= PF_OP_SUBGROUP_SHUFFLE_INTEL && opcode <= PF_OP_SUBGROUP_SHUFFLE_XOR_INTEL;
}

static bool result_varies(const analysis *state, const uint32_t *instruction) {
    /* Instructions with a result, and the words that hold the values which it is made from. */
    static const struct {
        uint32_t first_opcode, last_opcode;
        uint32_t first_word, last_word;
    } inputs[] = {
        {PF_OP_EXT_INST, PF_OP_EXT_INST, 5, ALL_WORDS},
        {PF_OP_FUNCTION_CALL, PF_OP_FUNCTION_CALL, 3, 3},
        {PF_OP_LOAD, PF_OP_LOAD, 3, 3},
        {PF_OP_ACCESS_CHAIN, PF_OP_PTR_ACCESS_CHAIN, 3, ALL_WORDS},
        {PF_OP_IN_BOUNDS_PTR_ACCESS_CHAIN, PF_OP_IN_BOUNDS_PTR_ACCESS_CHAIN, 3, ALL_WORDS},
        {PF_OP_VECTOR_EXTRACT_DYNAMIC, PF_OP_VECTOR_SHUFFLE, 3, 4},
        {PF_OP_COMPOSITE_CONSTRUCT, PF_OP_COMPOSITE_CONSTRUCT, 3, ALL_WORDS},
        {PF_OP_COMPOSITE_EXTRACT, PF_OP_COPY_OBJECT, 3, 3},
        {PF_OP_CONVERT_F_TO_U, PF_OP_GENERIC_CAST_TO_PTR, 3, 3},
        {PF_OP_BITCAST, PF_OP_BIT_COUNT, 3, ALL_WORDS}, /* with arithmetic and comparisons */
        {PF_OP_PHI, PF_OP_PHI, 3, ALL_WORDS},
    };
    const uint32_t opcode = pf_spirv_opcode(instruction);
    if (opcode >= PF_OP_ATOMIC_EXCHANGE && opcode <= PF_OP_ATOMIC_XOR)
        return true;
    if (opcode != PF_OP_CONTROL_BARRIER && opcode != PF_OP_FUNCTION_CALL && uses_subgroup(state, instruction))
        return true;
    for (size_t i = 0; i < PF_COUNT(inputs); i++) {
        if (opcode < inputs[i].first_opcode || opcode > inputs[i].last_opcode)
            continue;
        for (uint32_t word = inputs[i].first_word;
             word <= inputs[i].last_word && word < pf_spirv_length(instruction); word++)
            if (facts_of(state, instruction, word)->varies)
                return true;
    }
    return false;
}

static void pass_arguments(analysis *state, const uint32_t *call) {
    const uint32_t *parameter = facts_of(state, call, 3)->function;
    for (uint32_t word = 4; parameter && word < pf_spirv_length(call); word++) {
        parameter = pf_spirv_next(state->module, parameter);
        if (parameter && pf_spirv_opcode(parameter) == PF_OP_FUNCTION_PARAMETER)
            mark(state, &facts_of(state, parameter, 2)->varies, facts_of(state, call, word)->varies);
    }
}

/* What holds whatever the other instructions are. */
static void survey(const analysis *state) {
    uint32_t blocks = 0;
    for (const uint32_t *at = pf_spirv_next(state->module, NULL); at; at = pf_spirv_next(state->module, at)) {
        const uint32_t opcode = pf_spirv_opcode(at);
        if (opcode == PF_OP_NAME) {
            facts_of(state, at, 1)->name = pf_spirv_string(at, 2);
        } else if (opcode == PF_OP_DECORATE && pf_spirv_operand(at, 2) == PF_DECORATION_BUILT_IN) {
            facts_of(state, at, 1)->varies = is_thread_index(pf_spirv_operand(at, 3));
        } else if (opcode == PF_OP_CONSTANT) {
            facts_of(state, at, 2)->is_subgroup_scope = pf_spirv_operand(at, 3) == PF_SCOPE_SUBGROUP;
        } else if (opcode == PF_OP_FUNCTION) {
            facts_of(state, at, 2)->function = at;
            blocks = 0;
        } else if (opcode == PF_OP_LABEL) {
            facts_of(state, at, 1)->block = ++blocks;
        }
    }
}

static void propagate(analysis *state) {
    id_facts *function = &state->ids[state->bound];
    for (const uint32_t *at = pf_spirv_next(state->module, NULL); at; at = pf_spirv_next(state->module, at)) {
        const uint32_t opcode = pf_spirv_opcode(at);
        if (opcode == PF_OP_FUNCTION)
            function = facts_of(state, at, 2);
        else if (opcode == PF_OP_FUNCTION_CALL)
            pass_arguments(state, at);
        else if (opcode == PF_OP_RETURN_VALUE)
            mark(state, &function->varies, facts_of(state, at, 1)->varies);
        mark(state, &function->uses_subgroup, uses_subgroup(state, at));
        if (result_varies(state, at))
            mark(state, &facts_of(state, at, 2)->varies, true);
    }
}

static void add_edge(pf_buffer *edges, uint32_t from, uint32_t to, uint32_t block_count) {
    const pf_flow_edge edge = {from, to < block_count ? to : 0};
    pf_buffer_append(edges, &edge, sizeof edge);
}

/* A case's value takes one word or two, and a label follows it. */
static uint32_t case_size(const analysis *state, const uint32_t *selection) {
    for (uint32_t word = 4; word < pf_spirv_length(selection); word += 2)
        if (!facts_of(state, selection, word)->block)
            return 3;
    return 2;
}

/* Adds the edges of an instruction that ends a block. Says whether threads may take different ones. */
static bool add_edges(const analysis *state, const uint32_t *at, uint32_t from, uint32_t count,
                      pf_buffer *edges) {
    const uint32_t opcode = pf_spirv_opcode(at);
    if (opcode == PF_OP_RETURN || opcode == PF_OP_RETURN_VALUE)
        add_edge(edges, from, 0, count);
    if (opcode == PF_OP_BRANCH)
        add_edge(edges, from, facts_of(state, at, 1)->block, count);
    if (opcode != PF_OP_BRANCH_CONDITIONAL && opcode != PF_OP_SWITCH)
        return false;
    const uint32_t step = opcode == PF_OP_SWITCH ? case_size(state, at) : 1;
    const uint32_t end = opcode == PF_OP_SWITCH ? pf_spirv_length(at) : 4;
    for (uint32_t word = 2; word < end; word += step)
        add_edge(edges, from, facts_of(state, at, word)->block, count);
    return facts_of(state, at, 1)->varies;
}

static const uint32_t *next_in_function(const analysis *state, const uint32_t *at) {
    at = pf_spirv_next(state->module, at);
    return at && pf_spirv_opcode(at) != PF_OP_FUNCTION_END ? at : NULL;
}

static pfat_status examine(const analysis *state, const uint32_t *function, bool *out_partial) {
    uint32_t count = 1;
    for (const uint32_t *at = function; at; at = next_in_function(state, at))
        count += pf_spirv_opcode(at) == PF_OP_LABEL;
    pf_flow_block *blocks = calloc(count, sizeof *blocks);
    if (!blocks)
        return pf_out_of_memory();

    pf_buffer edges = {0};
    uint32_t block = 0;
    for (const uint32_t *at = function; at; at = next_in_function(state, at)) {
        block += pf_spirv_opcode(at) == PF_OP_LABEL;
        if (block == 0 || block >= count)
            continue;
        blocks[block].is_convergent |= uses_subgroup(state, at);
        blocks[block].diverges |= add_edges(state, at, block, count, &edges);
    }
    const pf_flow flow = {blocks, count, (const void *)edges.data, edges.size / sizeof(pf_flow_edge)};
    pfat_status status = pf_buffer_status(&edges);
    if (status == PFAT_OK)
        status = pf_flow_reaches_while_divergent(&flow, out_partial);
    pf_buffer_free(&edges);
    free(blocks);
    return status;
}

pfat_status pf_spirv_find_partial_subgroup_use(const pf_spirv *module, const char **out_function) {
    *out_function = NULL;
    const uint32_t bound = module->words[PF_SPIRV_BOUND_WORD];
    analysis state = {.module = module, .ids = calloc(bound + 1, sizeof(id_facts)), .bound = bound};
    if (!state.ids)
        return pf_out_of_memory();
    survey(&state);
    do {
        state.changed = false;
        propagate(&state);
    } while (state.changed);

    pfat_status status = PFAT_OK;
    for (uint32_t id = 0; id < bound && status == PFAT_OK && !*out_function; id++) {
        const id_facts *facts = &state.ids[id];
        bool partial = false;
        if (facts->function && facts->uses_subgroup)
            status = examine(&state, facts->function, &partial);
        if (partial)
            *out_function = facts->name ? facts->name : "";
    }
    free(state.ids);
    return status;
}
