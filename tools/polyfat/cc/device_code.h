/* The kernels of a program, compiled by the plan of `polyfat build`. */
#ifndef POLYFAT_TOOLS_POLYFAT_CC_DEVICE_CODE_H
#define POLYFAT_TOOLS_POLYFAT_CC_DEVICE_CODE_H

#include "tools/polyfat/build_plan.h"
#include "tools/polyfat/cc/flags.h"

/* Set the first two members as needed, and leave the rest zero. */
typedef struct device_code {
    bool without_nvcc;      /* clang compiles for NVIDIA too, with PTX in place of each cubin */
    pf_digest_text unit_id; /* with -rdc, that of the host's code */

    pf_words options; /* each name, then its value */
    invocation build;
    build_plan plan;
} device_code;

/* Finds the compilers, and reads the options, which the host's compile shares. With no source, that is all.
 * `targets` replace those of the flags, unless they are NULL. */
pfat_status plan_device_code(const invocation *call, const cc_flags *flags, const char *source,
                             const pf_words *targets, device_code *code);

/* Compiles, and gives the bytes of a .pfat. With -rdc its code is relocatable, except in a device link. */
pfat_status build_device_code(device_code *code, const cc_flags *flags, pfat_bytes *out_fatbin);

void free_device_code(device_code *code);

#endif
