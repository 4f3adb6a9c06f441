#include "common/symbols.h"

#include "common/library.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *pf_symbols_bind(void *library, const pf_symbol *symbols, void *table) {
    for (; symbols->name; symbols++)
        if (!pf_library_bind(library, symbols->name, (char *)table + symbols->offset) &&
            symbols->need == PF_SYMBOL_REQUIRED)
            return symbols->name;
    return NULL;
}

const char *pf_symbol_name(const pf_symbol *symbols, const void *table, const void *slot) {
    for (; symbols->name; symbols++)
        if ((const char *)table + symbols->offset == slot)
            return symbols->name;
    return "a driver call";
}

typedef struct build_search {
    const char *path;
    char *build;
} build_search;

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static bool read_build_id(const uint8_t *notes, size_t size, size_t alignment, char *build) {
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const uint8_t *name = notes + at + sizeof note;
        const size_t value = round_up(at + sizeof note + note.n_namesz, alignment);
        if (value + note.n_descsz > size)
            return false;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(name, "GNU", sizeof "GNU") == 0) {
            for (size_t i = 0; i < note.n_descsz && 2 * i + 2 < PF_BUILD_ID_SIZE; i++)
                (void)snprintf(build + 2 * i, 3, "%02x", notes[value + i]);
            return true;
        }
        at = round_up(value + note.n_descsz, alignment);
    }
    return false;
}

static int match_build(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const build_search *search = context;
    if (strcmp(object->dlpi_name, search->path) != 0)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uint8_t *notes = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE &&
            read_build_id(notes, segment->p_memsz, segment->p_align == 8 ? 8 : 4, search->build))
            return 1;
    }
    return 0;
}

void pf_library_build(void *library, char out_build[PF_BUILD_ID_SIZE]) {
    build_search search = {pf_library_path(library), out_build};
    out_build[0] = 0;
    if (dl_iterate_phdr(match_build, &search))
        return;
    /* With no build ID the size must do: a time of change would differ from machine to machine. */
    struct stat file = {0};
    (void)stat(search.path, &file);
    (void)snprintf(out_build, PF_BUILD_ID_SIZE, "%lld bytes", (long long)file.st_size);
}
