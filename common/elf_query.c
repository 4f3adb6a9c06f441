#include "common/elf_query.h"

#include "common/prefix.h"
#include "common/search.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

typedef void section_visitor(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, void *context);

static void visit_sections(const char *path, section_visitor *visit, void *context) {
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    Elf *elf = elf_version(EV_CURRENT) != EV_NONE ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    for (Elf_Scn *section = elf ? elf_nextscn(elf, NULL) : NULL; section;
         section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header))
            visit(elf, section, &header, context);
    }
    elf_end(elf);
    close(fd);
}

typedef struct needs_reader {
    pf_dynamic_needs *needs;
    char origin[PATH_MAX];
} needs_reader;

static void add_folders(const needs_reader *reader, const char *list) {
    pf_words folders = {0};
    pf_words_split(&folders, list, ":");
    for (const char *const *folder = pf_words_list(&folders); *folder; folder++) {
        const char *rest = *folder;
        const bool relative = pf_skip_prefix(&rest, "$ORIGIN");
        pf_words_add(&reader->needs->folders, "%s%s", relative ? reader->origin : "", rest);
    }
    pf_words_free(&folders);
}

static void read_dynamic_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, void *context) {
    const needs_reader *reader = context;
    Elf_Data *data = header->sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const bool is_text = entry.d_tag == DT_NEEDED || entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH;
        const char *text = is_text ? elf_strptr(elf, header->sh_link, entry.d_un.d_val) : NULL;
        if (text && entry.d_tag == DT_NEEDED)
            pf_words_add(&reader->needs->libraries, "%s", text);
        else if (text)
            add_folders(reader, text);
        reader->needs->folders_first |= entry.d_tag == DT_RPATH;
    }
}

void pf_dynamic_needs_read(const char *path, pf_dynamic_needs *needs) {
    *needs = (pf_dynamic_needs){0};
    needs_reader reader = {.needs = needs};
    if (pf_find_beside(path, ".", reader.origin))
        visit_sections(path, read_dynamic_section, &reader);
}

void pf_dynamic_needs_free(pf_dynamic_needs *needs) {
    pf_words_free(&needs->libraries);
    pf_words_free(&needs->folders);
}

typedef struct section_search {
    const char *name;
    pf_buffer *contents;
} section_search;

static void read_if_named(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, void *context) {
    const section_search *search = context;
    size_t names = 0;
    const char *name = elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    const Elf_Data *data = name && strcmp(name, search->name) == 0 ? elf_rawdata(section, NULL) : NULL;
    if (data && data->d_buf)
        pf_buffer_append(search->contents, data->d_buf, data->d_size);
}

void pf_read_section(const char *path, const char *name, pf_buffer *contents) {
    visit_sections(path, read_if_named, &(section_search){name, contents});
}
