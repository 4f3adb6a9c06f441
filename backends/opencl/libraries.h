/* Finding the OpenCL drivers on this machine, as an ICD loader would. */
#ifndef POLYFAT_BACKENDS_OPENCL_LIBRARIES_H
#define POLYFAT_BACKENDS_OPENCL_LIBRARIES_H

#include "common/buffer.h"

enum {
    PF_CL_MAX_LIBRARIES = 16
};

typedef struct pf_cl_libraries {
    void *handles[PF_CL_MAX_LIBRARIES];
    size_t count;
    bool only_looks; /* for PoCL, and opens nothing */
    bool skips_pocl;
    bool has_pocl;
    pf_buffer attempts; /* a line for each thing that was tried and failed; the caller frees it */
} pf_cl_libraries;

/* Opens `only` if it is not NULL. Otherwise opens a PoCL that the process already has, the drivers named by
 * OCL_ICD_FILENAMES and OCL_ICD_VENDORS, and the system's drivers: PoCL among them only if the user named
 * this backend. */
void pf_cl_libraries_open(const char *only, bool backend_named, pf_cl_libraries *found);

/* Whether those places have a PoCL. Loads nothing. */
bool pf_cl_pocl_is_installed(void);

#endif
