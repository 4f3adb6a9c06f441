#include "compilers/spirv/screen.h"

#include "common/util.h"
#include "common/words.h"

static pfat_status refuse_vulkan(void) {
    return pf_fail(PFAT_ERROR_COMPILE,
                   "this is Vulkan-flavoured (shader) SPIR-V, and only the OpenCL flavour "
                   "runs here; compile the kernel for spirv64");
}

static pfat_status screen_capability(uint32_t capability, const pf_spirv_support *support) {
    if (capability == PF_CAPABILITY_SHADER)
        return refuse_vulkan();
    const char *lacking = NULL;
    if (capability == PF_CAPABILITY_FLOAT64 && !support->doubles)
        lacking = "Float64 (double precision)";
    if (capability == PF_CAPABILITY_INT64_ATOMICS && !support->atomics_64)
        lacking = "Int64Atomics";
    if (!lacking)
        return PFAT_OK;
    return pf_fail(
        PFAT_ERROR_COMPILE,
        "the module needs the capability %s, which %s lacks; move those kernels to a unit of their own",
        lacking, support->consumer);
}

static pfat_status screen_type(uint32_t opcode) {
    static const struct {
        uint32_t opcode;
        const char *name;
    } opaque_types[] = {
        {PF_OP_TYPE_IMAGE, "images (OpTypeImage)"},
        {PF_OP_TYPE_SAMPLER, "samplers (OpTypeSampler)"},
        {PF_OP_TYPE_DEVICE_EVENT, "device-side enqueue (OpTypeDeviceEvent)"},
        {PF_OP_TYPE_QUEUE, "device-side enqueue (OpTypeQueue)"},
        {PF_OP_TYPE_PIPE, "pipes (OpTypePipe)"},
    };
    for (size_t i = 0; i < PF_COUNT(opaque_types); i++)
        if (opaque_types[i].opcode == opcode)
            return pf_fail(PFAT_ERROR_COMPILE,
                           "the module uses %s, which polyfat does not support; use pointers and values",
                           opaque_types[i].name);
    return PFAT_OK;
}

static pfat_status screen_instruction(const uint32_t *instruction, const pf_spirv_support *support) {
    const uint32_t first = pf_spirv_operand(instruction, 1);
    switch (pf_spirv_opcode(instruction)) {
    case PF_OP_CAPABILITY:
        return screen_capability(first, support);
    case PF_OP_EXTENSION:
        if (pf_has_word(support->extensions, pf_spirv_string(instruction, 1)))
            return PFAT_OK;
        return pf_fail(PFAT_ERROR_COMPILE,
                       "the module needs the extension %s, which %s lacks; compile it without that extension",
                       pf_spirv_string(instruction, 1), support->consumer);
    case PF_OP_MEMORY_MODEL:
        if (pf_spirv_operand(instruction, 2) != PF_MEMORY_MODEL_OPENCL)
            return refuse_vulkan();
        if (first == PF_ADDRESSING_PHYSICAL_64)
            return PFAT_OK;
        return pf_fail(PFAT_ERROR_COMPILE,
                       "the module's pointers are not 64 bits wide; compile it for spirv64");
    case PF_OP_ENTRY_POINT:
        return first == PF_EXECUTION_MODEL_KERNEL ? PFAT_OK : refuse_vulkan();
    default:
        return screen_type(pf_spirv_opcode(instruction));
    }
}

pfat_status pf_spirv_screen(const pf_spirv *module, const pf_spirv_support *support) {
    for (const uint32_t *at = pf_spirv_next(module, NULL); at; at = pf_spirv_next(module, at))
        PF_TRY(screen_instruction(at, support));
    const uint32_t version = pf_spirv_version(module);
    if (version <= support->version)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_COMPILE,
                   "the module is SPIR-V %u.%u, and %s takes at most %u.%u; compile it for that version",
                   version / 1000, version % 1000 / 10, support->consumer, support->version / 1000,
                   support->version % 1000 / 10);
}
