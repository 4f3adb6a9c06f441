/* A hit and a store in a cache of 10,000 entries, beside the same in a cache of 10. */
#include "loader/cache/cache.h"
#include "bench/bench.h"
#include "common/file.h"
#include "common/util.h"

enum {
    CODE_SIZE = 16 * 1024,
    ROUNDS = 300
};

typedef struct filled_cache {
    char dir[PATH_MAX];
    pfat_runtime_options settings;
    pf_cache *cache;
    unsigned entries;
    unsigned stored;
    unsigned hits;
} filled_cache;

static const uint8_t code[CODE_SIZE];

static pf_cache_key key_of(unsigned number) {
    return (pf_cache_key){.work = pf_digest_of(&number, sizeof number)};
}

static bool accept_any(void *context, pf_buffer *found) {
    (void)context;
    return found->size == sizeof code;
}

static pfat_status find(const filled_cache *self, unsigned number) {
    const pf_cache_key key = key_of(number);
    if (!pf_cache_find(self->cache, &key, accept_any, NULL))
        return pf_fail(PFAT_ERROR_IO, "an entry is missing from %s; is the disk full?", self->dir);
    return PFAT_OK;
}

static pfat_status time_hit_among(filled_cache *self, unsigned count, double *out_ms) {
    const unsigned number = 7919 * self->hits++ % count;
    const uint64_t start = pf_now_ns();
    const pfat_status status = find(self, number);
    *out_ms = pf_ms_since(start);
    return status;
}

/* The same ten keys on both sides, so that only the folder's size differs. */
static pfat_status time_hit(void *context, double *out_ms) {
    return time_hit_among(context, 10, out_ms);
}

/* Among 10,000 this also pays for a file that is not in the CPU's caches. */
static pfat_status time_hit_anywhere(void *context, double *out_ms) {
    return time_hit_among(context, ((filled_cache *)context)->entries, out_ms);
}

static pfat_status time_store(void *context, double *out_ms) {
    filled_cache *self = context;
    const pf_cache_key key = key_of(self->stored);
    const uint64_t start = pf_now_ns();
    pf_cache_store(self->cache, &key, code, sizeof code);
    *out_ms = pf_ms_since(start);
    return find(self, self->stored++);
}

/* The limit is then set to about what the entries take, so that each later store must evict. */
static pfat_status fill(filled_cache *self) {
    self->settings = (pfat_runtime_options){.cache_dir = self->dir, .cache_max_size = UINT64_MAX};
    PF_TRY(pf_scratch_create(self->dir));
    PF_TRY(pf_cache_open(&self->settings, &self->cache));
    for (double unused; self->stored < self->entries;)
        PF_TRY(time_store(self, &unused));
    self->settings.cache_max_size = (uint64_t)self->entries * (CODE_SIZE + 4096);
    return PFAT_OK;
}

static pfat_status compare(pf_bench *bench, const char *key, pfat_status (*measure)(void *, double *),
                           filled_cache caches[2]) {
    pf_contender sides[] = {{.name = "10,000 entries", .measure = measure, .context = &caches[0]},
                            {.name = "10 entries", .measure = measure, .context = &caches[1]}};
    PF_TRY(pf_bench_alternate(sides, PF_COUNT(sides), 10, ROUNDS));
    pf_bench_report_pair(bench, key, &sides[0], &sides[1], 1);
    return PFAT_OK;
}

static pfat_status run(pf_bench *bench, filled_cache caches[2]) {
    PF_TRY(fill(&caches[0]));
    PF_TRY(fill(&caches[1]));
    PF_TRY(compare(bench, "hit", time_hit, caches));
    PF_TRY(compare(bench, "hit_anywhere", time_hit_anywhere, caches));
    return compare(bench, "store_and_evict", time_store, caches);
}

pfat_status pf_bench_cache(pf_bench *bench) {
    filled_cache caches[2] = {{.entries = 10000}, {.entries = 10}};
    const pfat_status status = run(bench, caches);
    for (size_t i = 0; i < PF_COUNT(caches); i++) {
        if (caches[i].cache)
            pf_scratch_remove(caches[i].dir);
        pf_cache_close(caches[i].cache);
    }
    return status;
}
