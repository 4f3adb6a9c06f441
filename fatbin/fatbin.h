/* A fatbin in memory: named units of records, whatever container they came from. */
#ifndef POLYFAT_FATBIN_FATBIN_H
#define POLYFAT_FATBIN_FATBIN_H

#include "fatbin/record.h"
#include "fatbin/util/map.h"

#define PF_DEFAULT_UNIT "default"

typedef struct pf_unit {
    char *name;
    pf_record **records;
    size_t count;
    size_t capacity;
    size_t first;             /* the number of its first image */
    pf_buffer unknown_fields; /* of a newer .pfat */

    /* A set that has the key of each of the first `keyed` records, so that an addition rarely compares any.
     */
    pf_map duplicate_keys;
    size_t keyed;
} pf_unit;

struct pfat_fatbin {
    pf_refs refs;
    pfat_format format;
    pf_unit *units;
    size_t unit_count;
    size_t unit_capacity;
    size_t image_count;
    pf_map unit_numbers; /* by the hash of the name */
    pf_buffer unknown_fields;

    /* Of the .pfat that it was opened from, until the first edit. */
    pf_span file;
    uint64_t data_offset;
    pf_buffer blocks;  /* a pf_block for every part of the file after the index, but for the payloads */
    pf_buffer buckets; /* the pf_block of each bucket of the name index */
};

/* PFAT_NO_INDEX if there is none. */
size_t pf_unit_number(const pfat_fatbin *fatbin, pf_slice name);

/* The failure for a name that is no unit's. */
pfat_status pf_no_such_unit(const pfat_fatbin *fatbin, const char *name);

/* Changes `name`, if need be, to one that no unit has. */
void pf_make_unit_name_unique(const pfat_fatbin *fatbin, pf_buffer *name);

/* Adds an empty unit at the end. No other may have the name. */
pfat_status pf_unit_create(pfat_fatbin *fatbin, pf_slice name);

/* Makes room for `extra` more records. */
pfat_status pf_unit_reserve(pf_unit *unit, size_t extra);

/* Adds a record to the last unit. Takes over the caller's reference, even on failure. */
pfat_status pf_fatbin_append(pfat_fatbin *fatbin, pf_record *record);

/* Drops all but the first units. */
void pf_fatbin_truncate(pfat_fatbin *fatbin, size_t unit_count);

/* After an edit that left the units before `first_changed` alone: drops units that are empty, and numbers the
 * images again. With `has_gaps`, it first drops the records that were set to NULL. */
void pf_fatbin_renumber(pfat_fatbin *fatbin, size_t first_changed, bool has_gaps);

/* `image` must exist. */
size_t pf_unit_of_image(const pfat_fatbin *fatbin, size_t image);
pf_record **pf_record_slot(const pfat_fatbin *fatbin, size_t image);

/* An image as a linker takes it. One that only its vendor can decode comes in the vendor's container, and
 * `out_kind` is then PFAT_IMAGE_OTHER. */
pfat_status pf_read_link_input(pfat_fatbin *fatbin, size_t image, pfat_bytes *out_bytes,
                               pfat_image_kind *out_kind);

pfat_status pf_check_image_number(const pfat_fatbin *fatbin, size_t image);
pfat_status pf_check_unit_number(const pfat_fatbin *fatbin, size_t unit);

/* Names the image in the message of a failure, and gives `status`. */
pfat_status pf_about_image(pfat_status status, const pf_unit *unit, const pf_record *record);

#endif
