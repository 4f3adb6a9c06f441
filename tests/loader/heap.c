#include "tests/loader/heap.h"

#include "tests/support/support.h"

#include <errno.h>

enum {
    MOST_BLOCKS = 4096
};

static heap_watch watch;
static bool watching;
static void *blocks[MOST_BLOCKS];

heap_watch *heap_watch_start(void) {
    watch = (heap_watch){0};
    watching = true;
    return &watch;
}

static bool must_fail(void) {
    watch.allocations++;
    const bool fails = watch.fail_countdown == 1;
    if (watch.fail_countdown)
        watch.fail_countdown--;
    if (fails)
        errno = ENOMEM;
    return fails;
}

static void *remember(void *block) {
    if (block && watching) {
        require(watch.live < MOST_BLOCKS);
        blocks[watch.live++] = block;
    }
    return block;
}

/* A block from inside libc, or from before the watch, is not in the list. */
static void forget(const void *block) {
    for (long i = watch.live - 1; i >= 0; i--) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--watch.live];
            return;
        }
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-use-internal-linkage): the
 * linker's names */
#define WRAP(type, name, parameters, arguments)                                                              \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters {                                                                          \
        return must_fail() ? NULL : remember(__real_##name arguments);                                       \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(char *, strdup, (const char *text), (text))
WRAP(char *, strndup, (const char *text, size_t most), (text, most))

void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

void *__wrap_realloc(void *block, size_t size) {
    if (must_fail())
        return NULL;
    forget(block);
    return remember(__real_realloc(block, size));
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-use-internal-linkage) */
