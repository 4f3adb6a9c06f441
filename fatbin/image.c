#include "fatbin/image.h"

#include "common/host_image.h"
#include "common/util.h"
#include "fatbin/images/images.h"
#include "fatbin/images/spirv_words.h"
#include "fatbin/util/damage.h"

#include <elf.h>

const char *pfat_image_kind_name(pfat_image_kind kind) {
    static const char *const names[] = {"other", "cubin", "ptx", "hsaco", "spirv", "ltoir", "other", "host"};
    return names[(size_t)kind < PF_COUNT(names) ? kind : 0];
}

pfat_image_kind pf_image_sniff(pf_slice head) {
    const size_t machine_at = offsetof(Elf64_Ehdr, e_machine);
    if (pf_slice_starts_with(head, ELFMAG)) {
        const unsigned machine = head.size >= machine_at + 2 ? pf_u16(head.data + machine_at) : 0;
        if (machine == EM_CUDA)
            return PFAT_IMAGE_CUBIN;
        if (machine == EM_AMDGPU)
            return PFAT_IMAGE_HSACO;
        return pf_host_image_is(head.data, head.size) ? PFAT_IMAGE_HOST : PFAT_IMAGE_OTHER;
    }
    const uint32_t magic = head.size >= 4 ? pf_u32(head.data) : 0;
    if (magic == PF_SPIRV_MAGIC || magic == __builtin_bswap32(PF_SPIRV_MAGIC))
        return PFAT_IMAGE_SPIRV;
    if (magic == PF_LTOIR_MAGIC)
        return PFAT_IMAGE_LTOIR;
    return pf_ptx_sniff(head) ? PFAT_IMAGE_PTX : PFAT_IMAGE_OTHER;
}

static bool is_text(pf_slice head) {
    for (size_t i = 0; i < pf_min(head.size, PF_HEAD_SIZE); i++)
        if (head.data[i] < '\t' || (head.data[i] > '\r' && head.data[i] < ' '))
            return false;
    return true;
}

pfat_status pf_unrecognised(pf_slice head) {
    static const struct {
        const char *magic;
        const char *message;
    } lookalikes[] = {
        {"BC\xC0\xDE", "it is LLVM bitcode; compile it to PTX, a code object or SPIR-V first"},
        {"\x1F\x8B", "it is compressed with gzip; unpack it first"},
        {"\x28\xB5\x2F\xFD", "it is compressed with zstd; unpack it first"},
        {"PK\x03\x04", "it is a zip file; unpack it first"},
        {"MZ\x90", "it is a Windows program or DLL; a deep search (--deep) finds the device code in it"},
        {"KPAK", "it is a ROCm kpack archive, which polyfat does not read; unpack it with ROCm's tools"},
        {"\xFF\xFE", "it is UTF-16 text; if it is PTX, save it as UTF-8"},
        {"\xFE\xFF", "it is UTF-16 text; if it is PTX, save it as UTF-8"},
        {"; SPIR-V", "it is SPIR-V assembly; assemble it with spirv-as first"},
        {"!<thin>\n", "it is a thin archive; name the object files that it lists"},
    };
    if (head.size == 0)
        return pf_fail(PFAT_ERROR_FORMAT, "the input is empty; check the step that should have written it");
    for (size_t i = 0; i < PF_COUNT(lookalikes); i++)
        if (pf_slice_starts_with(head, lookalikes[i].magic))
            return pf_fail(PFAT_ERROR_FORMAT, "%s", lookalikes[i].message);
    return pf_fail(
        PFAT_ERROR_FORMAT,
        "it is no GPU code that polyfat knows; give a .pfat file, a cubin, PTX, an AMD code object, "
        "SPIR-V, a vendor's fatbin or bundle, or a host file that holds one%s",
        is_text(head) ? " (this is text but not PTX: source code must be compiled first)" : "");
}

/* NVIDIA does not document LTO-IR. Its header leads to pairs of 16-bit tags and values, and the first pair
 * has ten times the SM. Where that does not hold, the caller must state the target. */
static pfat_status inspect_ltoir(pf_slice bytes, pf_facts *facts) {
    enum {
        HEADER_SIZE = 24,
        TAGS_AT = 12,
        BODY_AT = 20,
        TAG_SM = 1
    };
    if (bytes.size < HEADER_SIZE || pf_u32(bytes.data + BODY_AT) >= bytes.size)
        return pf_damaged("the LTO-IR ends within its header");
    const size_t tags = pf_u16(bytes.data + TAGS_AT);
    pf_target target = {0};
    if (pf_within(tags, 4, bytes.size) && pf_u16(bytes.data + tags) == TAG_SM) {
        const uint32_t sm = pf_u16(bytes.data + tags + 2) / 10U;
        if (sm >= 10 && sm <= 999)
            target = (pf_target){.class = PF_TARGET_LTO, .sm = sm};
    }
    pf_target_format(&target, facts->target);
    return PFAT_OK;
}

static pfat_status inspect_kind(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    switch (facts->kind) {
    case PFAT_IMAGE_CUBIN:
        return pf_cubin_inspect(bytes, facts, kernels);
    case PFAT_IMAGE_PTX:
        return pf_ptx_inspect(bytes, facts, kernels);
    case PFAT_IMAGE_HSACO:
        return pf_hsaco_inspect(bytes, facts, kernels);
    case PFAT_IMAGE_SPIRV:
        return pf_spirv_inspect(bytes, facts, kernels);
    case PFAT_IMAGE_LTOIR:
        return inspect_ltoir(bytes, facts);
    case PFAT_IMAGE_HOST:
        return pf_host_inspect(bytes, facts, kernels);
    default:
        return pf_unrecognised(bytes);
    }
}

pfat_status pf_image_inspect(pf_slice bytes, pfat_image_kind expected, pf_facts *facts, pf_buffer *table) {
    PF_TRY(pf_check_limit("the size of the image", bytes.size, PFAT_MAX_IMAGE_SIZE));
    const pfat_image_kind kind = pf_image_sniff(bytes);
    *facts = (pf_facts){.kind = kind};
    if (expected != PFAT_IMAGE_ANY && kind != expected && bytes.size)
        return pf_damaged("the image is of kind \"%s\" where \"%s\" was expected", pfat_image_kind_name(kind),
                          pfat_image_kind_name(expected));
    pf_table_builder kernels = {0};
    pfat_status status = inspect_kind(bytes, facts, &kernels);
    if (status == PFAT_OK && table)
        status = pf_table_finish(&kernels, table);
    pf_table_builder_free(&kernels);
    return status;
}

pfat_status pf_image_check(const void *bytes, size_t size, pfat_image_kind expected) {
    pf_facts facts;
    return pf_image_inspect((pf_slice){bytes, size}, expected, &facts, NULL);
}
