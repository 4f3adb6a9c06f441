/* AMD code objects: ELF with the kernels' signatures in a MessagePack note. */
#include "common/prefix.h"
#include "fatbin/amd_processors.h"
#include "fatbin/images/elf_file.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"
#include "fatbin/util/map.h"

#include <errno.h>
#include <msgpack.h>
#include <string.h>

enum {
    OS_ABI_HSA = 64,
    NOTE_METADATA = 32,
    KERNEL_DESCRIPTOR_SIZE = 64
};

/* Version 3 has a bit for each feature. Later ones have two: unsupported, any, off, on. */
static pf_feature feature_of(uint32_t version, bool supported, bool old_bit, uint32_t bits) {
    if (version >= 4)
        return bits < 2 ? PF_FEATURE_ANY : (pf_feature)(bits - 1);
    if (!supported)
        return PF_FEATURE_ANY;
    return old_bit ? PF_FEATURE_ON : PF_FEATURE_OFF;
}

bool pf_hsaco_header_facts(const uint8_t header[PF_HEAD_SIZE], pf_facts *facts) {
    const uint32_t flags = pf_u32(header + offsetof(Elf64_Ehdr, e_flags));
    const uint32_t version = header[EI_ABIVERSION] + 2U;
    *facts = (pf_facts){.kind = PFAT_IMAGE_HSACO, .version = version, .generic_version = flags >> 24};
    if (pf_u16(header + offsetof(Elf64_Ehdr, e_type)) == ET_REL)
        facts->flags = PFAT_IMAGE_RELOCATABLE;
    const pf_amd_processor *processor = pf_amd_processor_numbered(flags & 0xFF);
    pf_target target = {0};
    if (processor) {
        pf_target_try_parse(processor->name, &target);
        target.xnack =
            feature_of(version, processor->has_xnack, flags & (version == 2 ? 0x1 : 0x100), flags >> 8 & 3);
        target.sramecc =
            feature_of(version, processor->has_sramecc && version > 2, flags & 0x200, flags >> 10 & 3);
    }
    pf_target_format(&target, facts->target);
    return processor != NULL;
}

static uint64_t take_big_endian(pf_cursor *cursor, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | pf_take_integer(cursor, 1);
    return value;
}

/* Steps over the head of one MessagePack value, and gives the number of values within it. */
static uint64_t skip_value(pf_cursor *cursor) {
    const uint64_t type = pf_take_integer(cursor, 1);
    if (type >= 0x80 && type <= 0x9F) /* a short map or array */
        return (type & 0xF) * (type < 0x90 ? 2 : 1);
    if (type >= 0xDC && type <= 0xDF) /* a long array or map */
        return take_big_endian(cursor, type & 1 ? 4 : 2) * (type >= 0xDE ? 2 : 1);
    if (type >= 0xA0 && type <= 0xBF) /* a short string */
        pf_take(cursor, type & 0x1F);
    else if (type >= 0xD9 && type <= 0xDB) /* a long string */
        pf_take(cursor, take_big_endian(cursor, (size_t)1 << (type - 0xD9)));
    else if (type >= 0xC4 && type <= 0xC6) /* bytes */
        pf_take(cursor, take_big_endian(cursor, (size_t)1 << (type - 0xC4)));
    else if (type >= 0xCA && type <= 0xD3) /* a number */
        pf_take(cursor, UINT64_C(1) << (type & 3));
    else if (type >= 0xC7 && type <= 0xD8) /* an extension, which metadata never has */
        cursor->failed = true;
    return 0;
}

/* msgpack-c allocates for any count that an array claims, so the counts are checked first. */
static bool counts_are_true(pf_slice metadata) {
    pf_cursor cursor = {.rest = metadata};
    for (uint64_t pending = 1; pending && !cursor.failed; pending--)
        pending += skip_value(&cursor);
    return !cursor.failed;
}

static pf_slice text_of(const msgpack_object *object) {
    if (!object || object->type != MSGPACK_OBJECT_STR)
        return pf_slice_of_text("");
    return (pf_slice){(const uint8_t *)object->via.str.ptr, object->via.str.size};
}

/* UINT64_MAX if it is absent or no number. */
static uint64_t number_of(const msgpack_object *object) {
    return object && object->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? object->via.u64 : UINT64_MAX;
}

static msgpack_object_array array_of(const msgpack_object *object) {
    return object && object->type == MSGPACK_OBJECT_ARRAY ? object->via.array : (msgpack_object_array){0};
}

static const msgpack_object *member(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (pf_slice_is(text_of(&map->via.map.ptr[i].key), key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

static pfat_param_kind kind_of(pf_slice value_kind) {
    if (pf_slice_is(value_kind, "global_buffer"))
        return PFAT_PARAM_POINTER;
    if (pf_slice_is(value_kind, "by_value"))
        return PFAT_PARAM_VALUE;
    return pf_slice_is(value_kind, "dynamic_shared_pointer") ? PFAT_PARAM_LOCAL : PFAT_PARAM_UNKNOWN;
}

static pfat_status read_params(const msgpack_object *kernel, pf_table_builder *kernels) {
    const uint64_t room = pf_min(number_of(member(kernel, ".kernarg_segment_size")), PF_MAX_PARAM_BYTES);
    const msgpack_object_array args = array_of(member(kernel, ".args"));
    for (uint32_t i = 0; i < args.size; i++) {
        const pf_slice value_kind = text_of(member(&args.ptr[i], ".value_kind"));
        const uint64_t offset = number_of(member(&args.ptr[i], ".offset"));
        const uint64_t size = number_of(member(&args.ptr[i], ".size"));
        if (!value_kind.size || !pf_within(offset, size, room))
            return pf_damaged("the code object's metadata has a malformed argument");
        if (!pf_slice_starts_with(value_kind, "hidden_"))
            pf_table_add_param(kernels, (pfat_param){.offset = (uint32_t)offset,
                                                     .size = (uint32_t)size,
                                                     .kind = kind_of(value_kind)});
    }
    return PFAT_OK;
}

static uint32_t size_or_zero(const msgpack_object *object) {
    return number_of(object) <= UINT32_MAX ? (uint32_t)number_of(object) : 0;
}

static void read_sizes(const msgpack_object *list, uint32_t sizes[3]) {
    const msgpack_object_array axes = array_of(list);
    for (uint32_t axis = 0; axes.size == 3 && axis < 3; axis++)
        sizes[axis] = size_or_zero(&axes.ptr[axis]);
}

static pfat_status read_kernel(const msgpack_object *kernel, const pf_map *descriptors, uint32_t usual_wave,
                               pf_table_builder *kernels) {
    const pf_slice name = text_of(member(kernel, ".name"));
    if (pf_map_get(descriptors, pf_hash(text_of(member(kernel, ".symbol")))) == SIZE_MAX)
        return pf_damaged("the code object has no descriptor for its kernel \"%.*s\"",
                          (int)pf_min(name.size, 200), name.data);
    pfat_signature shape = {.max_block_threads = size_or_zero(member(kernel, ".max_flat_workgroup_size"))};
    read_sizes(member(kernel, ".reqd_workgroup_size"), shape.required_block);
    read_sizes(member(kernel, ".cluster_dims"), shape.required_cluster);
    const uint32_t wave = size_or_zero(member(kernel, ".wavefront_size"));
    shape.required_warp_size = wave == usual_wave ? 0 : wave;
    PF_TRY(read_params(kernel, kernels));
    return pf_table_add_kernel(kernels, name, &shape);
}

/* Collects the hashed names of the symbols that can be kernel descriptors. */
static pfat_status find_descriptors(const pf_elf *elf, pf_map *descriptors) {
    const size_t table = pf_elf_find_section(elf, elf->header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM);
    for (size_t i = 1; i < pf_elf_symbol_count(elf, table); i++) {
        pf_elf_symbol symbol;
        PF_TRY(pf_elf_symbol_at(elf, table, i, &symbol));
        if (symbol.entry.st_shndx == SHN_UNDEF || symbol.entry.st_shndx >= elf->section_count)
            continue;
        const GElf_Shdr *home = &elf->sections[symbol.entry.st_shndx];
        if (pf_within(symbol.entry.st_value - home->sh_addr, KERNEL_DESCRIPTOR_SIZE, home->sh_size))
            PF_TRY(pf_map_put(descriptors, pf_hash(pf_slice_of_text(symbol.name)), i));
    }
    return PFAT_OK;
}

/* For a processor whose number is newer than this release: the metadata has its name. */
static void take_target_from(const msgpack_object *metadata, pf_facts *facts) {
    const pf_slice id = text_of(member(metadata, "amdhsa.target"));
    char text[2 * PFAT_TARGET_SIZE] = "";
    memcpy(text, id.data, pf_min(id.size, sizeof text - 1));
    pf_target target;
    if (pf_target_try_parse(text, &target) && target.class == PF_TARGET_GFX)
        pf_target_format(&target, facts->target);
}

static pfat_status read_metadata(const pf_elf *elf, const msgpack_object *metadata, const pf_facts *facts,
                                 pf_table_builder *kernels) {
    if (metadata->type != MSGPACK_OBJECT_MAP)
        return pf_damaged("the code object's metadata is not a map");
    /* From gfx10 on a wave has 32 lanes, unless the code was built for 64. */
    const uint32_t usual_wave = pf_starts_with(facts->target, "gfx1") ? 32 : 64;
    pf_map descriptors = {0};
    pfat_status status = find_descriptors(elf, &descriptors);
    const msgpack_object_array list = array_of(member(metadata, "amdhsa.kernels"));
    for (uint32_t i = 0; status == PFAT_OK && i < list.size; i++)
        status = read_kernel(&list.ptr[i], &descriptors, usual_wave, kernels);
    pf_map_free(&descriptors);
    return status;
}

static pfat_status unpack(pf_slice note, msgpack_zone *zone, msgpack_object *metadata) {
    size_t used = 0;
    errno = 0;
    if (counts_are_true(note) &&
        msgpack_unpack((const char *)note.data, note.size, &used, zone, metadata) > 0)
        return PFAT_OK;
    return errno == ENOMEM ? pf_out_of_memory() : pf_damaged("the code object's metadata is malformed");
}

/* ROCm's loader maps segments but finds things by section, so each loadable section must lie in a segment. */
static pfat_status check_loading(const pf_elf *elf) {
    for (size_t i = 1; elf->header.e_type == ET_DYN && i < elf->section_count; i++) {
        const GElf_Shdr *section = &elf->sections[i];
        bool placed = !(section->sh_flags & SHF_ALLOC) || !section->sh_size;
        for (int j = 0; !placed && j < elf->header.e_phnum; j++) {
            GElf_Phdr segment;
            placed = gelf_getphdr(elf->handle, j, &segment) && segment.p_type == PT_LOAD &&
                     pf_within(section->sh_addr - segment.p_vaddr, section->sh_size, segment.p_memsz) &&
                     (section->sh_type == SHT_NOBITS ||
                      section->sh_addr - segment.p_vaddr == section->sh_offset - segment.p_offset);
        }
        if (!placed)
            return pf_damaged("section %zu of the code object is in no segment", i);
    }
    return PFAT_OK;
}

static pfat_status inspect(const pf_elf *elf, msgpack_zone *zone, pf_facts *facts,
                           pf_table_builder *kernels) {
    if (elf->header.e_ident[EI_OSABI] != OS_ABI_HSA)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "it is AMD code for a graphics driver, not for ROCm; build it "
                                               "for amdgcn-amd-amdhsa");
    if ((elf->header.e_type != ET_DYN && elf->header.e_type != ET_REL) || elf->header.e_phnum > UINT8_MAX)
        return pf_damaged("the code object's header is malformed");
    PF_TRY(check_loading(elf));
    const bool known = pf_hsaco_header_facts(elf->bytes.data, facts);
    pf_slice note;
    PF_TRY(pf_elf_find_note(elf, "AMDGPU", NOTE_METADATA, &note));
    if (!note.size) /* version 2 has another kind of metadata, and an object file may have none */
        return facts->version == 2 || facts->flags ? PFAT_OK : pf_damaged("the code object has no metadata");
    msgpack_object metadata;
    PF_TRY(unpack(note, zone, &metadata));
    if (!known)
        take_target_from(&metadata, facts);
    return read_metadata(elf, &metadata, facts, kernels);
}

pfat_status pf_hsaco_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        return pf_out_of_memory();
    pf_elf elf;
    pfat_status status = pf_elf_open_image(bytes, &elf);
    if (status == PFAT_OK)
        status = inspect(&elf, &zone, facts, kernels);
    pf_elf_close(&elf);
    msgpack_zone_destroy(&zone);
    return status;
}
