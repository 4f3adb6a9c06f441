/* The .pfat format, as docs/format.md specifies it. */
#ifndef POLYFAT_FATBIN_PFAT_PFAT_H
#define POLYFAT_FATBIN_PFAT_PFAT_H

#include "fatbin/fatbin.h"

#define PF_PFAT_MAGIC "\x89PFAT\r\n\x1A"

enum {
    PF_PFAT_MAJOR = 1,
    PF_PFAT_MINOR = 0,

    PF_PFAT_MAJOR_AT = 8,
    PF_PFAT_MINOR_AT = 10,
    PF_PFAT_INDEX_SIZE_AT = 12,
    PF_PFAT_FILE_SIZE_AT = 16,
    PF_PFAT_INDEX_CHECKSUM_AT = 24,
    PF_PFAT_HEADER_CHECKSUM_AT = 32,
    PF_PFAT_HEADER_SIZE = 40,

    PF_MAX_INDEX_SIZE = 1 << 28
};

/* The tags of the index's fields. A reader must refuse a file with an odd tag that it does not know. */
enum {
    PF_FILE_UNIT = 1,
    PF_FILE_NAME_INDEX = 2,

    PF_UNIT_IMAGE = 1,
    PF_UNIT_TABLES = 2,

    PF_IMAGE_PREFIX = 1,
    PF_IMAGE_TABLE = 2,
    PF_IMAGE_LABEL = 4,
    PF_IMAGE_OPTIONS = 6,
    PF_IMAGE_GENERIC_VERSION = 8,
    PF_IMAGE_NVIDIA = 10,
    PF_IMAGE_NVIDIA_HEADER = 12,
    PF_IMAGE_BUNDLE_ID = 14,
    PF_IMAGE_CUDA_MAJOR = 16,
    PF_IMAGE_TUNINGS = 18
};

/* Reads the index of the .pfat that `span` starts with into an empty fatbin. */
pfat_status pf_pfat_read(pfat_fatbin *fatbin, pf_span span);

/* Checks what no image accounts for: that the blocks cover the file, and the name index. */
pfat_status pf_pfat_verify_layout(const pfat_fatbin *fatbin);

/* The name index says which units may have a kernel, so that a lookup reads one bucket and few tables. */
typedef struct pf_name_index {
    pf_buffer entries; /* of uint64_t: the name's hash, then the unit */
} pf_name_index;

void pf_name_index_add(pf_name_index *index, pf_slice table, size_t unit);

/* Sorts the entries, and gives the number of buckets. */
size_t pf_name_index_sort(pf_name_index *index);

/* Appends one bucket. Call it for each in turn, with `next` at zero for the first. */
void pf_name_index_put_bucket(const pf_name_index *index, size_t bucket, size_t bucket_count, size_t *next,
                              pf_buffer *out);

static inline bool pf_has_name_index(const pfat_fatbin *fatbin) {
    return fatbin->buckets.size > 0;
}

/* Appends the units that may have the kernel, as size_t in rising order. */
pfat_status pf_name_index_find(const pfat_fatbin *fatbin, const char *name, pf_buffer *units);

/* Checks that the fatbin's index is the one that its kernel tables give. */
pfat_status pf_name_index_verify(const pfat_fatbin *fatbin);

#endif
