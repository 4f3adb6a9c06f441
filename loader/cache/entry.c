#include "loader/cache/entry.h"

#include "common/file.h"
#include "common/prefix.h"
#include "loader/cache/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TEMPORARY_PREFIX "polyfat-partial-"

enum {
    HEX_DIGITS = 2 * sizeof(pf_digest),
    SHARD_PREFIX = sizeof "3f/" - 1,
    ABANDONED_AFTER_SECONDS = 600
};

typedef struct header {
    char magic[8];
    pf_cache_key key;
    uint64_t size;
    pf_digest code;
} header;

_Static_assert(sizeof(header) == PF_ENTRY_HEADER_SIZE, "the header has no padding");

static const char hex_digits[] = "0123456789abcdef";

static header header_of(const pf_cache_key *key, const void *code, size_t size) {
    return (header){{'p', 'f', 'a', 't', 'j', 'i', 't', '1'}, *key, size, pf_digest_of(code, size)};
}

static bool parse_digest(const char *text, pf_digest *digest) {
    if (strspn(text, hex_digits) != HEX_DIGITS)
        return false;
    for (size_t i = 0; i < HEX_DIGITS; i++) {
        const int value = text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10;
        digest->bytes[i / 2] = (uint8_t)((digest->bytes[i / 2] << 4) | value);
    }
    return true;
}

static bool parse_name(const char *name, pf_cache_key *key) {
    return parse_digest(name, &key->work) && name[HEX_DIGITS] == '-' &&
           parse_digest(name + HEX_DIGITS + 1, &key->compiler) &&
           strcmp(name, pf_entry_name_of(key).text + SHARD_PREFIX) == 0;
}

/* It depends on the work alone, so that all compilers' entries for one image sit together. */
unsigned pf_shard_of(const pf_cache_key *key) {
    return key->work.bytes[0] % PF_CACHE_SHARDS;
}

pf_entry_name pf_shard_name(unsigned shard) {
    return (pf_entry_name){{hex_digits[shard >> 4], hex_digits[shard & 15]}};
}

pf_entry_name pf_entry_name_of(const pf_cache_key *key) {
    pf_entry_name name;
    (void)snprintf(name.text, sizeof name.text, "%02x/%s-%s.bin", pf_shard_of(key),
                   pf_digest_text_of(key->work).text, pf_digest_text_of(key->compiler).text);
    return name;
}

bool pf_shard_visit(int folder, unsigned shard, pf_entry_visitor *visit, void *context) {
    DIR *listing = pf_folder_list(folder, pf_shard_name(shard).text);
    if (!listing)
        return false;
    const int fd = dirfd(listing);
    for (const struct dirent *file = readdir(listing); file && fd >= 0; file = readdir(listing)) {
        pf_cache_key key = {0};
        struct stat status;
        if (parse_name(file->d_name, &key) && pf_shard_of(&key) == shard &&
            fstatat(fd, file->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            !visit(context, &key, &status))
            break;
    }
    (void)closedir(listing);
    return true;
}

static pfat_status read_checked(int fd, const pf_cache_key *key, pf_buffer *code) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return pf_fail_errno("cannot read");
    header stored;
    PF_TRY(pf_read_at(fd, 0, &stored, sizeof stored));
    if (stored.size != (uint64_t)status.st_size - sizeof stored)
        return pf_fail(PFAT_ERROR_CORRUPT, "its length is wrong");
    if (!pf_buffer_extend(code, stored.size))
        return pf_out_of_memory();
    PF_TRY(pf_read_at(fd, sizeof stored, code->data, code->size));
    const header expected = header_of(key, code->data, code->size);
    if (memcmp(&stored, &expected, sizeof stored) != 0)
        return pf_fail(PFAT_ERROR_CORRUPT, "its checksum is wrong");
    return PFAT_OK;
}

pfat_status pf_entry_read(int folder, const pf_cache_key *key, pf_buffer *code) {
    /* O_NONBLOCK: a pipe in an entry's place must not hang the load. */
    const int fd = openat(folder, pf_entry_name_of(key).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? PFAT_ERROR_NOT_FOUND : pf_fail_errno("cannot open it");
    const pfat_status status = read_checked(fd, key, code);
    (void)close(fd);
    return status;
}

void pf_entry_touch(int folder, const pf_cache_key *key) {
    /* The kernel's own "now" moves in ticks, too coarse to order uses. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    (void)clock_gettime(CLOCK_REALTIME, &times[1]);
    (void)utimensat(folder, pf_entry_name_of(key).text, times, AT_SYMLINK_NOFOLLOW);
}

/* There is no fsync: an entry torn by a power cut fails its checksum like any other damage. */
static pfat_status write_and_close(int fd, const pf_cache_key *key, const void *code, size_t size) {
    const header head = header_of(key, code, size);
    pfat_status status = pf_write_all(fd, &head, sizeof head);
    if (status == PFAT_OK)
        status = pf_write_all(fd, code, size);
    if (close(fd) != 0 && status == PFAT_OK)
        status = pf_fail_errno("cannot write");
    return status;
}

/* Only the top folder is private, so that opening it up is all it takes to share a warmed cache. */
pfat_status pf_entry_write(int folder, const pf_cache_key *key, const void *code, size_t size) {
    pf_entry_name temporary;
    (void)snprintf(temporary.text, sizeof temporary.text, TEMPORARY_PREFIX "%016" PRIx64, pf_unique_number());
    const int fd = openat(folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return pf_fail_errno("cannot create a file");
    pfat_status status = write_and_close(fd, key, code, size);
    if (status == PFAT_OK) {
        (void)mkdirat(folder, pf_shard_name(pf_shard_of(key)).text, 0755);
        if (renameat(folder, temporary.text, folder, pf_entry_name_of(key).text) != 0)
            status = pf_fail_errno("cannot rename a file");
    }
    if (status == PFAT_OK)
        pf_entry_touch(folder, key);
    else
        (void)unlinkat(folder, temporary.text, 0);
    return status;
}

static bool is_abandoned(int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS;
}

void pf_entry_sweep(int folder, bool no_writers) {
    DIR *listing = pf_folder_list(folder, ".");
    if (!listing)
        return;
    for (const struct dirent *file = readdir(listing); file; file = readdir(listing))
        if (pf_starts_with(file->d_name, TEMPORARY_PREFIX) &&
            (no_writers || is_abandoned(folder, file->d_name)))
            (void)unlinkat(folder, file->d_name, 0);
    (void)closedir(listing);
}
