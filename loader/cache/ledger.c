#include "loader/cache/ledger.h"

#include "common/util.h"
#include "loader/cache/entry.h"
#include "loader/cache/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4096,
    STORES_PER_AUDIT = 8,
    SECONDS_PER_DAY = 86400
};

#define NOTHING_TO_EVICT UINT64_MAX
#define UNMEASURED UINT64_MAX

typedef struct shard_record {
    uint64_t bytes;      /* on disk, with the shard's own folder */
    uint64_t oldest_ns;  /* a lower bound on its entries' last uses, so a hit need not update it */
    uint64_t changed_ns; /* of the shard's folder when it was measured; 0 if absent; or UNMEASURED */
} shard_record;

typedef struct ledger_contents {
    pf_digest checksum;
    struct {
        uint64_t stores;
        shard_record shards[PF_CACHE_SHARDS];
    } body;
} ledger_contents;

typedef struct ledger {
    int folder;
    int file;
    ledger_contents contents;
} ledger;

typedef struct listed_entry {
    pf_cache_key key;
    uint64_t bytes;
    uint64_t used_ns;
} listed_entry;

static uint64_t whole_blocks(uint64_t bytes) {
    return pf_round_up(bytes, BLOCK_SIZE);
}

static uint64_t nanoseconds(struct timespec time) {
    return ((uint64_t)time.tv_sec * 1000000000U) + (uint64_t)time.tv_nsec;
}

/* An entry stamped by a clock that ran ahead would otherwise outlive all others. */
static uint64_t last_use(const struct stat *status) {
    return status->st_mtime < 0 || status->st_mtime > time(NULL) + SECONDS_PER_DAY
               ? 0
               : nanoseconds(status->st_mtim);
}

static struct stat status_of(const ledger *self, pf_entry_name name) {
    struct stat status;
    return fstatat(self->folder, name.text, &status, 0) == 0 ? status : (struct stat){0};
}

static uint64_t shard_changed_ns(const ledger *self, unsigned shard) {
    return nanoseconds(status_of(self, pf_shard_name(shard)).st_ctim);
}

/* ---- Measuring ---- */

static bool add_to_record(void *context, const pf_cache_key *key, const struct stat *status) {
    (void)key;
    shard_record *record = context;
    record->bytes += whole_blocks((uint64_t)status->st_size);
    if (last_use(status) < record->oldest_ns)
        record->oldest_ns = last_use(status);
    return true;
}

static void measure(ledger *self, unsigned shard) {
    shard_record *record = &self->contents.body.shards[shard];
    const struct stat status = status_of(self, pf_shard_name(shard));
    *record =
        (shard_record){whole_blocks((uint64_t)status.st_size), NOTHING_TO_EVICT, nanoseconds(status.st_ctim)};
    if (!status.st_nlink)
        return;
    if (!pf_shard_visit(self->folder, shard, add_to_record, record))
        record->changed_ns = UNMEASURED;
    else if (record->oldest_ns == NOTHING_TO_EVICT)
        record->oldest_ns = 0; /* the empty folder itself is the first thing to go */
}

/* The audit finds what leaves no trace on a folder, such as an entry that was overwritten in place. */
static void load(ledger *self) {
    ledger_contents *contents = &self->contents;
    const bool intact =
        pread(self->file, contents, sizeof *contents, 0) == sizeof *contents &&
        pf_digest_equal(contents->checksum, pf_digest_of(&contents->body, sizeof contents->body));
    const uint64_t stores = intact ? contents->body.stores + 1 : 0;
    contents->body.stores = stores;
    for (unsigned shard = 0; shard < PF_CACHE_SHARDS; shard++) {
        const bool audit =
            stores % STORES_PER_AUDIT == 0 && stores / STORES_PER_AUDIT % PF_CACHE_SHARDS == shard;
        if (!intact || audit || contents->body.shards[shard].changed_ns != shard_changed_ns(self, shard))
            measure(self, shard);
    }
}

static pfat_status save(ledger *self) {
    ledger_contents *contents = &self->contents;
    contents->checksum = pf_digest_of(&contents->body, sizeof contents->body);
    if (pwrite(self->file, contents, sizeof *contents, 0) != sizeof *contents)
        return pf_fail_errno("cannot write");
    return PFAT_OK;
}

/* ---- Evicting ---- */

static bool add_to_list(void *context, const pf_cache_key *key, const struct stat *status) {
    const listed_entry entry = {*key, whole_blocks((uint64_t)status->st_size), last_use(status)};
    pf_buffer_append(context, &entry, sizeof entry);
    return true;
}

static int oldest_first(const void *a, const void *b) {
    const uint64_t a_ns = ((const listed_entry *)a)->used_ns;
    const uint64_t b_ns = ((const listed_entry *)b)->used_ns;
    return (a_ns > b_ns) - (a_ns < b_ns);
}

/* Frees `wanted` bytes of a shard. If its oldest entry has been used since the ledger saw it, only notes
 * that, since another shard may now hold an older one. */
static void evict_from(ledger *self, unsigned shard, uint64_t wanted) {
    shard_record *record = &self->contents.body.shards[shard];
    pf_buffer list = {0};
    const bool listed = pf_shard_visit(self->folder, shard, add_to_list, &list) && !list.failed;
    listed_entry *entries = (listed_entry *)list.data;
    const size_t count = list.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, oldest_first);

    size_t next = 0;
    if (count && entries[0].used_ns <= record->oldest_ns)
        for (uint64_t freed = 0; next < count && freed < wanted; next++)
            if (unlinkat(self->folder, pf_entry_name_of(&entries[next].key).text, 0) == 0)
                freed += entries[next].bytes;
    const uint64_t oldest_left = next < count ? entries[next].used_ns : NOTHING_TO_EVICT;
    pf_buffer_free(&list);

    if (next == count)
        (void)unlinkat(self->folder, pf_shard_name(shard).text, AT_REMOVEDIR);
    measure(self, shard);
    if (listed)
        record->oldest_ns = oldest_left; /* which passes over an entry that cannot be removed */
}

static pfat_status shrink_to(ledger *self, uint64_t size) {
    const shard_record *shards = self->contents.body.shards;
    /* Rounds that free nothing are few, unless files cannot be removed or are being used all the time. */
    uint64_t previous = UINT64_MAX;
    for (unsigned idle_rounds = 0; idle_rounds < 4 * PF_CACHE_SHARDS;) {
        uint64_t total = 0;
        unsigned oldest = 0;
        for (unsigned shard = 0; shard < PF_CACHE_SHARDS; shard++) {
            total += shards[shard].bytes;
            if (shards[shard].oldest_ns < shards[oldest].oldest_ns)
                oldest = shard;
        }
        if (total <= size)
            return PFAT_OK;
        if (shards[oldest].oldest_ns == NOTHING_TO_EVICT)
            break;
        idle_rounds = total < previous ? 0 : idle_rounds + 1;
        previous = total;
        /* One entry at a time when little must go; in batches when much must, to bound the scans. */
        evict_from(self, oldest, 1 + ((total - size) / (4 * (uint64_t)PF_CACHE_SHARDS)));
    }
    return pf_fail(PFAT_ERROR_IO, "cannot remove old entries to make room; check the folder's permissions");
}

/* ---- Changing the folder ---- */

static pfat_status begin(ledger *self, int folder) {
    *self = (ledger){.folder = folder, .file = pf_lock_file_open(folder)};
    if (self->file < 0)
        return pf_fail_errno("cannot open the ledger");
    const pf_lock_result lock = pf_lock_for_writing(self->file);
    if (lock == PF_LOCK_BUSY) {
        pf_lock_file_close(self->file);
        return pf_fail(PFAT_ERROR_BUSY, "another process has been writing to it for seconds; try again");
    }
    pf_entry_sweep(folder, lock == PF_LOCK_HELD);
    return PFAT_OK;
}

static pfat_status add_entry(ledger *self, const pf_cache_key *key, const void *code, size_t size) {
    const unsigned shard = pf_shard_of(key);
    shard_record *record = &self->contents.body.shards[shard];
    const bool measured = record->changed_ns != UNMEASURED;
    /* Time stamps are too coarse to show a writer that is killed right after its rename. */
    record->changed_ns = UNMEASURED;
    PF_TRY(save(self));
    const struct stat shard_before = status_of(self, pf_shard_name(shard));
    const struct stat replaced = status_of(self, pf_entry_name_of(key));
    PF_TRY(pf_entry_write(self->folder, key, code, size));

    const struct stat shard_after = status_of(self, pf_shard_name(shard));
    if (!measured || replaced.st_nlink || shard_after.st_size != shard_before.st_size) {
        measure(self, shard);
    } else {
        const struct stat added = status_of(self, pf_entry_name_of(key));
        add_to_record(record, key, &added);
        record->changed_ns = nanoseconds(shard_after.st_ctim);
    }
    return save(self);
}

/* A write past `ulimit -f` would kill the process. */
static bool may_write(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
           (size <= limit.rlim_cur && sizeof(ledger_contents) <= limit.rlim_cur);
}

pfat_status pf_ledger_store(int folder, uint64_t max_size, const pf_cache_key *key, const void *code,
                            size_t size) {
    const uint64_t file_size = (uint64_t)size + PF_ENTRY_HEADER_SIZE;
    if (!may_write(file_size))
        return pf_fail(PFAT_ERROR_LIMIT, "%zu bytes are past the process's file size limit", size);
    const uint64_t needed = whole_blocks(file_size) + BLOCK_SIZE; /* the shard's folder may be new */
    const bool fits = needed <= max_size;

    ledger self;
    PF_TRY(begin(&self, folder));
    load(&self);
    pfat_status status = shrink_to(&self, fits ? max_size - needed : max_size);
    if (status == PFAT_OK)
        status = fits ? add_entry(&self, key, code, size) : save(&self);
    if (status == PFAT_OK && !fits)
        status = pf_fail(PFAT_ERROR_LIMIT, "%zu bytes do not fit; raise POLYFAT_CACHE_MAX_SIZE", size);
    pf_lock_file_close(self.file);
    return status;
}

typedef struct clearing {
    int folder;
    pfat_status status;
} clearing;

static bool remove_entry(void *context, const pf_cache_key *key, const struct stat *status) {
    (void)status;
    clearing *self = context;
    const pf_entry_name name = pf_entry_name_of(key);
    if (unlinkat(self->folder, name.text, 0) != 0 && errno != ENOENT)
        self->status = pf_fail_errno("cannot remove %s", name.text);
    return true;
}

/* The ledger file stays, emptied: compiles in progress hold their locks on it. */
pfat_status pf_ledger_clear(int folder) {
    ledger self;
    PF_TRY(begin(&self, folder));
    clearing progress = {folder, ftruncate(self.file, 0) == 0 ? PFAT_OK : pf_fail_errno("cannot write")};
    for (unsigned shard = 0; shard < PF_CACHE_SHARDS; shard++) {
        pf_shard_visit(folder, shard, remove_entry, &progress);
        (void)unlinkat(folder, pf_shard_name(shard).text, AT_REMOVEDIR);
    }
    pf_lock_file_close(self.file);
    return progress.status;
}
