#include "common/host_image.h"

#include "common/util.h"

#include <string.h>

#define damaged(what) pf_fail(PFAT_ERROR_CORRUPT, "the host image is damaged: %s; build it again", what)

#define MAX_SPAN (UINT64_C(1) << 40)

bool pf_host_image_is(const void *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_flags & ~(uint32_t)PF_HOST_VERSION_BITS) == PF_HOST_MARK;
}

/* The segment with these flags that holds the range, or NULL. */
static const Elf64_Phdr *segment_of(const pf_host_image *image, uint64_t address, uint64_t size,
                                    uint32_t flags) {
    for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count;
         segment++)
        if ((segment->p_flags & flags) == flags &&
            pf_within(address - segment->p_vaddr, size, segment->p_memsz))
            return segment;
    return NULL;
}

/* The file's bytes for a range of addresses, or NULL. */
static const uint8_t *bytes_at(const pf_host_image *image, uint64_t address, uint64_t size) {
    const Elf64_Phdr *segment = segment_of(image, address, size, PF_R);
    if (!segment || !pf_within(address - segment->p_vaddr, size, segment->p_filesz))
        return NULL;
    return image->bytes + segment->p_offset + (address - segment->p_vaddr);
}

static bool read_at(const pf_host_image *image, uint64_t address, void *out, size_t size) {
    const uint8_t *bytes = bytes_at(image, address, size);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes != NULL;
}

static pfat_status add_segment(pf_host_image *image, const Elf64_Phdr *segment, size_t file_size) {
    const uint64_t first_free = pf_round_up(image->span, PF_HOST_PAGE_SIZE);
    if (image->segment_count == PF_HOST_MAX_SEGMENTS ||
        !pf_within(segment->p_offset, segment->p_filesz, file_size) || segment->p_filesz > segment->p_memsz ||
        !pf_within(segment->p_vaddr, segment->p_memsz, MAX_SPAN) || segment->p_vaddr < first_free ||
        (segment->p_flags & (PF_W | PF_X)) == (PF_W | PF_X))
        return damaged("a segment is out of place");
    image->segments[image->segment_count++] = *segment;
    image->span = segment->p_vaddr + segment->p_memsz;
    return PFAT_OK;
}

static pfat_status read_dynamic(pf_host_image *image, uint64_t address) {
    for (Elf64_Dyn entry; read_at(image, address, &entry, sizeof entry); address += sizeof entry) {
        if (entry.d_tag == DT_NULL)
            return PFAT_OK;
        if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_INIT || entry.d_tag == DT_INIT_ARRAY)
            return damaged("it names a library or a constructor");
        if ((uint64_t)entry.d_tag < PF_COUNT(image->dynamic))
            image->dynamic[entry.d_tag] = entry.d_un.d_val;
    }
    return damaged("its dynamic section is cut short");
}

static pfat_status read_segments(pf_host_image *image, const Elf64_Ehdr *header, size_t size) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_type != ET_DYN || header->e_phentsize != sizeof(Elf64_Phdr))
        return damaged("its header is malformed");
    if (!pf_within(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), size) ||
        !pf_within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return damaged("it is cut short");
    uint64_t dynamic = UINT64_MAX;
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, image->bytes + header->e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_LOAD)
            PF_TRY(add_segment(image, &segment, size));
        else if (segment.p_type == PT_DYNAMIC)
            dynamic = segment.p_vaddr;
    }
    return read_dynamic(image, dynamic);
}

pf_host_kernel pf_host_image_kernel(const pf_host_image *image, size_t index) {
    pf_host_kernel kernel;
    memcpy(&kernel, image->table_bytes + sizeof image->table + index * sizeof kernel, sizeof kernel);
    return kernel;
}

pf_host_param pf_host_image_param(const pf_host_image *image, const pf_host_kernel *kernel, size_t index) {
    pf_host_param param;
    memcpy(&param, image->table_bytes + kernel->params + index * sizeof param, sizeof param);
    return param;
}

pf_host_variable pf_host_image_variable(const pf_host_image *image, size_t index) {
    pf_host_variable variable;
    const size_t first = sizeof image->table + image->table.kernel_count * sizeof(pf_host_kernel);
    memcpy(&variable, image->table_bytes + first + index * sizeof variable, sizeof variable);
    return variable;
}

const char *pf_host_image_name(const pf_host_image *image, int64_t name) {
    return (const char *)image->table_bytes + name;
}

static bool is_name(const pf_host_image *image, int64_t name) {
    return (uint64_t)name < image->table.size &&
           memchr(image->table_bytes + name, 0, image->table.size - (size_t)name);
}

static bool is_code(const pf_host_image *image, int64_t distance) {
    return !distance || segment_of(image, image->table_address + (uint64_t)distance, 1, PF_X);
}

static bool is_kernel(const pf_host_image *image, const pf_host_kernel *kernel) {
    if (!is_name(image, kernel->name) || !is_code(image, kernel->loops) ||
        !is_code(image, kernel->resumable) ||
        (!kernel->resumable && (!kernel->loops || kernel->flags & PF_HOST_KERNEL_WHOLE_WARPS)) ||
        !pf_within((uint64_t)kernel->params, kernel->param_count * sizeof(pf_host_param),
                   image->table.size) ||
        kernel->param_bytes > PF_HOST_MAX_PARAM_BYTES || kernel->shared_bytes > PF_HOST_MAX_SHARED_BYTES ||
        kernel->max_threads > PF_HOST_MAX_THREADS)
        return false;
    for (size_t i = 0; i < kernel->param_count; i++) {
        const pf_host_param param = pf_host_image_param(image, kernel, i);
        if (!pf_within(param.offset, param.size, kernel->param_bytes))
            return false;
    }
    return true;
}

/* Records may not share names or parameters: if they could, reading them would take quadratic time. */
static pfat_status check_records(const pf_host_image *image) {
    const pf_host_table *table = &image->table;
    uint64_t used = 0;
    for (size_t i = 0; i < table->kernel_count && used <= table->size; i++) {
        const pf_host_kernel kernel = pf_host_image_kernel(image, i);
        if (!is_kernel(image, &kernel))
            return damaged("a kernel's record is malformed");
        used += strlen(pf_host_image_name(image, kernel.name)) + kernel.param_count * sizeof(pf_host_param);
    }
    for (size_t i = 0; i < table->variable_count && used <= table->size; i++) {
        const pf_host_variable variable = pf_host_image_variable(image, i);
        if (!is_name(image, variable.name) ||
            !segment_of(image, image->table_address + (uint64_t)variable.address, variable.size, PF_W))
            return damaged("a variable's record is malformed");
        used += strlen(pf_host_image_name(image, variable.name));
    }
    return used <= table->size ? PFAT_OK : damaged("its records overlap");
}

static pfat_status read_table(pf_host_image *image, const Elf64_Ehdr *header) {
    const pf_host_table *table = &image->table;
    image->table_address = header->e_entry;
    if (read_at(image, header->e_entry, &image->table, sizeof *table))
        image->table_bytes = bytes_at(image, header->e_entry, table->size);
    if (!image->table_bytes || !memchr(table->target, 0, sizeof table->target) ||
        sizeof *table + table->kernel_count * sizeof(pf_host_kernel) +
                table->variable_count * sizeof(pf_host_variable) >
            table->size)
        return damaged("its table is cut short");
    image->target = pf_host_target_find(table->target);
    if (!image->target)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the host image is for %s, which this release does not know; upgrade polyfat",
                       table->target);
    if (header->e_machine != (image->target->needs & PF_HOST_X86_64 ? EM_X86_64 : EM_AARCH64))
        return damaged("its machine is not its target's");
    return check_records(image);
}

static pfat_status find_import(const pf_host_image *image, uint64_t number, int *out_import) {
#define NAME(symbol, function) #symbol,
    static const char *const names[] = {PF_HOST_IMPORTS(NAME)};
#undef NAME
    Elf64_Sym symbol;
    const uint64_t size = image->dynamic[DT_STRSZ];
    const char *strings = (const char *)bytes_at(image, image->dynamic[DT_STRTAB], size);
    if (!strings ||
        !read_at(image, image->dynamic[DT_SYMTAB] + number * sizeof symbol, &symbol, sizeof symbol) ||
        symbol.st_name >= size || !memchr(strings + symbol.st_name, 0, size - symbol.st_name))
        return damaged("a symbol is malformed");
    for (*out_import = 0; *out_import < (int)PF_COUNT(names); ++*out_import)
        if (strcmp(strings + symbol.st_name, names[*out_import]) == 0)
            return PFAT_OK;
    return pf_fail(PFAT_ERROR_UNSUPPORTED,
                   "the host image needs the function %.200s, which the cpu driver does not offer",
                   strings + symbol.st_name);
}

size_t pf_host_image_relocation_count(const pf_host_image *image) {
    return image->dynamic[DT_RELASZ] / sizeof(Elf64_Rela) + image->dynamic[DT_PLTRELSZ] / sizeof(Elf64_Rela);
}

pfat_status pf_host_image_relocation(const pf_host_image *image, size_t index, pf_host_relocation *out) {
    Elf64_Rela entry;
    const size_t first_count = image->dynamic[DT_RELASZ] / sizeof entry;
    const uint64_t address = index < first_count
                                 ? image->dynamic[DT_RELA] + index * sizeof entry
                                 : image->dynamic[DT_JMPREL] + (index - first_count) * sizeof entry;
    if (!read_at(image, address, &entry, sizeof entry) ||
        !segment_of(image, entry.r_offset, sizeof(uint64_t), PF_W))
        return damaged("a relocation is out of place");
    *out = (pf_host_relocation){entry.r_offset, (uint64_t)entry.r_addend, PF_HOST_NO_IMPORT};
    switch (ELF64_R_TYPE(entry.r_info)) {
    case R_X86_64_RELATIVE:
    case R_AARCH64_RELATIVE:
        return PFAT_OK;
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
    case R_AARCH64_ABS64:
    case R_AARCH64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT:
        return find_import(image, ELF64_R_SYM(entry.r_info), &out->import);
    default:
        return damaged("a relocation is of an unknown type");
    }
}

pfat_status pf_host_image_open(const void *bytes, size_t size, pf_host_image *image) {
    *image = (pf_host_image){.bytes = bytes};
    if (!pf_host_image_is(bytes, size))
        return damaged("it has no header");
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    if ((header.e_flags & PF_HOST_VERSION_BITS) != PF_HOST_VERSION)
        return pf_fail(PFAT_ERROR_VERSION,
                       "the host image is of version %u, and this release runs %d; upgrade polyfat",
                       header.e_flags & PF_HOST_VERSION_BITS, PF_HOST_VERSION);
    PF_TRY(read_segments(image, &header, size));
    PF_TRY(read_table(image, &header));
    for (size_t i = 0; i < pf_host_image_relocation_count(image); i++) {
        pf_host_relocation relocation;
        PF_TRY(pf_host_image_relocation(image, i, &relocation));
    }
    return PFAT_OK;
}
