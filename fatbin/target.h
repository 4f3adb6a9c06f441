/* What an image is for, or what a device is, as parsed fields. */
#ifndef POLYFAT_FATBIN_TARGET_H
#define POLYFAT_FATBIN_TARGET_H

#include <polyfat/fatbin.h>

typedef enum pf_target_class {
    PF_TARGET_UNKNOWN,
    PF_TARGET_SM,      /* sm_90a */
    PF_TARGET_COMPUTE, /* compute_80 */
    PF_TARGET_LTO,     /* lto_90 */
    PF_TARGET_GFX,     /* gfx942:xnack-, gfx11-generic */
    PF_TARGET_AMDGCNSPIRV,
    PF_TARGET_SPIRV64,
    PF_TARGET_HOST /* x86_64-v3; `processor` has the name */
} pf_target_class;

typedef enum pf_feature {
    PF_FEATURE_ANY, /* or not supported */
    PF_FEATURE_OFF,
    PF_FEATURE_ON
} pf_feature;

enum {
    PF_PROCESSOR_SIZE = 32
};

typedef struct pf_target {
    pf_target_class class;
    uint32_t sm; /* 10 * major + minor */
    char suffix; /* 'a', 'f' or 0 */
    char processor[PF_PROCESSOR_SIZE];
    pf_feature sramecc;
    pf_feature xnack;
} pf_target;

/* Takes any usual spelling. Sets no message; a failure gives PF_TARGET_UNKNOWN. */
bool pf_target_try_parse(const char *spelling, pf_target *target);

/* Also takes the name of a GPU. */
pfat_status pf_target_parse(const char *spelling, pf_target *target);

void pf_target_format(const pf_target *target, char out_text[PFAT_TARGET_SIZE]);

static inline bool pf_target_is_nvidia(const pf_target *target) {
    return target->class == PF_TARGET_SM || target->class == PF_TARGET_COMPUTE ||
           target->class == PF_TARGET_LTO;
}

bool pf_target_is_generic(const pf_target *target);

#endif
