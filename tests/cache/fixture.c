#include "tests/cache/fixture.h"

#include "loader/cache/entry.h"

#include <ftw.h>
#include <grp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int descriptors_at_start;

static void keep_warning(void *user, pfat_log_level level, const char *message) {
    (void)level;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    fixture *self = user;
    pthread_mutex_lock(&lock);
    (void)snprintf(self->last_warning, sizeof self->last_warning, "%s", message);
    pthread_mutex_unlock(&lock);
}

void move_fixture(fixture *self, const char *dir) {
    pf_cache_close(self->cache);
    self->dir = self->settings.cache_dir = dir;
    assert_ok(pf_cache_open(&self->settings, &self->cache));
}

int open_fixture(void **state) {
    fixture *self = calloc(1, sizeof *self);
    require(self);
    *state = self;
    self->code_size = 3 * KIB;
    self->settings = (pfat_runtime_options){.log = keep_warning,
                                            .user = self,
                                            .log_level = PFAT_LOG_WARNING,
                                            .cache = PFAT_SWITCH_ON,
                                            .cache_max_size = 1024 * KIB * KIB,
                                            .cache_wait_ms = 120000};
    (void)umask(022);
    descriptors_at_start = open_descriptor_count();
    move_fixture(self, text_of("%s/cache", scratch_dir()));
    return 0;
}

int close_fixture(void **state) {
    fixture *self = *state;
    pf_cache_close(self->cache);
    free(self);
    assert_int_equal(open_descriptor_count(), descriptors_at_start);
    return 0;
}

pf_cache_key key_of(unsigned number) {
    return (pf_cache_key){pf_digest_of(&number, sizeof number), pf_digest_of("compiler", 8)};
}

const char *entry_path(const fixture *self, unsigned number) {
    const pf_cache_key key = key_of(number);
    return text_of("%s/%s", self->dir, pf_entry_name_of(&key).text);
}

static bool take(void *context, pf_buffer *code) {
    *(pf_buffer *)context = *code;
    *code = (pf_buffer){0};
    return true;
}

static pf_buffer code_of(unsigned number, size_t size) {
    pf_buffer code = {0};
    for (uint64_t state = number; code.size < size && !code.failed;) {
        const uint64_t word = next_random(&state);
        pf_buffer_append(&code, &word, sizeof word);
    }
    pf_buffer_truncate(&code, size);
    return code;
}

outcome load(fixture *self, unsigned number) {
    const pf_cache_key key = key_of(number);
    pf_buffer right = code_of(number, self->code_size);
    pf_buffer found = {0};
    int lock = -1;
    const bool hit = pf_cache_search(self->cache, &key, take, &found, &lock);
    if (!hit && self->while_compiling)
        self->while_compiling(self);
    if (!hit)
        pf_cache_store(self->cache, &key, right.data, right.size);
    pf_cache_unlock(lock);
    const bool same =
        found.size == right.size && memcmp(pf_buffer_text(&found), pf_buffer_text(&right), right.size) == 0;
    pf_buffer_free(&found);
    pf_buffer_free(&right);
    if (!hit)
        return COMPILED;
    return same ? HIT : WRONG_CODE;
}

bool is_stored(const fixture *self, unsigned number) {
    return access(entry_path(self, number), F_OK) == 0;
}

static usage counted; /* nftw passes no context */

static int count_file(const char *path, const struct stat *status, int type, struct FTW *place) {
    if (place->level > 0 && type != FTW_NS)
        counted.bytes += (uint64_t)status->st_blocks * 512;
    if (type == FTW_F && place->level == 2 && strstr(path + place->base, ".bin"))
        counted.entries++;
    else if (type == FTW_F && strcmp(path + place->base, "polyfat-ledger") != 0)
        counted.litter++;
    return 0;
}

usage usage_of(const char *dir) {
    counted = (usage){0};
    (void)nftw(dir, count_file, 8, FTW_PHYS);
    return counted;
}

void *shared_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED);
    return memory;
}

void become_ordinary_user(const char *dir) {
    enum {
        NOBODY = 65534
    };
    if (geteuid() != 0)
        return;
    require(chmod(text_of("%s/..", dir), 0711) == 0 && chown(dir, NOBODY, NOBODY) == 0);
    require(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

void sleep_us(long microseconds) {
    (void)nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}
