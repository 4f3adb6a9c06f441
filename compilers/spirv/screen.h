/* Refusing, by name, the SPIR-V that a consumer would crash on or miscompile. */
#ifndef POLYFAT_COMPILERS_SPIRV_SCREEN_H
#define POLYFAT_COMPILERS_SPIRV_SCREEN_H

#include "fatbin/images/spirv_words.h"

/* What one consumer of portable SPIR-V takes. */
typedef struct pf_spirv_support {
    const char *consumer;   /* for messages: "this device" */
    const char *extensions; /* with spaces between */
    uint32_t version;       /* the newest */
    bool doubles;
    bool atomics_64;
} pf_spirv_support;

/* Fails with PFAT_ERROR_COMPILE unless the module is 64-bit OpenCL-flavoured SPIR-V that needs nothing beyond
 * `support`, and none of the objects that polyfat cannot pass to a kernel, such as images. */
pfat_status pf_spirv_screen(const pf_spirv *module, const pf_spirv_support *support);

#endif
