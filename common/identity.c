#include "common/identity.h"

#include "common/program.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pf_digest identify_stamp(pf_digest so_far, const char *name, const struct stat *file) {
    const int64_t stamp[] = {file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec};
    return pf_digest_chain(pf_digest_chain_text(so_far, name), stamp, sizeof stamp);
}

/* A sum, because a folder lists its files in no fixed order. */
static pf_digest identify_folder(pf_digest so_far, DIR *folder) {
    pf_digest sum = {0};
    const int fd = dirfd(folder);
    for (const struct dirent *entry; fd >= 0 && (entry = readdir(folder));) {
        struct stat file;
        if (fstatat(fd, entry->d_name, &file, 0) != 0 || !S_ISREG(file.st_mode))
            continue;
        const pf_digest one = identify_stamp((pf_digest){0}, entry->d_name, &file);
        for (size_t i = 0; i < sizeof sum.bytes; i++)
            sum.bytes[i] += one.bytes[i];
    }
    closedir(folder);
    return pf_digest_chain(so_far, &sum, sizeof sum);
}

pf_digest pf_identify_file(pf_digest so_far, const char *path) {
    struct stat file = {0};
    (void)stat(path, &file);
    DIR *folder = S_ISDIR(file.st_mode) ? opendir(path) : NULL;
    return folder ? identify_folder(so_far, folder) : identify_stamp(so_far, basename(path), &file);
}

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
    static const char origin[] = "$ORIGIN";
    pf_words folders = {0};
    pf_words_split(&folders, list, ":");
    for (const char *const *folder = pf_words_list(&folders); *folder; folder++) {
        const bool relative = strncmp(*folder, origin, strlen(origin)) == 0;
        pf_words_add(&reader->needs->folders, "%s%s", relative ? reader->origin : "",
                     *folder + (relative ? strlen(origin) : 0));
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

static bool find_in_folders(const pf_words *folders, const char *soname, char out_path[PATH_MAX]) {
    for (const char *const *folder = pf_words_list(folders); *folder; folder++)
        if (pf_find_in(*folder, soname, out_path))
            return true;
    return false;
}

/* A child reads the variable as it is now, where this process's own linker read it at the start. */
static bool find_on_library_path(const char *soname, char out_path[PATH_MAX]) {
    const char *variable = secure_getenv("LD_LIBRARY_PATH");
    pf_words folders = {0};
    pf_words_split(&folders, variable ? variable : "", ":;");
    const bool found = find_in_folders(&folders, soname, out_path);
    pf_words_free(&folders);
    return found;
}

bool pf_find_library(const char *soname, char out_path[PATH_MAX]) {
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size = {0};
    Dl_serinfo *folders =
        program && dlinfo(program, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    bool found = false;
    if (folders) {
        *folders = size;
        const unsigned count = dlinfo(program, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
        const Dl_serpath *folder = folders->dls_serpath;
        for (unsigned i = 0; i < count && !found; i++)
            found = pf_find_in(folder[i].dls_name, soname, out_path);
    }
    free(folders);
    if (program)
        dlclose(program);
    return found;
}

static pf_digest identify_with_libraries(pf_digest so_far, const char *path, pf_words *seen) {
    so_far = pf_identify_file(so_far, path);
    pf_dynamic_needs needs;
    pf_dynamic_needs_read(path, &needs);
    for (const char *const *name = pf_words_list(&needs.libraries); *name && !seen->pointers.failed; name++) {
        if (pf_words_have(seen, *name))
            continue;
        pf_words_add(seen, "%s", *name);
        char library[PATH_MAX];
        if ((needs.folders_first && find_in_folders(&needs.folders, *name, library)) ||
            find_on_library_path(*name, library) || find_in_folders(&needs.folders, *name, library) ||
            pf_find_library(*name, library))
            so_far = identify_with_libraries(so_far, library, seen);
    }
    pf_dynamic_needs_free(&needs);
    return so_far;
}

pf_digest pf_identify_program(pf_digest so_far, const char *path) {
    pf_words seen = {0};
    so_far = identify_with_libraries(so_far, path, &seen);
    pf_words_free(&seen);
    return so_far;
}
