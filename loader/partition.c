#include "loader/partition.h"

#include "fatbin/util/map.h"

#include <stdlib.h>
#include <string.h>

struct pf_partition {
    const pf_splitter *splitter;
    size_t image;
    pf_cache_key whole;
    size_t count;
    pf_map parts; /* by the hash of a name */

    pthread_mutex_t lock; /* while the rest is set */
    pf_buffer source;
    void *split;
};

static pfat_status split_source(pf_build *build, pf_partition *self) {
    if (self->split)
        return PFAT_OK;
    pfat_image_kind kind;
    pf_buffer_free(&self->source);
    PF_TRY(pf_build_decode(build, self->image, &self->source, &kind));
    const uint64_t start = pf_now_ns();
    PF_TRY(
        self->splitter->open(&(pf_compile_input){self->source.data, self->source.size, kind}, &self->split));
    build->report.decode_ms += pf_build_trace(build, "decode", start);
    return PFAT_OK;
}

static bool take_list(void *list, pf_buffer *entry) {
    *(pf_buffer *)list = *entry;
    *entry = (pf_buffer){0};
    return true;
}

/* The list ends with an empty line, so that its entry is never empty. */
static pfat_status find_list(pf_build *build, pf_partition *self, pf_buffer *list) {
    pf_cache *cache = build->plan->runtime->cache;
    const pf_cache_key key = {.work = pf_digest_chain_text(self->whole.work, self->splitter->version)};
    const uint64_t start = pf_now_ns();
    const bool found = pf_cache_search(cache, &key, take_list, list, NULL);
    build->report.cache_ms += pf_build_trace(build, "cache", start);
    if (found)
        return PFAT_OK;
    PF_TRY(split_source(build, self));
    self->splitter->list(self->split, list);
    pf_buffer_append(list, "\n", 1);
    PF_TRY(pf_buffer_status(list));
    pf_cache_store(cache, &key, list->data, list->size);
    return PFAT_OK;
}

static pfat_status read_list(pf_partition *self, const char *list) {
    for (; *list && *list != '\n'; self->count++) {
        for (size_t length; (length = strcspn(list, " \n")) > 0; list += length + (list[length] == ' '))
            PF_TRY(pf_map_put(&self->parts, pf_hash((pf_slice){(const uint8_t *)list, length}), self->count));
        list += *list != 0;
    }
    return PFAT_OK;
}

pfat_status pf_partition_open(pf_build *build, size_t image, const pf_splitter *splitter,
                              const pf_cache_key *key) {
    pf_partition *self = malloc(sizeof *self);
    if (!self)
        return pf_out_of_memory();
    *self = (pf_partition){
        .splitter = splitter, .image = image, .whole = *key, .lock = PTHREAD_MUTEX_INITIALIZER};
    pf_buffer list = {0};
    pfat_status status = find_list(build, self, &list);
    if (status == PFAT_OK)
        status = read_list(self, pf_buffer_text(&list));
    pf_buffer_free(&list);
    if (status == PFAT_OK && self->count)
        build->partition = self;
    else
        pf_partition_close(self);
    return status;
}

void pf_partition_drop_source(pf_partition *self) {
    if (self->split)
        self->splitter->close(self->split);
    self->split = NULL;
    pf_buffer_free(&self->source);
}

void pf_partition_close(pf_partition *self) {
    if (!self)
        return;
    pf_partition_drop_source(self);
    pf_map_free(&self->parts);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

size_t pf_partition_size(const pf_partition *self) {
    return self->count;
}

size_t pf_partition_find(const pf_partition *self, const char *name) {
    return pf_map_get(&self->parts, pf_hash(pf_slice_of_text(name)));
}

pf_cache_key pf_partition_key(const pf_partition *self, size_t part) {
    pf_cache_key key = self->whole;
    const uint64_t number = part;
    if (part != PFAT_NO_INDEX)
        key.work =
            pf_digest_chain(pf_digest_chain_text(key.work, self->splitter->version), &number, sizeof number);
    return key;
}

pfat_status pf_partition_cut(pf_build *build, pf_buffer *out_image) {
    pf_partition *self = build->partition;
    pthread_mutex_lock(&self->lock);
    const pfat_status status = split_source(build, self);
    pthread_mutex_unlock(&self->lock);
    return status == PFAT_OK ? self->splitter->cut(self->split, build->part, out_image) : status;
}
