#include "tests/spirv/patch.h"

#include "common/util.h"
#include "tests/spirv/harness.h"

#include <string.h>

pfat_bytes unit_spirv(const char *fatbin, const char *unit) {
    pfat_fatbin *file = NULL;
    pfat_bytes bytes = {0};
    assert_ok(pfat_fatbin_open_file(build_path(fatbin), NULL, &file));
    for (size_t i = 0; i < pfat_fatbin_unit_count(file); i++) {
        pfat_unit_info info = PFAT_SIZED(pfat_unit_info);
        assert_ok(pfat_fatbin_unit_info(file, i, &info));
        if (strcmp(info.name, unit) == 0)
            assert_ok(pfat_fatbin_read_image(file, info.first_image, &bytes));
    }
    pfat_fatbin_release(file);
    require(bytes.data);
    return bytes;
}

pfat_bytes with_instruction(uint32_t before, const uint32_t *instruction) {
    pfat_bytes good = unit_spirv(SPIRV_CORPUS, "lower_kernels");
    const pf_spirv module = {good.data, good.size / sizeof(uint32_t)};
    const uint32_t *at = pf_spirv_next(&module, NULL);
    while (at && pf_spirv_opcode(at) != before)
        at = pf_spirv_next(&module, at);
    require(at);
    const size_t head = (size_t)(at - module.words) * sizeof *at;
    pf_buffer patched = {0};
    pf_buffer_append(&patched, good.data, head);
    pf_buffer_append(&patched, instruction, pf_spirv_length(instruction) * sizeof *instruction);
    pf_buffer_append(&patched, at, good.size - head);
    assert_ok(pf_buffer_status(&patched));
    pfat_bytes_free(&good);
    return pf_buffer_take(&patched);
}

/* An empty GLSL compute shader named "main". */
static pfat_bytes vulkan_shader(void) {
    static const uint32_t words[] = {
        0x07230203, 0x00010000, 0,          5,          0,    /* the header */
        0x00020011, 1,                                        /* OpCapability Shader */
        0x0003000e, 0,          1,                            /* OpMemoryModel Logical GLSL450 */
        0x0005000f, 5,          1,          0x6e69616d, 0,    /* OpEntryPoint GLCompute %1 "main" */
        0x00060010, 1,          17,         1,          1, 1, /* OpExecutionMode %1 LocalSize 1 1 1 */
        0x00020013, 2,                                        /* %2 = OpTypeVoid */
        0x00030021, 3,          2,                            /* %3 = OpTypeFunction %2 */
        0x00050036, 2,          1,          0,          3,    /* %1 = OpFunction %2 None %3 */
        0x000200f8, 4,          0x000100fd, 0x00010038        /* OpLabel, OpReturn, OpFunctionEnd */
    };
    pf_buffer copy = {0};
    pf_buffer_append(&copy, words, sizeof words);
    return pf_buffer_take(&copy);
}

static pfat_bytes untyped_pointers(void) {
    static const char name[28] = "SPV_KHR_untyped_pointers";
    uint32_t instruction[8] = {8U << 16U | PF_OP_EXTENSION};
    memcpy(instruction + 1, name, sizeof name);
    return with_instruction(PF_OP_EXT_INST_IMPORT, instruction);
}

static pfat_bytes sampler(void) {
    const uint32_t id = 0x7000;
    pfat_bytes bytes =
        with_instruction(PF_OP_TYPE_INT, (const uint32_t[]){2U << 16U | PF_OP_TYPE_SAMPLER, id});
    ((uint32_t *)bytes.data)[PF_SPIRV_BOUND_WORD] = id + 1;
    return bytes;
}

static pfat_bytes future_version(void) {
    pfat_bytes bytes = unit_spirv(SPIRV_CORPUS, "lower_kernels");
    ((uint32_t *)bytes.data)[PF_SPIRV_VERSION_WORD] = 0x00010900;
    return bytes;
}

const unsupported_module unsupported[] = {
    {vulkan_shader, "Vulkan"},
    {untyped_pointers, "SPV_KHR_untyped_pointers"},
    {sampler, "samplers (OpTypeSampler)"},
    {future_version, "SPIR-V 1.9"},
};
const size_t unsupported_count = PF_COUNT(unsupported);
