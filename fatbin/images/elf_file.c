#include "fatbin/images/elf_file.h"

#include "fatbin/util/damage.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* No device has this much memory, nor aligns anything so far. */
#define LARGEST_ALLOCATION (UINT64_C(1) << 40)
#define LARGEST_ALIGNMENT (UINT64_C(1) << 24)

static void announce_version(void) {
    elf_version(EV_CURRENT);
}

/* libelf's error numbers are private, so a failed allocation is known by errno, which opening clears. */
static pfat_status libelf_failure(const char *what) {
    if (errno == ENOMEM)
        return pf_out_of_memory();
    const char *reason = elf_errmsg(-1);
    return pf_damaged("the ELF %s cannot be read (%s)", what, reason);
}

static pfat_status read_sections(pf_elf *elf) {
    const GElf_Ehdr *header = &elf->header;
    if (elf_getshdrnum(elf->handle, &elf->section_count) != 0)
        return libelf_failure("section table");
    /* libelf takes a table that is outside the file for an absent one. */
    const size_t entry_size = gelf_fsize(elf->handle, ELF_T_SHDR, 1, EV_CURRENT);
    const uint64_t count = pf_max(pf_max(elf->section_count, header->e_shnum), 1);
    if ((header->e_shoff || header->e_shnum) &&
        (header->e_shentsize != entry_size ||
         !pf_within(header->e_shoff, count * entry_size, elf->bytes.size)))
        return pf_damaged("the ELF section table lies outside the file's %zu bytes", elf->bytes.size);
    if (elf->section_count && elf_getshdrstrndx(elf->handle, &elf->names_section) != 0)
        return libelf_failure("section table");
    elf->sections = calloc(elf->section_count + 1, sizeof *elf->sections);
    if (!elf->sections)
        return pf_out_of_memory();
    for (size_t i = 0; i < elf->section_count; i++) {
        GElf_Shdr *section = &elf->sections[i];
        if (!gelf_getshdr(elf_getscn(elf->handle, i), section))
            return libelf_failure("section table");
        if (pf_elf_has_contents(header, section) &&
            !pf_within(section->sh_offset, section->sh_size, elf->bytes.size))
            return pf_damaged("ELF section %zu lies outside the file's %zu bytes", i, elf->bytes.size);
    }
    /* libelf would unpack compressed names, to any size that they claim. */
    if (elf->section_count && (elf->names_section >= elf->section_count ||
                               elf->sections[elf->names_section].sh_flags & SHF_COMPRESSED))
        return pf_damaged("the ELF file has no table of section names");
    return PFAT_OK;
}

pfat_status pf_elf_open(pf_slice bytes, int fd, pf_elf *elf) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, announce_version);
    *elf = (pf_elf){.bytes = bytes};
    if (bytes.size < sizeof(Elf64_Ehdr))
        return pf_damaged("the ELF header needs %zu bytes, and there are %zu", sizeof(Elf64_Ehdr),
                          bytes.size);
    errno = 0;
    /* libelf writes to the memory only when asked to edit it. */
    elf->handle = bytes.data ? elf_memory((char *)bytes.data, bytes.size) : elf_begin(fd, ELF_C_READ, NULL);
    if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
        return libelf_failure("header");
    return read_sections(elf);
}

void pf_elf_close(pf_elf *elf) {
    elf_end(elf->handle);
    free(elf->sections);
    *elf = (pf_elf){0};
}

pfat_status pf_elf_section_name(const pf_elf *elf, size_t section, const char **out_name) {
    *out_name = elf_strptr(elf->handle, elf->names_section, elf->sections[section].sh_name);
    return *out_name ? PFAT_OK : libelf_failure("section names");
}

bool pf_elf_has_contents(const GElf_Ehdr *header, const GElf_Shdr *section) {
    /* Relocatable cubins have types of their own for global, local, shared and reserved shared memory. */
    const uint32_t type = section->sh_type;
    const bool cuda_memory = type == SHT_LOPROC + 7 || type == SHT_LOPROC + 9 || type == SHT_LOPROC + 10 ||
                             type == SHT_LOPROC + 21;
    return type != SHT_NULL && type != SHT_NOBITS && !(header->e_machine == EM_CUDA && cuda_memory);
}

pf_slice pf_elf_contents(const pf_elf *elf, size_t section) {
    const GElf_Shdr *header = &elf->sections[section];
    if (!pf_elf_has_contents(&elf->header, header))
        return (pf_slice){elf->bytes.data, 0};
    return (pf_slice){elf->bytes.data + header->sh_offset, header->sh_size};
}

size_t pf_elf_find_section(const pf_elf *elf, uint32_t type) {
    for (size_t i = 1; i < elf->section_count; i++)
        if (elf->sections[i].sh_type == type)
            return i;
    return 0;
}

static Elf_Data *data_of(const pf_elf *elf, size_t section) {
    return elf_getdata(elf_getscn(elf->handle, section), NULL);
}

static bool is_symbol_table(const GElf_Shdr *section) {
    return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM;
}

size_t pf_elf_symbol_count(const pf_elf *elf, size_t table) {
    return is_symbol_table(&elf->sections[table]) ? elf->sections[table].sh_size / sizeof(Elf64_Sym) : 0;
}

pfat_status pf_elf_symbol_at(const pf_elf *elf, size_t table, size_t index, pf_elf_symbol *symbol) {
    if (!gelf_getsym(data_of(elf, table), (int)index, &symbol->entry))
        return libelf_failure("symbol table");
    symbol->name = elf_strptr(elf->handle, elf->sections[table].sh_link, symbol->entry.st_name);
    return symbol->name ? PFAT_OK : libelf_failure("symbol names");
}

/* Checks a section's notes, and looks for one among them. */
static pfat_status walk_notes(const pf_elf *elf, size_t section, const char *owner, uint32_t type,
                              pf_slice *found) {
    const pf_slice contents = pf_elf_contents(elf, section);
    Elf_Data *data = data_of(elf, section);
    if (!data)
        return libelf_failure("notes");
    for (size_t at = 0; at < contents.size;) {
        GElf_Nhdr note;
        size_t name_at = 0;
        size_t descriptor_at = 0;
        at = gelf_getnote(data, at, &note, &name_at, &descriptor_at);
        if (!at)
            return pf_damaged("a note in ELF section %zu runs past its end", section);
        const pf_slice name = pf_slice_until_nul((pf_slice){contents.data + name_at, note.n_namesz});
        if (!found->size && note.n_type == type && pf_slice_is(name, owner))
            *found = (pf_slice){contents.data + descriptor_at, note.n_descsz};
    }
    return PFAT_OK;
}

pfat_status pf_elf_find_note(const pf_elf *elf, const char *owner, uint32_t type, pf_slice *out_descriptor) {
    *out_descriptor = (pf_slice){0};
    for (size_t i = 1; i < elf->section_count; i++)
        if (elf->sections[i].sh_type == SHT_NOTE)
            PF_TRY(walk_notes(elf, i, owner, type, out_descriptor));
    return PFAT_OK;
}

static pfat_status bad_section(size_t section, const char *what) {
    return pf_damaged("ELF section %zu has %s", section, what);
}

static pfat_status check_symbols(const pf_elf *elf, size_t table) {
    const GElf_Shdr *section = &elf->sections[table];
    const size_t count = pf_elf_symbol_count(elf, table);
    if (section->sh_entsize != sizeof(Elf64_Sym) || section->sh_size % sizeof(Elf64_Sym) || count == 0 ||
        section->sh_info > count || elf->sections[section->sh_link].sh_type != SHT_STRTAB)
        return bad_section(table, "a malformed symbol table");
    for (size_t i = 0; i < count; i++) {
        pf_elf_symbol symbol;
        PF_TRY(pf_elf_symbol_at(elf, table, i, &symbol));
        const size_t home = symbol.entry.st_shndx;
        if (home == SHN_UNDEF || home >= SHN_LORESERVE)
            continue;
        if (home >= elf->section_count)
            return bad_section(table, "a symbol in a section that does not exist");
        const GElf_Shdr *code = &elf->sections[home];
        if (GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
            !pf_within(symbol.entry.st_value - code->sh_addr, symbol.entry.st_size, code->sh_size))
            return bad_section(table, "a function outside its code");
    }
    return PFAT_OK;
}

static pfat_status check_relocations(const pf_elf *elf, size_t index) {
    const GElf_Shdr *section = &elf->sections[index];
    const size_t entry_size = section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    /* NVIDIA's driver takes a cubin's one symbol table, whichever section the link names. */
    const size_t symbols =
        elf->header.e_machine == EM_CUDA ? pf_elf_find_section(elf, SHT_SYMTAB) : section->sh_link;
    if (section->sh_entsize != entry_size || section->sh_size % entry_size ||
        section->sh_info >= elf->section_count || !is_symbol_table(&elf->sections[symbols]))
        return bad_section(index, "a malformed relocation table");
    const GElf_Shdr *patched = &elf->sections[section->sh_info];
    const pf_slice entries = pf_elf_contents(elf, index);
    for (size_t at = 0; at < entries.size; at += entry_size) {
        const uint64_t offset = pf_u64(entries.data + at + offsetof(Elf64_Rel, r_offset));
        const uint64_t info = pf_u64(entries.data + at + offsetof(Elf64_Rel, r_info));
        if (ELF64_R_SYM(info) >= pf_elf_symbol_count(elf, symbols))
            return bad_section(index, "a relocation for a symbol that does not exist");
        if (section->sh_info && offset - patched->sh_addr >= patched->sh_size)
            return bad_section(index, "a relocation outside the section that it patches");
    }
    return PFAT_OK;
}

static bool is_alignment(uint64_t alignment) {
    return alignment <= LARGEST_ALIGNMENT && (alignment & (alignment - 1)) == 0;
}

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
    return a_size && b_size && a < b + b_size && b < a + a_size;
}

static bool covers_a_header(const pf_elf *elf, const GElf_Shdr *section) {
    const GElf_Ehdr *header = &elf->header;
    const uint64_t at = section->sh_offset;
    const uint64_t size = pf_elf_has_contents(header, section) ? section->sh_size : 0;
    return overlap(at, size, 0, sizeof(Elf64_Ehdr)) ||
           overlap(at, size, header->e_shoff, elf->section_count * sizeof(Elf64_Shdr)) ||
           overlap(at, size, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
}

static pfat_status check_section_header(const pf_elf *elf, size_t index) {
    const GElf_Shdr *section = &elf->sections[index];
    const pf_slice contents = pf_elf_contents(elf, index);
    if (section->sh_link >= elf->section_count ||
        (section->sh_flags & SHF_INFO_LINK && section->sh_info >= elf->section_count))
        return bad_section(index, "a link to a section that does not exist");
    if (!is_alignment(section->sh_addralign) || section->sh_size > LARGEST_ALLOCATION ||
        section->sh_addr > LARGEST_ALLOCATION || section->sh_entsize > UINT16_MAX)
        return bad_section(index, "an impossible size, address or alignment");
    if (section->sh_flags >> 32 || (section->sh_flags & SHF_COMPRESSED && section->sh_type != SHT_PROGBITS))
        return bad_section(index, "impossible flags");
    if (section->sh_type > SHT_SYMTAB_SHNDX + 1 && section->sh_type < SHT_LOOS)
        return bad_section(index, "an unknown type");
    if (covers_a_header(elf, section))
        return bad_section(index, "contents that overlap the file's tables");
    if (section->sh_type == SHT_STRTAB && contents.size && contents.data[contents.size - 1])
        return bad_section(index, "a string with no end");
    return PFAT_OK;
}

static int compare_places(const void *left, const void *right) {
    const pf_slice *a = left;
    const pf_slice *b = right;
    return (a->data > b->data) - (a->data < b->data);
}

/* Two sections may be the very same bytes, as a Blackwell cubin's two views of its constants are. */
static pfat_status check_sections_apart(const pf_elf *elf) {
    pf_slice *places = calloc(elf->section_count, sizeof *places);
    if (!places)
        return pf_out_of_memory();
    size_t count = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        places[count] = pf_elf_contents(elf, i);
        count += places[count].size > 0;
    }
    qsort(places, count, sizeof *places, compare_places);
    bool apart = true;
    for (size_t i = 1; apart && i < count; i++)
        apart = places[i].data == places[i - 1].data
                    ? places[i].size == places[i - 1].size
                    : places[i].data >= places[i - 1].data + places[i - 1].size;
    free(places);
    return apart ? PFAT_OK : pf_damaged("two ELF sections overlap");
}

static pfat_status check_sections(const pf_elf *elf) {
    if (elf->section_count < 2 || elf->sections[0].sh_type != SHT_NULL)
        return pf_damaged("the ELF file has no section table");
    /* Tables that overlapped could make the work below quadratic. */
    uint64_t table_bytes = 0;
    for (size_t i = 1; i < elf->section_count; i++) {
        PF_TRY(check_section_header(elf, i));
        const uint32_t type = elf->sections[i].sh_type;
        if (is_symbol_table(&elf->sections[i]) || type == SHT_REL || type == SHT_RELA || type == SHT_NOTE ||
            type == SHT_LOPROC)
            table_bytes += elf->sections[i].sh_size;
    }
    if (table_bytes > elf->bytes.size)
        return pf_damaged("the ELF tables overlap");
    PF_TRY(check_sections_apart(elf));
    for (size_t i = 1; i < elf->section_count; i++) {
        const char *name = NULL;
        PF_TRY(pf_elf_section_name(elf, i, &name));
        if (is_symbol_table(&elf->sections[i]))
            PF_TRY(check_symbols(elf, i));
        else if (elf->sections[i].sh_type == SHT_REL || elf->sections[i].sh_type == SHT_RELA)
            PF_TRY(check_relocations(elf, i));
    }
    pf_slice unused;
    return pf_elf_find_note(elf, "", 0, &unused);
}

static pfat_status check_segments(const pf_elf *elf) {
    const GElf_Ehdr *header = &elf->header;
    if (header->e_phnum &&
        (header->e_phentsize != sizeof(Elf64_Phdr) ||
         !pf_within(header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), elf->bytes.size)))
        return pf_damaged("the ELF program table lies outside the file's %zu bytes", elf->bytes.size);
    for (int i = 0; i < header->e_phnum; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf->handle, i, &segment))
            return libelf_failure("program table");
        if (segment.p_filesz && !pf_within(segment.p_offset, segment.p_filesz, elf->bytes.size))
            return pf_damaged("ELF segment %d lies outside the file's %zu bytes", i, elf->bytes.size);
        if ((segment.p_type == PT_LOAD && segment.p_filesz > segment.p_memsz) ||
            (segment.p_type > PT_TLS && segment.p_type < PT_LOOS) || !is_alignment(segment.p_align) ||
            !pf_within(segment.p_vaddr, segment.p_memsz, LARGEST_ALLOCATION))
            return pf_damaged("ELF segment %d has an impossible type, size, address or alignment", i);
    }
    return PFAT_OK;
}

pfat_status pf_elf_open_image(pf_slice bytes, pf_elf *elf) {
    *elf = (pf_elf){0};
    if (bytes.size >= EI_NIDENT && bytes.data[EI_CLASS] == ELFCLASS32)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "it is 32-bit device code; build it for 64 bits");
    if (bytes.size >= EI_NIDENT && bytes.data[EI_DATA] != ELFDATA2LSB)
        return pf_damaged("the ELF header has the wrong byte order");
    PF_TRY(pf_elf_open(bytes, -1, elf));
    if (elf->header.e_ehsize != sizeof(Elf64_Ehdr) || elf->header.e_type == ET_NONE ||
        elf->header.e_type == ET_CORE)
        return pf_damaged("the ELF header has the wrong size or type");
    PF_TRY(check_segments(elf));
    return check_sections(elf);
}
