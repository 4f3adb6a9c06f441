#include "common/identity.h"

#include "common/elf_query.h"
#include "common/search.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
