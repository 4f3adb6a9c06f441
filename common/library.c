#include "common/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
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
    return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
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
