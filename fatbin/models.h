/* GPUs' product names, and their targets. */
#ifndef POLYFAT_FATBIN_MODELS_H
#define POLYFAT_FATBIN_MODELS_H

#include <stddef.h>
#include <stdint.h>

typedef struct pf_model {
    const char *target;
    const char *title;     /* for people: "H100, H200" */
    const char *names;     /* in lower case, with spaces between: "h100 h200" */
    uint32_t first_driver; /* the oldest CUDA or ROCm that polyfat works with on it; zero for others */
} pf_model;

/* Ends with a NULL target. */
extern const pf_model pf_models[];

/* The target of "rtx4090" or "RTX 4090"; NULL for a name that is not in the table. */
const char *pf_model_target(const char *name);

#endif
