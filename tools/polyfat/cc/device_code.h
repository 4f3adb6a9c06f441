/* The kernels of a program, compiled by the plan of `polyfat build`. */
#ifndef POLYFAT_TOOLS_POLYFAT_CC_DEVICE_CODE_H
#define POLYFAT_TOOLS_POLYFAT_CC_DEVICE_CODE_H

#include "tools/polyfat/build_plan.h"
#include "tools/polyfat/cc/flags.h"

/* Zero-initialise it. */
typedef struct device_code {
    pf_words options; /* each name, then its value */
    invocation build;
    build_plan plan;
    pf_digest_text unit_id; /* with -rdc, that of the host's code */
} device_code;

/* Finds the compilers, and reads the options, which the host's compile shares. With no source, that is all.
 * `targets` are all for clang to compile; NULL stands for those of the flags, and any compiler. */
pfat_status plan_device_code(const invocation *call, const cc_flags *flags, const char *source,
                             const pf_words *targets, device_code *code);

/* Has clang compile for NVIDIA too, with PTX in place of each cubin. The host's code is clang's, and nvcc
 * would lay out a lambda's captures in another way, and with -rdc name what is static in another way. */
pfat_status replan_without_nvcc(const invocation *call, const cc_flags *flags, const char *source,
                                device_code *code);

/* Compiles, and gives the bytes of a .pfat. With -rdc, unless it links objects, that holds relocatable code.
 */
pfat_status build_device_code(device_code *code, const cc_flags *flags, pfat_bytes *out_fatbin);

void free_device_code(device_code *code);

#endif
