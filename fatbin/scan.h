/* Finding the images in containers, which may nest. A scan reads headers and leaves payloads where they are.
 */
#ifndef POLYFAT_FATBIN_SCAN_H
#define POLYFAT_FATBIN_SCAN_H

#include "fatbin/fatbin.h"

typedef struct pf_scan {
    pfat_fatbin *fatbin;
    bool deep;
    bool relocatable;  /* within a section of code that awaits a device link */
    bool within_entry; /* within another container's entry, whose unit the images join */
    bool unit_is_open; /* the next image joins the last unit */
    unsigned depth;
    pf_slice member;     /* the archive member being read */
    size_t member_start; /* the number of its first unit */
    uint64_t unpacked;   /* the bytes of compressed bundles and SYCL modules so far */
    double stored_share; /* within a compressed bundle, its size over the plain one's; otherwise zero */
} pf_scan;

/* Reads the container that `span` starts with, and gives its length. */
typedef pfat_status pf_container_reader(pf_scan *scan, pf_span span, uint64_t *out_length);

typedef struct pf_container {
    const char *magic;
    size_t magic_size;
    pfat_format format;
    pf_container_reader *read;
} pf_container;

/* The container that these bytes start, or NULL. A whole magic number fits in PF_HEAD_SIZE. */
const pf_container *pf_container_of(pf_slice head);

/* Whether the bytes are only the start of a magic number, as in a file that was cut very short. */
bool pf_is_truncated_magic(pf_slice bytes);

/* The first PF_HEAD_SIZE bytes, or all if there are fewer. `room` is zero past them. */
pfat_status pf_read_head(pf_span span, uint8_t room[PF_HEAD_SIZE], pf_slice *out_head);

/* Reads containers that lie back to back, with any zeros between, as a linker leaves them. */
pfat_status pf_scan_run(pf_scan *scan, pf_span span);

/* Reads every whole container that lies anywhere in the span. */
pfat_status pf_scan_deep(pf_scan *scan, pf_span span);

/* Reads the payload of an entry, of whatever kind. `bundle_id` may be empty. `target` is the container's word
 * for it, which counts if the image has none. */
pfat_status pf_scan_entry(pf_scan *scan, pf_span payload, pf_slice bundle_id, pf_slice target);

/* The same for a payload that is one image, and may be compressed. */
pfat_status pf_scan_image(pf_scan *scan, const pf_block *payload, pf_slice bundle_id, pf_slice target);

/* Sets the target from a container's word for it, in the usual spelling if it has one. */
void pf_take_stated_target(pf_slice stated, pf_facts *facts);

pfat_status pf_scan_add(pf_scan *scan, pf_record *draft);

/* Makes the next image start a new unit. */
void pf_scan_end_unit(pf_scan *scan);

#endif
