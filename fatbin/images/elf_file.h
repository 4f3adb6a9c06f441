/* ELF files through libelf, with the checks that libelf leaves out. Drivers trust an image's tables, and
 * crash or hang on damaged ones. */
#ifndef POLYFAT_FATBIN_IMAGES_ELF_FILE_H
#define POLYFAT_FATBIN_IMAGES_ELF_FILE_H

#include "fatbin/util/cursor.h"

#include <gelf.h>

typedef struct pf_elf {
    Elf *handle;
    pf_slice bytes; /* no data if it is read through a descriptor */
    GElf_Ehdr header;
    GElf_Shdr *sections;
    size_t section_count;
    size_t names_section;
} pf_elf;

/* Reads the header and the section table, from `bytes`, or from `fd` if they have only a size. */
pfat_status pf_elf_open(pf_slice bytes, int fd, pf_elf *elf);

/* Opens device code, and checks its sections, segments, symbols, relocations and notes. */
pfat_status pf_elf_open_image(pf_slice bytes, pf_elf *elf);

/* Also after a failed open. */
void pf_elf_close(pf_elf *elf);

pfat_status pf_elf_section_name(const pf_elf *elf, size_t section, const char **out_name);

/* Whether a section takes room in the file. */
bool pf_elf_has_contents(const GElf_Ehdr *header, const GElf_Shdr *section);

/* The rest is for what pf_elf_open_image has checked. */

pf_slice pf_elf_contents(const pf_elf *elf, size_t section);

/* The first section of a type, or zero. */
size_t pf_elf_find_section(const pf_elf *elf, uint32_t type);

typedef struct pf_elf_symbol {
    GElf_Sym entry;
    const char *name;
} pf_elf_symbol;

size_t pf_elf_symbol_count(const pf_elf *elf, size_t table);
pfat_status pf_elf_symbol_at(const pf_elf *elf, size_t table, size_t index, pf_elf_symbol *symbol);

/* The descriptor of the first such note; empty if there is none. */
pfat_status pf_elf_find_note(const pf_elf *elf, const char *owner, uint32_t type, pf_slice *out_descriptor);

#endif
