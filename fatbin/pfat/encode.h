/* Turning images into the payloads of a .pfat file. */
#ifndef POLYFAT_FATBIN_PFAT_ENCODE_H
#define POLYFAT_FATBIN_PFAT_ENCODE_H

#include "fatbin/write.h"

/* Bytes ready to be stored. */
typedef struct pf_encoded {
    pfat_bytes bytes;
    pf_codec codec;
    uint64_t size; /* once decoded */
} pf_encoded;

/* Compresses `bytes`, unless that would gain nothing. Then `encoded` has the raw codec and no bytes. */
pfat_status pf_encode(pf_compressor *compressor, pf_slice bytes, pf_slice prefix, pfat_compression level,
                      pf_encoded *encoded);

/* One image on its way into the file. */
typedef struct pf_job {
    const pf_unit *unit;
    const pf_record *record;
    bool keeps_encoding;
    pfat_compression level;
    struct pf_job *prefix;

    pf_contents contents; /* its bytes last only as long as a sibling may need them */
    pf_digest digest;
    pf_encoded encoded;
    pf_buffer block; /* where it was stored, as the index says it */
} pf_job;

/* Makes a job for each image of a unit. */
pfat_status pf_plan_jobs(const pf_unit *unit, const pfat_write_options *options, pf_job *jobs);

/* Fills in `contents`, `digest` and `encoded`, and chooses prefixes among these jobs. */
pfat_status pf_run_jobs(pf_workers *workers, pf_job *jobs, size_t count);

/* Gives decoded images of the best level a prefix, where that makes their unit smaller. Reorders `jobs`. */
pfat_status pf_choose_prefixes(pf_workers *workers, pf_job **jobs, size_t count);

#endif
