#include "loader/cache/cache.h"

#include "common/log.h"
#include "loader/cache/entry.h"
#include "loader/cache/folder.h"
#include "loader/cache/ledger.h"
#include "loader/cache/lock.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Nothing here changes after opening. The folder is opened anew for each call, so it may be deleted, moved or
 * mended while a program runs. */
struct pf_cache {
    const pfat_runtime_options *settings;
    pf_buffer dir;
    const char *no_dir;   /* why `dir` is empty */
    const char *disabled; /* why no folder at all is used, or NULL */
};

static bool is_set_uid_or_gid(void) {
    return getauxval(AT_SECURE) || getuid() != geteuid() || getgid() != getegid();
}

pfat_status pf_cache_open(const pfat_runtime_options *settings, pf_cache **out_cache) {
    *out_cache = NULL;
    pf_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return pf_out_of_memory();
    cache->settings = settings;
    if (is_set_uid_or_gid())
        cache->no_dir = cache->disabled = "the cache is not used in set-uid or set-gid programs";
    else
        cache->no_dir = pf_folder_locate(settings->cache_dir, &cache->dir);
    if (settings->cache == PFAT_SWITCH_OFF)
        cache->disabled = "the cache is turned off, by POLYFAT_CACHE_DISABLE or by the program";
    if (cache->dir.failed) {
        pf_cache_close(cache);
        return pf_out_of_memory();
    }
    *out_cache = cache;
    return PFAT_OK;
}

void pf_cache_close(pf_cache *cache) {
    if (cache)
        pf_buffer_free(&cache->dir);
    free(cache);
}

static int open_own_folder(const pf_cache *cache, pf_folder_use use, const char **problem) {
    *problem = cache->no_dir;
    return *problem ? -1 : pf_folder_open(pf_buffer_text(&cache->dir), use, problem);
}

static int open_if_enabled(const pf_cache *cache, pf_folder_use use) {
    const char *problem = NULL;
    return cache->disabled ? -1 : open_own_folder(cache, use, &problem);
}

/* ---- Finding ---- */

typedef struct search {
    const pf_cache *cache;
    const pf_cache_key *key;
    pf_cache_accept *accept;
    void *context;
    const char *path;
    int folder;
    bool found;
} search;

static bool offer(search *self, const pf_cache_key *key) {
    pf_saved_error saved;
    pf_save_error(&saved);
    pf_buffer code = {0};
    const pfat_status status = pf_entry_read(self->folder, key, &code);
    if (status != PFAT_OK && status != PFAT_ERROR_NOT_FOUND)
        pf_log(self->cache->settings, PFAT_LOG_WARNING, "ignoring the cache entry %s/%s: %s", self->path,
               pf_entry_name_of(key).text, pfat_last_error());
    pf_restore_error(&saved);
    self->found = status == PFAT_OK && self->accept(self->context, &code);
    pf_buffer_free(&code);
    return self->found;
}

static bool offer_other_compilers(void *context, const pf_cache_key *key, const struct stat *status) {
    (void)status;
    search *self = context;
    if (pf_digest_equal(key->work, self->key->work) && !pf_digest_equal(key->compiler, self->key->compiler))
        offer(self, key);
    return !self->found;
}

static void search_read_only(search *self) {
    const char *problem = NULL;
    self->folder = pf_folder_open(self->path, PF_FOLDER_SHARED, &problem);
    if (self->folder < 0) {
        pf_log(self->cache->settings, PFAT_LOG_WARNING, "ignoring the read-only cache %s: %s", self->path,
               problem ? problem : "it does not exist");
        return;
    }
    if (!offer(self, self->key))
        pf_shard_visit(self->folder, pf_shard_of(self->key), offer_other_compilers, self);
    (void)close(self->folder);
}

bool pf_cache_find_read_only(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept,
                             void *context) {
    char path[PATH_MAX];
    search self = {cache, key, accept, context, path, -1, false};
    const char *rest = cache->disabled ? NULL : cache->settings->cache_read_only_dirs;
    while (rest && *rest && !self.found) {
        const size_t length = strcspn(rest, ":");
        if (length > 0 && length < sizeof path) {
            (void)snprintf(path, sizeof path, "%.*s", (int)length, rest);
            search_read_only(&self);
        }
        rest += length + (rest[length] == ':');
    }
    return self.found;
}

bool pf_cache_find(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept, void *context) {
    const int folder = open_if_enabled(cache, PF_FOLDER_READ);
    if (folder < 0)
        return false;
    search self = {cache, key, accept, context, pf_buffer_text(&cache->dir), folder, false};
    if (offer(&self, key))
        pf_entry_touch(folder, key);
    (void)close(folder);
    return self.found;
}

/* ---- Filling ---- */

int pf_cache_lock(pf_cache *cache, const pf_cache_key *key) {
    const int folder = open_if_enabled(cache, PF_FOLDER_WRITE);
    if (folder < 0)
        return -1;
    const int file = pf_lock_file_open(folder);
    (void)close(folder);
    if (file < 0 || pf_lock_for_compiling(file, key, cache->settings->cache_wait_ms) == PF_LOCK_HELD)
        return file;
    pf_lock_file_close(file);
    return -1;
}

void pf_cache_unlock(int lock) {
    if (lock >= 0)
        pf_lock_file_close(lock);
}

bool pf_cache_search(pf_cache *cache, const pf_cache_key *key, pf_cache_accept *accept, void *context,
                     int *out_lock) {
    if (out_lock)
        *out_lock = -1;
    if (pf_cache_find_read_only(cache, key, accept, context) || pf_cache_find(cache, key, accept, context))
        return true;
    if (!out_lock)
        return false;
    *out_lock = pf_cache_lock(cache, key);
    return pf_cache_find(cache, key, accept, context);
}

void pf_cache_store(pf_cache *cache, const pf_cache_key *key, const void *code, size_t size) {
    if (cache->disabled)
        return;
    pf_saved_error saved;
    pf_save_error(&saved);
    const char *problem = NULL;
    const int folder = open_own_folder(cache, PF_FOLDER_WRITE, &problem);
    if (folder >= 0) {
        if (pf_ledger_store(folder, cache->settings->cache_max_size, key, code, size) != PFAT_OK)
            problem = pfat_last_error();
        (void)close(folder);
    }
    if (problem)
        pf_log(cache->settings, PFAT_LOG_WARNING, "compiled code was not cached%s%s: %s",
               cache->no_dir ? "" : " in ", pf_buffer_text(&cache->dir), problem);
    pf_restore_error(&saved);
}

/* ---- Managing ---- */

static bool count_entry(void *context, const pf_cache_key *key, const struct stat *status) {
    (void)key;
    pfat_cache_info *info = context;
    info->entries++;
    info->bytes += (uint64_t)status->st_size;
    return true;
}

pfat_cache_info pf_cache_describe(pf_cache *cache) {
    const char *dir = pf_buffer_text(&cache->dir);
    pfat_cache_info info = {
        .struct_size = sizeof info, .dir = dir, .max_size = cache->settings->cache_max_size};
    const char *problem = NULL;
    const int folder = open_own_folder(cache, PF_FOLDER_READ, &problem);
    if (folder >= 0) {
        for (unsigned shard = 0; shard < PF_CACHE_SHARDS; shard++)
            pf_shard_visit(folder, shard, count_entry, &info);
        (void)close(folder);
    }
    if (cache->disabled)
        problem = cache->disabled;
    else if (!problem)
        problem = pf_folder_problem(dir);
    info.problem = problem ? problem : "";
    return info;
}

pfat_status pf_cache_clear(pf_cache *cache) {
    if (cache->no_dir)
        return pf_fail(PFAT_ERROR_IO, "there is no cache to clear: %s", cache->no_dir);
    const char *problem = NULL;
    const int folder = open_own_folder(cache, PF_FOLDER_READ, &problem);
    pfat_status status = problem ? pf_fail(PFAT_ERROR_IO, "%s", problem) : PFAT_OK;
    if (folder >= 0) {
        status = pf_ledger_clear(folder);
        (void)close(folder);
    }
    if (status != PFAT_OK)
        pf_add_context("cannot clear the cache in %s", pf_buffer_text(&cache->dir));
    return status;
}
