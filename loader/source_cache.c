#include "loader/source_cache.h"

#include "common/file.h"
#include "common/identity.h"
#include "fatbin/util/cursor.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_DEPTH = 4 /* of the folders in the name of an #include */
};

static pf_digest chain_list(pf_digest so_far, const char *const *list) {
    uint64_t count = 0;
    for (; list && list[count]; count++)
        so_far = pf_digest_chain_text(so_far, list[count]);
    return pf_digest_chain(so_far, &count, sizeof count);
}

static pf_cache_key make_key(pf_device_source *source) {
    const pfat_compile_options *options = source->job.options;
    const uint32_t numbers[] = {options->flags, options->dialect, source->device->driver_version};
    const char *const texts[] = {"source",      source->text,           source->path ? source->path : "",
                                 options->name, source->device->target, NULL};
    const char *const *const lists[] = {texts, options->defines, options->include_dirs, options->nvcc_options,
                                        options->clang_options};
    pf_cache_key key = {.work = pf_digest_of(numbers, sizeof numbers)};
    key.compiler = pf_device_source_identify(key.compiler, source);
    for (size_t i = 0; i < PF_COUNT(lists); i++)
        key.work = chain_list(key.work, lists[i]);
    return key;
}

static pf_digest chain_existence(pf_digest so_far, pf_slice folder, pf_slice name) {
    char path[PATH_MAX];
    const bool exists = snprintf(path, sizeof path, "%.*s/%.*s", (int)folder.size, (const char *)folder.data,
                                 (int)name.size, (const char *)name.data) < PATH_MAX &&
                        access(path, F_OK) == 0;
    return pf_digest_chain(so_far, &exists, sizeof exists);
}

static pf_slice folder_of(const char *file) {
    const size_t length = (size_t)(basename(file) - file);
    return length ? (pf_slice){(const uint8_t *)file, length} : pf_slice_of_text(".");
}

static pf_digest chain_search(pf_digest so_far, const pf_device_source *source, pf_slice name) {
    if (source->path)
        so_far = chain_existence(so_far, folder_of(source->path), name);
    for (const char *const *folder = source->job.options->include_dirs; folder && *folder; folder++)
        so_far = chain_existence(so_far, pf_slice_of_text(*folder), name);
    return so_far;
}

/* A new file in a folder that is searched earlier would take a header's place, so its absence counts too. */
static pf_digest chain_shadowing_files(pf_digest so_far, const pf_device_source *source, const char *file) {
    const char *name = file + strlen(file);
    for (int depth = 0; depth < NAME_DEPTH && name > file; depth++) {
        do
            name--;
        while (name > file && name[-1] != '/');
        so_far = chain_search(so_far, source, pf_slice_of_text(name));
    }
    return so_far;
}

/* Whether a file exists also counts for each name in #include "...", beside the including file, and for each
 * name in __has_include. */
static pf_digest chain_mentions(pf_digest so_far, const pf_device_source *source, const char *file,
                                const char *text) {
    static const char word[] = "include";
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
        const char *quote = at + strlen(word);
        quote += strspn(quote, " \t(");
        if (*quote != '"' && *quote != '<')
            continue;
        const pf_slice name = {(const uint8_t *)quote + 1, strcspn(quote + 1, "\">\n")};
        if (file && *quote == '"')
            so_far = chain_existence(so_far, folder_of(file), name);
        if (at > text && at[-1] == '_')
            so_far = chain_search(so_far, source, name);
    }
    return so_far;
}

/* By content, since a checkout or a copy changes times but not code. A folder counts by its files' times. */
static pf_digest chain_dependency(pf_digest so_far, const pf_device_source *source, const char *file) {
    pf_buffer contents = {0};
    const bool readable = pf_read_file(file, PFAT_MAX_IMAGE_SIZE, &contents) == PFAT_OK;
    so_far = readable ? pf_digest_chain(so_far, pf_buffer_text(&contents), contents.size)
                      : pf_identify_file(so_far, file);
    so_far = chain_mentions(so_far, source, file, pf_buffer_text(&contents));
    pf_buffer_free(&contents);
    return chain_shadowing_files(so_far, source, file);
}

/* `files` has a NUL after each path. */
static pf_digest state_of(const pf_device_source *source, pf_slice files) {
    pf_digest state = chain_mentions((pf_digest){0}, source, source->path, source->text);
    for (size_t at = 0; at < files.size && !files.data[files.size - 1];
         at += strlen((const char *)files.data + at) + 1)
        state = chain_dependency(state, source, (const char *)files.data + at);
    return state;
}

/* An entry has the compiler, the files, their state, the log, the types and the image. */
static bool take_entry(void *context, pf_buffer *entry) {
    pf_device_source *source = context;
    pf_cursor cursor = {.rest = pf_slice_of_buffer(entry)};
    const uint32_t compiler = pf_take_varint32(&cursor);
    const pf_slice files = pf_take_counted(&cursor);
    const pf_slice stored_state = pf_take(&cursor, sizeof(pf_digest));
    const pf_slice log = pf_take_counted(&cursor);
    const pf_slice types = pf_take_counted(&cursor);
    if (cursor.failed || memcmp(stored_state.data, state_of(source, files).bytes, sizeof(pf_digest)) != 0)
        return false;
    source->job.compiler = compiler;
    pf_buffer_append(&source->job.log, log.data, log.size);
    pf_buffer_append(&source->job.types, types.data, types.size);
    pf_buffer_append(&source->job.image, cursor.rest.data, cursor.rest.size);
    return true;
}

static bool changed_since(const char *path, struct timespec start) {
    struct stat file;
    return stat(path, &file) != 0 || file.st_ctim.tv_sec > start.tv_sec ||
           (file.st_ctim.tv_sec == start.tv_sec && file.st_ctim.tv_nsec > start.tv_nsec);
}

/* Nothing is stored if a file changed during the compile, since the image may be of its old text. */
static void store(pf_cache *cache, const pf_cache_key *key, const pf_device_source *source,
                  struct timespec start) {
    const pf_source_job *job = &source->job;
    pf_buffer files = {0};
    for (const char *const *file = pf_words_list(&job->dependencies); *file; file++)
        pf_buffer_append(&files, *file, strlen(*file) + 1);
    const pf_digest state = state_of(source, pf_slice_of_buffer(&files));
    bool steady = !files.failed && !job->dependencies.pointers.failed;
    for (const char *const *file = pf_words_list(&job->dependencies); *file; file++)
        steady = steady && !changed_since(*file, start);
    pf_buffer entry = {0};
    pf_put_varint(&entry, job->compiler);
    pf_put_counted(&entry, pf_slice_of_buffer(&files));
    pf_buffer_append(&entry, &state, sizeof state);
    pf_put_counted(&entry, pf_slice_of_buffer(&job->log));
    pf_put_counted(&entry, pf_slice_of_buffer(&job->types));
    pf_buffer_append(&entry, job->image.data, job->image.size);
    if (steady && !entry.failed)
        pf_cache_store(cache, key, entry.data, entry.size);
    pf_buffer_free(&entry);
    pf_buffer_free(&files);
}

pfat_status pf_compile_through_cache(pfat_runtime *runtime, const char *device_id, pf_device_source *source,
                                     pfat_unit_report *costs) {
    const char *name = source->job.options->name;
    uint64_t start = pf_now_ns();
    const pf_cache_key key = make_key(source);
    int lock = -1;
    costs->cache_hit = pf_cache_search(runtime->cache, &key, take_entry, source, &lock);
    costs->cache_ms = pf_trace(runtime, "cache", name, device_id, start);
    source->job.image.failed |= source->job.types.failed;
    pfat_status status = pf_buffer_status(&source->job.image);
    if (!costs->cache_hit) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        start = pf_now_ns();
        status = pf_device_source_compile(source);
        costs->compile_ms = pf_trace(runtime, "compile", name, device_id, start);
        if (status == PFAT_OK && source->dependencies_known)
            store(runtime->cache, &key, source, now);
    }
    pf_cache_unlock(lock);
    costs->compilers = source->job.compiler;
    return status;
}
