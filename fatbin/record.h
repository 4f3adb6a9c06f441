/* One image as a fatbin holds it: its description, and where its bytes are. A record never changes once it is
 * in a fatbin, so fatbins share records, and threads need no lock. */
#ifndef POLYFAT_FATBIN_RECORD_H
#define POLYFAT_FATBIN_RECORD_H

#include "common/digest.h"
#include "fatbin/image.h"
#include "fatbin/unit_tables.h"

/* The kinds of entry in an NVIDIA fatbin that polyfat understands. */
enum {
    PF_NVIDIA_PTX = 1,
    PF_NVIDIA_CUBIN = 2,
    PF_NVIDIA_LTOIR = 8,
    PF_NVIDIA_RELOCATABLE_PTX = 0x40
};

typedef struct pf_record {
    pf_refs refs;
    pf_facts facts;
    pf_slice label; /* a NUL follows each of these slices */
    pf_slice options;
    pf_slice nvidia_header;  /* of an opaque entry in an NVIDIA fatbin */
    pf_slice bundle_id;      /* where it cannot be made again from the facts */
    pf_slice tunings;        /* see fatbin/tuning.h */
    pf_slice unknown_fields; /* of a newer .pfat */
    uint32_t nvidia_kind;    /* zero: the usual one for its kind */
    uint32_t nvidia_flags;   /* zero: the usual ones */

    pf_block payload;
    struct pf_record *prefix; /* the image that the payload was compressed against */
    uint64_t listed_size;
    uint64_t listed_stored_size;

    bool checked; /* its structure was checked before it was stored, so `facts` and `tables` are complete */
    bool has_digest;
    pf_digest digest;
    pf_tables *tables; /* NULL if it has no kernels */
    size_t table;
    _Atomic(pf_kernels *) kernels;
} pf_record;

/* A draft borrows its slices and holds no references. */
pf_record pf_record_draft(const pf_record *record);

/* Copies the draft and its slices, and retains what it refers to. */
pfat_status pf_record_create(const pf_record *draft, pf_record **out_record);

/* Checks a bare image. With PFAT_IMAGE_OTHER as `kind`, takes any bytes. */
pfat_status pf_record_of_image(pf_span image, pfat_image_kind kind, pf_record **out_record);

void pf_record_release(pf_record *record);

/* The kind of its entry in an NVIDIA fatbin; zero if it can have none. */
uint32_t pf_record_nvidia_kind(const pf_record *record);

/* A decoded, checked image. */
typedef struct pf_contents {
    pfat_bytes bytes;
    pf_facts facts;  /* the record's, with what only the bytes can tell */
    pf_buffer table; /* if it was asked for */
} pf_contents;

pfat_status pf_record_read(const pf_record *record, bool with_table, pf_contents *contents);
void pf_contents_free(pf_contents *contents);

/* The kernel table of a checked record. It lives as long as the record. */
pfat_status pf_record_table(const pf_record *record, pf_slice *out_table);

pfat_status pf_record_kernels(pf_record *record, const pf_kernels **out_kernels);

/* Gives a draft of a checked record a table with the stated types. The caller releases `draft->tables`. */
pfat_status pf_record_state_types(pf_record *record, const char *declarations, pf_record *draft);

/* Whether polyfat knows the structure of its bytes. */
bool pf_record_is_inspectable(const pf_record *record);

/* Checks that an image is what its container says. */
pfat_status pf_check_claim(const pf_facts *claimed, const pf_facts *found);

#endif
