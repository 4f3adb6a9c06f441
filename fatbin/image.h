/* Recognising, checking and describing bare images. */
#ifndef POLYFAT_FATBIN_IMAGE_H
#define POLYFAT_FATBIN_IMAGE_H

#include "fatbin/kernel_table.h"
#include "fatbin/target.h"

/* Checks that the bytes are a well-formed image of the `expected` kind, or of any with PFAT_IMAGE_ANY. */
pfat_status pf_image_check(const void *bytes, size_t size, pfat_image_kind expected);

/* All that selection knows of an image. */
typedef struct pf_facts {
    uint32_t kind;            /* a pfat_image_kind, or a number from a newer .pfat */
    uint32_t version;         /* as in pfat_image_info */
    uint32_t flags;           /* PFAT_IMAGE_* */
    uint32_t generic_version; /* of a code object for a generic target */
    uint32_t cuda_major;      /* of the toolkit that built a cubin; zero if it is not known */
    char target[PFAT_TARGET_SIZE];
} pf_facts;

static inline pfat_image_kind pf_facts_kind(const pf_facts *facts) {
    return facts->kind >= PFAT_IMAGE_CUBIN && facts->kind <= PFAT_IMAGE_HOST ? (pfat_image_kind)facts->kind
                                                                             : PFAT_IMAGE_OTHER;
}

/* Enough of an image's start to tell its kind, unless it is PTX that opens with a comment. */
enum {
    PF_HEAD_SIZE = 64
};

/* The kind that bytes with this start may be; PFAT_IMAGE_OTHER for none. */
pfat_image_kind pf_image_sniff(pf_slice head);

/* Checks an image's structure, and gives its facts. Appends its kernel table, unless `table` is NULL. */
pfat_status pf_image_inspect(pf_slice bytes, pfat_image_kind expected, pf_facts *facts, pf_buffer *table);

/* The failure for bytes that are nothing known. Names what they are, if it can tell. */
pfat_status pf_unrecognised(pf_slice head);

#endif
