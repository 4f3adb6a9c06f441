/* Compiling one source for a device that is present. */
#ifndef POLYFAT_COMPILERS_FOR_DEVICE_H
#define POLYFAT_COMPILERS_FOR_DEVICE_H

#include "compilers/nvrtc/nvrtc.h"
#include "compilers/source.h"

typedef struct pf_device_source {
    const pfat_profile *device;
    const char *path; /* NULL for source text */
    const char *text; /* a file's too */
    pf_nvrtc nvrtc;
    pf_source_job job; /* the caller sets its tools and options */
    bool dependencies_known;
} pf_device_source;

/* Finds the compilers that could serve, and folds in their identities. It starts no program. */
pf_digest pf_device_source_identify(pf_digest so_far, pf_device_source *source);

/* Leaves the results in the job. The message of a failure has the compiler's. */
pfat_status pf_device_source_compile(pf_device_source *source);

#endif
