/* AMD's processors, as LLVM names and numbers them. */
#ifndef POLYFAT_FATBIN_AMD_PROCESSORS_H
#define POLYFAT_FATBIN_AMD_PROCESSORS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct pf_amd_processor {
    const char *name;
    const char *generic; /* the generic target that it runs, or NULL */
    uint8_t number;      /* in a code object's e_flags */
    bool has_xnack;
    bool has_sramecc;
} pf_amd_processor;

/* NULL for a processor newer than this release. */
const pf_amd_processor *pf_amd_processor_named(const char *name);
const pf_amd_processor *pf_amd_processor_numbered(uint32_t number);

#endif
