/* A cache in a scratch folder, used as the loader uses it, with a stand-in for the compiler. */
#ifndef POLYFAT_TESTS_CACHE_FIXTURE_H
#define POLYFAT_TESTS_CACHE_FIXTURE_H

#include "common/util.h"
#include "loader/cache/cache.h"
#include "tests/support/support.h"

#define KIB ((size_t)1024)

typedef struct fixture {
    pfat_runtime_options settings; /* may be changed between calls, but for cache_dir */
    pf_cache *cache;
    const char *dir;
    size_t code_size;
    void (*while_compiling)(struct fixture *self);
    char last_warning[PF_MESSAGE_SIZE];
} fixture;

/* For cmocka_unit_test_setup_teardown. The teardown checks that no descriptor has leaked. */
int open_fixture(void **state);
int close_fixture(void **state);
#define cache_test(test) cmocka_unit_test_setup_teardown(test, open_fixture, close_fixture)

/* Opens the cache anew on `dir`; NULL means the default folder. */
void move_fixture(fixture *self, const char *dir);

pf_cache_key key_of(unsigned number);
const char *entry_path(const fixture *self, unsigned number);

typedef enum outcome {
    HIT,
    COMPILED,
    WRONG_CODE
} outcome;

/* Find, lock, find again, compile, store. It uses no cmocka, so threads may call it. */
outcome load(fixture *self, unsigned number);

/* Whether the entry's file is there. Unlike a load, this is no use of it. */
bool is_stored(const fixture *self, unsigned number);

typedef struct usage {
    size_t entries;
    size_t litter;  /* files that are neither entries nor the ledger */
    uint64_t bytes; /* of all files and subfolders, as du counts them */
} usage;

usage usage_of(const char *dir);

/* Memory that forked children share, zeroed. It lasts until the program ends. */
void *shared_memory(size_t size);

/* Gives up root, which permissions do not stop, after handing `dir` to the new user. For a child process. */
void become_ordinary_user(const char *dir);

void sleep_us(long microseconds);

#endif
