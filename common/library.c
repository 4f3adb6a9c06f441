#include "common/library.h"

#include "common/prefix.h"
#include "common/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPEN_FLAGS = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE
};

void *pf_library_open(const char *name, pf_buffer *attempts) {
    void *library = dlopen(name, OPEN_FLAGS);
    if (!library) {
        const char *reason = dlerror(); /* NOLINT(concurrency-mt-unsafe): glibc keeps it per thread */
        pf_buffer_printf(attempts, "\n  %s", reason ? reason : name);
    }
    return library;
}

void *pf_library_loaded(const char *name) {
    return dlopen(name, OPEN_FLAGS | RTLD_NOLOAD);
}

bool pf_library_is_named(const char *path, const char *prefix) {
    const char *slash = strrchr(path, '/');
    return pf_starts_with(slash ? slash + 1 : path, prefix);
}

typedef struct name_search {
    const char *prefix;
    char path[PATH_MAX];
} name_search;

static int match_name(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    name_search *search = context;
    if (!pf_library_is_named(object->dlpi_name, search->prefix))
        return 0;
    (void)snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

void *pf_library_loaded_like(const char *prefix) {
    name_search search = {.prefix = prefix};
    return dl_iterate_phdr(match_name, &search) ? pf_library_loaded(search.path) : NULL;
}

bool pf_library_bind(void *library, const char *symbol, void *slot) {
    void *address = dlsym(library, symbol);
    memcpy(slot, (const void *)&address, sizeof address);
    return address != NULL;
}

const char *pf_library_path(void *library) {
    const struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 && map->l_name ? map->l_name : "";
}

typedef struct text_search {
    const char *path;
    const char *text;
} text_search;

static int match_text(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    const text_search *search = context;
    if (strcmp(object->dlpi_name, search->path) != 0)
        return 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the dynamic loader gives addresses as numbers */
        const void *start = (const void *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && segment->p_filesz < 64 << 20 &&
            memmem(start, segment->p_filesz, search->text, strlen(search->text)))
            return 1;
    }
    return 0;
}

bool pf_library_has_text(void *library, const char *text) {
    return dl_iterate_phdr(match_text, &(text_search){pf_library_path(library), text});
}

typedef struct build_search {
    const char *path;
    char *build;
} build_search;

static bool read_build_id(const uint8_t *notes, size_t size, size_t alignment, char *build) {
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const uint8_t *name = notes + at + sizeof note;
        const size_t value = pf_round_up(at + sizeof note + note.n_namesz, alignment);
        if (value + note.n_descsz > size)
            return false;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(name, "GNU", sizeof "GNU") == 0) {
            for (size_t i = 0; i < note.n_descsz && 2 * i + 2 < PF_BUILD_ID_SIZE; i++)
                (void)snprintf(build + 2 * i, 3, "%02x", notes[value + i]);
            return true;
        }
        at = pf_round_up(value + note.n_descsz, alignment);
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

/* The guard holds the process's number in its upper half, and the count in the lower. */
pfat_status pf_library_enter(pf_library_guard *guard, const char *name) {
    const uint64_t process = (uint64_t)getpid() << 32;
    uint64_t state = atomic_load(guard);
    do {
        if ((uint32_t)state && state >> 32 << 32 != process)
            return pf_fail(
                PFAT_ERROR_COMPILE,
                "this process was forked while another thread was compiling with %s, which may hold its "
                "locks for ever; fork between compiles, or start the child with exec or spawn",
                name);
    } while (!atomic_compare_exchange_weak(guard, &state, process | ((uint32_t)state + 1)));
    return PFAT_OK;
}

void pf_library_leave(pf_library_guard *guard) {
    atomic_fetch_sub(guard, 1);
}
