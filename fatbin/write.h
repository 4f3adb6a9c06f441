/* What the writer of each format is given. */
#ifndef POLYFAT_FATBIN_WRITE_H
#define POLYFAT_FATBIN_WRITE_H

#include "fatbin/fatbin.h"
#include "fatbin/util/sink.h"
#include "fatbin/util/workers.h"

typedef struct pf_writer {
    const pfat_fatbin *fatbin;
    const pf_unit *units; /* those to write */
    size_t unit_count;
    pfat_write_options options;
    pf_workers workers; /* its total is the size of the images to write */
    pf_sink sink;
} pf_writer;

pfat_status pf_pfat_write(pf_writer *writer);

/* These write one container, with those images of the unit that it can hold. There is at least one, unless
 * the unit is empty. */
pfat_status pf_nvfatbin_write(pf_writer *writer, const pf_unit *unit);
pfat_status pf_bundle_write(pf_writer *writer, const pf_unit *unit);

bool pf_format_holds(pfat_format format, const pf_record *record);

/* Counts the images of a unit that a format holds, and adds their size to `bytes`. */
size_t pf_count_held(const pf_unit *unit, pfat_format format, uint64_t *bytes);

#endif
