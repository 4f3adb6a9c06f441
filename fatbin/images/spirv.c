/* SPIR-V of the OpenCL flavour, portable or AMD's. Parameters are laid out as OpenCL C lays out a struct. */
#include "fatbin/images/images.h"
#include "fatbin/images/spirv_words.h"
#include "fatbin/util/damage.h"
#include "fatbin/util/map.h"

#include <string.h>

enum {
    AMD_GENERATOR_VERSION = 0xFFFF /* how AMD's tools mark amdgcnspirv */
};

typedef const uint32_t *instruction;

/* What is known of one id. */
typedef struct node {
    uint32_t opcode; /* of its definition; zero while it is only mentioned */
    uint64_t size;   /* of a type; the value of a constant */
    uint32_t alignment;
    uint32_t pointee;
    bool in_workgroup;
    bool packed;
    bool by_value;
    bool called;
    instruction start;      /* of a function: its OpFunction */
    instruction block_size; /* of a function: its execution modes */
    instruction most_threads;
    uint32_t warp_size;
} node;

typedef struct module {
    pf_spirv code;
    pf_map ids; /* to positions in `nodes` */
    pf_buffer nodes;
    pf_buffer entry_points; /* of instruction */
    node spare;             /* stands in after a failure, which `status` remembers */
    pfat_status status;
    bool in_function;
} module;

/* Zero past the end of the instruction, and for none. */
static uint32_t word(instruction op, uint32_t index) {
    return op ? pf_spirv_operand(op, index) : 0;
}

static node look_up(const module *spirv, uint32_t id) {
    const size_t position = pf_map_get(&spirv->ids, id);
    const node *nodes = (const node *)spirv->nodes.data;
    return nodes && position != SIZE_MAX ? nodes[position] : (node){0};
}

/* Valid until the next call. */
static node *node_for(module *spirv, uint32_t id) {
    size_t position = pf_map_get(&spirv->ids, id);
    if (position == SIZE_MAX && spirv->status == PFAT_OK) {
        position = spirv->nodes.size / sizeof(node);
        pf_put_zeros(&spirv->nodes, sizeof(node));
        if (id == 0 || id >= spirv->code.words[PF_SPIRV_BOUND_WORD])
            spirv->status = pf_damaged("the SPIR-V uses the id %u, outside its bound", id);
        else if (spirv->nodes.failed)
            spirv->status = pf_out_of_memory();
        else
            spirv->status = pf_map_put(&spirv->ids, id, position);
    }
    node *nodes = (node *)spirv->nodes.data;
    return nodes && spirv->status == PFAT_OK ? &nodes[position] : &spirv->spare;
}

/* Sizes stop growing at a value that no parameter may have. */
static uint64_t times(uint64_t a, uint64_t b) {
    return pf_min(pf_min(a, UINT32_MAX) * pf_min(b, UINT32_MAX), UINT32_MAX);
}

static void lay_out_struct(const module *spirv, instruction op, node *type) {
    type->size = 0;
    type->alignment = 1;
    for (uint32_t i = 2; i < pf_spirv_length(op); i++) {
        const node member = look_up(spirv, word(op, i));
        const uint32_t alignment = type->packed ? 1 : (uint32_t)pf_max(member.alignment, 1);
        type->size = pf_round_up(type->size, alignment) + pf_min(member.size, UINT32_MAX);
        type->alignment = (uint32_t)pf_max(type->alignment, alignment);
    }
    type->size = pf_round_up(type->size, type->alignment);
}

static void define_type(module *spirv, instruction op) {
    node *type = node_for(spirv, word(op, 1));
    const node element = look_up(spirv, word(op, 2));
    type->opcode = pf_spirv_opcode(op);
    switch (type->opcode) {
    case PF_OP_TYPE_STRUCT:
        lay_out_struct(spirv, op, type);
        return;
    case PF_OP_TYPE_ARRAY:
        type->size = times(element.size, look_up(spirv, word(op, 3)).size);
        type->alignment = element.alignment;
        return;
    case PF_OP_TYPE_VECTOR:
        type->size = times(element.size, word(op, 3) == 3 ? 4 : word(op, 3));
        break;
    case PF_OP_TYPE_INT:
    case PF_OP_TYPE_FLOAT:
    case PF_OP_TYPE_BOOL:
        type->size = pf_max(pf_round_up(word(op, 2), 8) / 8, 1);
        break;
    case PF_OP_TYPE_POINTER:
    case PF_OP_TYPE_FORWARD_POINTER:
    case PF_OP_TYPE_UNTYPED_POINTER:
        type->opcode = PF_OP_TYPE_POINTER;
        type->in_workgroup = word(op, 2) == PF_STORAGE_WORKGROUP;
        type->pointee = word(op, 3);
        type->size = sizeof(uint64_t);
        break;
    default: /* a handle, such as an image */
        type->opcode = PF_OP_TYPE_VOID;
        type->size = sizeof(uint64_t);
    }
    type->alignment = (uint32_t)type->size;
}

static void decorate(module *spirv, instruction op) {
    const uint32_t decoration = word(op, 2);
    if (decoration == PF_DECORATION_PACKED)
        node_for(spirv, word(op, 1))->packed = true;
    else if (decoration == PF_DECORATION_ALIGNMENT)
        node_for(spirv, word(op, 1))->alignment = word(op, 3);
    else if (decoration == PF_DECORATION_PARAMETER_ATTRIBUTE && word(op, 3) == PF_ATTRIBUTE_BY_VALUE)
        node_for(spirv, word(op, 1))->by_value = true;
}

static void decorate_with_group(module *spirv, instruction op) {
    const node group = look_up(spirv, word(op, 1));
    for (uint32_t i = 2; i < pf_spirv_length(op); i++) {
        node *target = node_for(spirv, word(op, i));
        target->packed |= group.packed;
        target->by_value |= group.by_value;
        target->alignment = (uint32_t)pf_max(target->alignment, group.alignment);
    }
}

static pfat_status refuse_vulkan(void) {
    return pf_fail(PFAT_ERROR_UNSUPPORTED,
                   "it is Vulkan-flavoured SPIR-V (a shader), and polyfat runs only the "
                   "OpenCL flavour; compile the kernels for spirv64");
}

static pfat_status check_memory_model(instruction op) {
    if (word(op, 1) == PF_ADDRESSING_LOGICAL || word(op, 2) != PF_MEMORY_MODEL_OPENCL)
        return refuse_vulkan();
    if (word(op, 1) != PF_ADDRESSING_PHYSICAL_64)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "it is 32-bit SPIR-V; compile the kernels for spirv64");
    return PFAT_OK;
}

static pfat_status visit_function_edge(module *spirv, instruction op) {
    const bool starts = pf_spirv_opcode(op) == PF_OP_FUNCTION;
    if (starts == spirv->in_function)
        return pf_damaged("a function in the SPIR-V lacks its start or its end");
    spirv->in_function = starts;
    if (starts) {
        node *function = node_for(spirv, word(op, 2));
        function->opcode = PF_OP_FUNCTION;
        function->start = op;
    }
    return spirv->status;
}

static pfat_status visit(module *spirv, instruction op) {
    const uint32_t opcode = pf_spirv_opcode(op);
    switch (opcode) {
    case PF_OP_CAPABILITY:
        return word(op, 1) == PF_CAPABILITY_SHADER ? refuse_vulkan() : PFAT_OK;
    case PF_OP_MEMORY_MODEL:
        return check_memory_model(op);
    case PF_OP_ENTRY_POINT:
        pf_buffer_append(&spirv->entry_points, (const void *)&op, sizeof op);
        node_for(spirv, word(op, 2))->called = true;
        return word(op, 1) == PF_EXECUTION_MODEL_KERNEL ? spirv->status : refuse_vulkan();
    case PF_OP_EXECUTION_MODE:
    case PF_OP_EXECUTION_MODE_ID:
        if (word(op, 2) == PF_MODE_LOCAL_SIZE || word(op, 2) == PF_MODE_LOCAL_SIZE_ID)
            node_for(spirv, word(op, 1))->block_size = op;
        else if (word(op, 2) == PF_MODE_MAX_WORKGROUP_SIZE)
            node_for(spirv, word(op, 1))->most_threads = op;
        else if (word(op, 2) == PF_MODE_SUBGROUP_SIZE)
            node_for(spirv, word(op, 1))->warp_size = word(op, 3);
        break;
    case PF_OP_DECORATE:
        decorate(spirv, op);
        break;
    case PF_OP_GROUP_DECORATE:
        decorate_with_group(spirv, op);
        break;
    case PF_OP_CONSTANT:
    case PF_OP_SPEC_CONSTANT:
        node_for(spirv, word(op, 2))->size = word(op, 3) | (uint64_t)word(op, 4) << 32;
        break;
    case PF_OP_FUNCTION:
    case PF_OP_FUNCTION_END:
        return visit_function_edge(spirv, op);
    case PF_OP_FUNCTION_CALL:
        node_for(spirv, word(op, 3))->called = true;
        break;
    default:
        if ((opcode >= PF_OP_TYPE_VOID && opcode <= PF_OP_TYPE_FORWARD_POINTER) ||
            opcode == PF_OP_TYPE_UNTYPED_POINTER)
            define_type(spirv, op);
    }
    return spirv->status;
}

static pfat_status read_instructions(module *spirv) {
    bool has_memory_model = false;
    bool has_body = false; /* anything after the memory model, which ends the preamble */
    for (instruction op = pf_spirv_next(&spirv->code, NULL); op; op = pf_spirv_next(&spirv->code, op)) {
        PF_TRY(visit(spirv, op));
        has_body = has_memory_model;
        has_memory_model |= pf_spirv_opcode(op) == PF_OP_MEMORY_MODEL;
    }
    if (spirv->in_function || !has_body)
        return pf_damaged("the SPIR-V ends too soon");
    const node *nodes = (const node *)spirv->nodes.data;
    for (size_t i = 0; i < spirv->nodes.size / sizeof *nodes; i++)
        if (nodes[i].called && nodes[i].opcode != PF_OP_FUNCTION)
            return pf_damaged("the SPIR-V lacks a function that it refers to");
    return pf_buffer_status(&spirv->entry_points);
}

/* A struct passed by value is declared as a pointer to it, marked ByVal. */
static pfat_status add_param(const module *spirv, instruction op, pf_table_builder *kernels) {
    const node param = look_up(spirv, word(op, 2));
    node type = look_up(spirv, word(op, 1));
    pfat_param_kind kind = type.opcode == PF_OP_TYPE_VOID ? PFAT_PARAM_UNKNOWN : PFAT_PARAM_VALUE;
    if (type.opcode == PF_OP_TYPE_POINTER && !param.by_value) {
        kind = type.in_workgroup ? PFAT_PARAM_LOCAL : PFAT_PARAM_POINTER;
    } else if (type.opcode == PF_OP_TYPE_POINTER) {
        if (!type.pointee)
            return pf_fail(PFAT_ERROR_UNSUPPORTED, "the SPIR-V passes a struct through an untyped pointer; "
                                                   "compile it without SPV_KHR_untyped_pointers");
        type = look_up(spirv, type.pointee);
        type.alignment = (uint32_t)pf_max(type.alignment, param.alignment);
    }
    if (!type.opcode)
        return pf_damaged("a kernel in the SPIR-V has a parameter of no known type");
    PF_TRY(pf_table_place_param(kernels, type.size, type.alignment, kind));
    if (type.opcode == PF_OP_TYPE_FLOAT && type.size >= sizeof(float)) /* its integers have no sign */
        pf_table_set_type(kernels, type.size == sizeof(float) ? PFAT_TYPE_F32 : PFAT_TYPE_F64);
    return PFAT_OK;
}

static pfat_status add_kernel(const module *spirv, instruction entry_point, pf_table_builder *kernels) {
    const node function = look_up(spirv, word(entry_point, 2));
    for (instruction op = function.start; op; op = pf_spirv_next(&spirv->code, op)) {
        if (pf_spirv_opcode(op) == PF_OP_LABEL || pf_spirv_opcode(op) == PF_OP_FUNCTION_END)
            break;
        if (pf_spirv_opcode(op) == PF_OP_FUNCTION_PARAMETER) /* debug information may come between them */
            PF_TRY(add_param(spirv, op, kernels));
    }
    const instruction most = function.most_threads;
    pfat_signature shape = {.max_block_threads = word(most, 3) * word(most, 4) * word(most, 5),
                            .required_warp_size = function.warp_size};
    const bool by_id = word(function.block_size, 2) == PF_MODE_LOCAL_SIZE_ID;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t operand = word(function.block_size, 3 + axis);
        shape.required_block[axis] = by_id ? (uint32_t)look_up(spirv, operand).size : operand;
    }
    pf_cursor operands = {.rest = {(const uint8_t *)entry_point, 4 * pf_spirv_length(entry_point)}};
    pf_take(&operands, 3 * sizeof(uint32_t));
    const pf_slice name = pf_slice_until_nul(operands.rest);
    if (operands.failed || name.size == operands.rest.size)
        return pf_damaged("a kernel's name in the SPIR-V has no end");
    return pf_table_add_kernel(kernels, name, &shape);
}

static pfat_status read_header(pf_slice bytes, pf_facts *facts) {
    if (pf_u32(bytes.data) != PF_SPIRV_MAGIC)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "it is big-endian SPIR-V; write it little-endian");
    if (bytes.size < (size_t)4 * PF_SPIRV_HEADER_WORDS || bytes.size % 4)
        return pf_damaged("the SPIR-V ends within a word or its header");
    const uint32_t version = pf_u32(bytes.data + 4);
    if (version >> 16 != 1 || (version & 0xFF) || (version >> 8 & 0xFF) > 99)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the SPIR-V has the version word 0x%08X, and this polyfat reads "
                       "versions 1.x; upgrade polyfat, or build it again",
                       version);
    facts->version = 1000 + 10 * (version >> 8 & 0xFF);
    const bool for_amd = pf_u16(bytes.data + 8) == AMD_GENERATOR_VERSION;
    pf_target_format(&(pf_target){.class = for_amd ? PF_TARGET_AMDGCNSPIRV : PF_TARGET_SPIRV64},
                     facts->target);
    return PFAT_OK;
}

pfat_status pf_spirv_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    PF_TRY(read_header(bytes, facts));
    module spirv = {0};
    PF_TRY(pf_spirv_read(bytes.data, bytes.size, &spirv.code));
    pfat_status status = read_instructions(&spirv);
    const instruction *entry_points = (const instruction *)spirv.entry_points.data;
    for (size_t i = 0; status == PFAT_OK && i < spirv.entry_points.size / sizeof *entry_points; i++)
        status = add_kernel(&spirv, entry_points[i], kernels);
    pf_spirv_free(&spirv.code);
    pf_map_free(&spirv.ids);
    pf_buffer_free(&spirv.nodes);
    pf_buffer_free(&spirv.entry_points);
    return status;
}
