/* Cubins: NVIDIA's ELF, ABI 7 and 8. */
#include "common/prefix.h"
#include "fatbin/images/elf_file.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"
#include "fatbin/util/map.h"

#include <stdio.h>
#include <string.h>

enum {
    SECTION_INFO = SHT_LOPROC,
    SECTION_COMPAT = SHT_LOPROC + 0x86,
    SYMBOL_IS_KERNEL = 0x10, /* in st_other */
    NOTE_TOOLKIT = 2000,

    ABI_7_SPECIFIC = 0x800, /* in e_flags: the "a" of sm_90a */
    ABI_8_SPECIFIC = 0x8,
    COMPAT_SPECIFIC = 9,

    FORMAT_SIZED = 4,
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_PARAM_BANK = 0x0A,
    ATTRIBUTE_REQUIRED_BLOCK = 0x10,
    ATTRIBUTE_PARAM = 0x17,
    ATTRIBUTE_REQUIRED_CLUSTER = 0x3D,
    ATTRIBUTE_LARGE_PARAM = 0x45,
    PARAM_RECORD_SIZE = 12,

    SPACE_SHARED = 2, /* what a parameter declared with .ptr points to */
};

typedef struct attribute {
    uint8_t name;
    pf_slice value;
} attribute;

/* .nv.info and .nv.compat are runs of these. */
static attribute take_attribute(pf_cursor *cursor) {
    const uint64_t format = pf_take_integer(cursor, 1);
    attribute taken = {.name = (uint8_t)pf_take_integer(cursor, 1)};
    taken.value = pf_take(cursor, format == FORMAT_SIZED ? pf_take_integer(cursor, 2) : 2);
    cursor->failed |= format == 0 || format > FORMAT_SIZED;
    return taken;
}

static bool is_param(attribute record) {
    return record.name == ATTRIBUTE_PARAM || record.name == ATTRIBUTE_LARGE_PARAM;
}

static pfat_status check_attributes(const pf_elf *elf, size_t section, size_t symbol_count) {
    pf_cursor cursor = {.rest = pf_elf_contents(elf, section)};
    const bool is_info = elf->sections[section].sh_type == SECTION_INFO;
    while (pf_cursor_has_more(&cursor)) {
        const attribute record = take_attribute(&cursor);
        if (is_info && is_param(record))
            cursor.failed |= record.value.size < PARAM_RECORD_SIZE;
        if (is_info && record.name == ATTRIBUTE_PARAM_BANK)
            cursor.failed |= record.value.size < 8 || pf_u32(record.value.data) >= symbol_count;
    }
    return cursor.failed ? pf_damaged("the attributes in section %zu of the cubin are malformed", section)
                         : PFAT_OK;
}

/* The driver finds sections by name and by type, and follows their links unchecked. */
static bool suits_its_name(const pf_elf *elf, const GElf_Shdr *section, pf_slice name, size_t symbols) {
    if (pf_slice_starts_with(name, ".text."))
        return section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_EXECINSTR &&
               section->sh_link == symbols &&
               (section->sh_info & 0xFFFFFF) < pf_elf_symbol_count(elf, symbols);
    if (pf_slice_starts_with(name, ".nv.info") != (section->sh_type == SECTION_INFO))
        return false;
    if (section->sh_type == SECTION_INFO || pf_slice_starts_with(name, ".nv.constant"))
        return section->sh_info < elf->section_count;
    if (pf_slice_starts_with(name, ".rel.") || pf_slice_starts_with(name, ".rela."))
        return section->sh_type == SHT_REL || section->sh_type == SHT_RELA;
    return pf_slice_is(name, ".symtab") == (section->sh_type == SHT_SYMTAB);
}

/* Also maps the hash of each kernel's name to the section with its attributes. */
static pfat_status check_sections(const pf_elf *elf, size_t symbols, pf_map *info_sections) {
    if (!symbols)
        return pf_damaged("the cubin has no symbol table");
    const size_t compat = pf_elf_find_section(elf, SECTION_COMPAT);
    for (size_t i = 1; i < elf->section_count; i++) {
        const char *name = NULL;
        PF_TRY(pf_elf_section_name(elf, i, &name));
        const GElf_Shdr *section = &elf->sections[i];
        if (!suits_its_name(elf, section, pf_slice_of_text(name), symbols))
            return pf_damaged("the header of the cubin's section %zu (%.60s) is malformed", i, name);
        if (section->sh_type == SECTION_INFO || i == compat)
            PF_TRY(check_attributes(elf, i, pf_elf_symbol_count(elf, symbols)));
        if (pf_skip_prefix(&name, ".nv.info."))
            PF_TRY(pf_map_put(info_sections, pf_hash(pf_slice_of_text(name)), i));
    }
    return PFAT_OK;
}

static pf_slice compat_section(const pf_elf *elf) {
    return pf_elf_contents(elf, pf_elf_find_section(elf, SECTION_COMPAT));
}

static bool compat_says_specific(const pf_elf *elf) {
    for (pf_cursor cursor = {.rest = compat_section(elf)}; pf_cursor_has_more(&cursor);) {
        const attribute record = take_attribute(&cursor);
        if (record.name == COMPAT_SPECIFIC && record.value.size && record.value.data[0] == 1)
            return true;
    }
    return false;
}

/* A cubin has no field for the "f" of sm_100f: its only trace is the compiler's command line. */
static pfat_status find_family_suffix(const pf_elf *elf, pf_target *target) {
    pf_slice note;
    PF_TRY(pf_elf_find_note(elf, "NVIDIA Corp", NOTE_TOOLKIT, &note));
    char option[32];
    const int length = snprintf(option, sizeof option, "-arch sm_%uf", target->sm);
    if (note.size && memmem(note.data, note.size, option, (size_t)length))
        target->suffix = 'f';
    return PFAT_OK;
}

static pfat_status read_facts(const pf_elf *elf, pf_facts *facts) {
    const unsigned abi = elf->header.e_ident[EI_ABIVERSION];
    const uint32_t flags = elf->header.e_flags;
    if (abi > 8)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the cubin has ELF ABI %u, and this polyfat reads up to 8; upgrade "
                       "polyfat, or ship PTX",
                       abi);
    pf_target target = {.class = PF_TARGET_SM, .sm = (abi == 8 ? flags >> 8 : flags) & 0xFF};
    if (target.sm < 10 || (elf->header.e_type != ET_EXEC && elf->header.e_type != ET_REL))
        return pf_damaged("the cubin's header names no GPU, or an unknown type");
    if (flags & (abi == 8 ? ABI_8_SPECIFIC : ABI_7_SPECIFIC) || compat_says_specific(elf))
        target.suffix = 'a';
    else
        PF_TRY(find_family_suffix(elf, &target));
    pf_target_format(&target, facts->target);
    facts->flags = elf->header.e_type == ET_REL ? PFAT_IMAGE_RELOCATABLE : 0;
    return PFAT_OK;
}

static pfat_param param_of(attribute record) {
    const uint32_t word = pf_u32(record.value.data + 8);
    const bool large = record.name == ATTRIBUTE_LARGE_PARAM;
    pfat_param param = {.offset = pf_u16(record.value.data + 6), .size = large ? word & 0xFFFF : word >> 18};
    const uint32_t space = large ? 0 : word >> 8 & 0xF;
    if (param.size != sizeof(uint64_t))
        param.kind = PFAT_PARAM_VALUE;
    else if (space)
        param.kind = space == SPACE_SHARED ? PFAT_PARAM_LOCAL : PFAT_PARAM_POINTER;
    return param;
}

/* The records come last first, and each has its ordinal. */
static pfat_status read_params(pf_slice info, pf_table_builder *kernels) {
    size_t count = 0;
    for (pf_cursor cursor = {.rest = info}; pf_cursor_has_more(&cursor);)
        count += is_param(take_attribute(&cursor));
    pfat_param *params = pf_buffer_extend(&kernels->params, count * sizeof *params);
    if (!params)
        return pf_out_of_memory();
    for (size_t i = 0; i < count; i++)
        params[i] = (pfat_param){.reserved = 1};
    for (pf_cursor cursor = {.rest = info}; pf_cursor_has_more(&cursor);) {
        const attribute record = take_attribute(&cursor);
        if (!is_param(record))
            continue;
        const size_t ordinal = pf_u16(record.value.data + 4);
        if (ordinal >= count || !params[ordinal].reserved)
            return pf_damaged("a kernel's parameters are numbered wrongly");
        params[ordinal] = param_of(record);
    }
    for (size_t i = 1; i < count; i++)
        if (params[i].offset < params[i - 1].offset + params[i - 1].size)
            return pf_damaged("a kernel's parameters overlap");
    return PFAT_OK;
}

static pfat_signature read_shape(pf_slice info) {
    pfat_signature shape = {0};
    for (pf_cursor cursor = {.rest = info}; pf_cursor_has_more(&cursor);) {
        const attribute record = take_attribute(&cursor);
        uint32_t sizes[3];
        if (record.value.size != sizeof sizes)
            continue;
        for (size_t axis = 0; axis < 3; axis++)
            sizes[axis] = pf_u32(record.value.data + 4 * axis);
        if (record.name == ATTRIBUTE_REQUIRED_BLOCK)
            memcpy(shape.required_block, sizes, sizeof sizes);
        else if (record.name == ATTRIBUTE_REQUIRED_CLUSTER)
            memcpy(shape.required_cluster, sizes, sizeof sizes);
        else if (record.name == ATTRIBUTE_MAX_THREADS)
            shape.max_block_threads = sizes[0] * sizes[1] * sizes[2];
    }
    return shape;
}

static pfat_status read_kernels(const pf_elf *elf, size_t symbols, const pf_map *info_sections,
                                pf_table_builder *kernels) {
    for (size_t i = 1; i < pf_elf_symbol_count(elf, symbols); i++) {
        pf_elf_symbol symbol;
        PF_TRY(pf_elf_symbol_at(elf, symbols, i, &symbol));
        if (GELF_ST_TYPE(symbol.entry.st_info) != STT_FUNC || !(symbol.entry.st_other & SYMBOL_IS_KERNEL) ||
            symbol.entry.st_shndx == SHN_UNDEF)
            continue;
        const pf_slice name = pf_slice_of_text(symbol.name);
        const size_t section = pf_map_get(info_sections, pf_hash(name));
        if (section == SIZE_MAX || elf->sections[section].sh_info != symbol.entry.st_shndx)
            return pf_damaged("the cubin has no attributes for its kernel %.200s", symbol.name);
        const pf_slice info = pf_elf_contents(elf, section);
        const pfat_signature shape = read_shape(info);
        PF_TRY(read_params(info, kernels));
        PF_TRY(pf_table_add_kernel(kernels, name, &shape));
    }
    return PFAT_OK;
}

static pfat_status inspect(const pf_elf *elf, pf_map *info_sections, pf_facts *facts,
                           pf_table_builder *kernels) {
    const size_t symbols = pf_elf_find_section(elf, SHT_SYMTAB);
    PF_TRY(read_facts(elf, facts));
    PF_TRY(check_sections(elf, symbols, info_sections));
    return read_kernels(elf, symbols, info_sections, kernels);
}

/* Up to ABI 7, e_version is the toolkit's: 124. CUDA 12 writes ABI 8 only from sm_100 on. There CUDA 13
 * differs in the name of a note, and the table of names directly follows the header. */
uint32_t pf_cubin_cuda_major(pf_slice head) {
    static const char note[] = ".note.nv.cuinfo";
    if (head.size < sizeof(Elf64_Ehdr))
        return 0;
    if (head.data[EI_ABIVERSION] < 8)
        return pf_u32(head.data + offsetof(Elf64_Ehdr, e_version)) / 10;
    const uint8_t sm = head.data[offsetof(Elf64_Ehdr, e_flags) + 1];
    return sm < 100 || memmem(head.data, pf_min(head.size, PF_CUBIN_HEAD_SIZE), note, sizeof note) ? 13 : 12;
}

pfat_status pf_cubin_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    pf_elf elf;
    pf_map info_sections = {0};
    facts->cuda_major = pf_cubin_cuda_major(bytes);
    pfat_status status = pf_elf_open_image(bytes, &elf);
    if (status == PFAT_OK)
        status = inspect(&elf, &info_sections, facts, kernels);
    pf_map_free(&info_sections);
    pf_elf_close(&elf);
    return status;
}

pfat_status pf_cubin_compat(pf_slice bytes, pf_slice *out_section) {
    pf_elf elf;
    const pfat_status status = pf_elf_open(bytes, -1, &elf);
    if (status == PFAT_OK)
        *out_section = compat_section(&elf);
    pf_elf_close(&elf);
    return status;
}
