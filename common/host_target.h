/* The targets of host images. */
#ifndef POLYFAT_COMMON_HOST_TARGET_H
#define POLYFAT_COMMON_HOST_TARGET_H

#include <stddef.h>
#include <stdint.h>

enum {
    PF_HOST_X86_64 = 1 << 0,
    PF_HOST_AVX2 = 1 << 1,   /* all of x86-64-v3 */
    PF_HOST_AVX512 = 1 << 2, /* all of x86-64-v4 */
    PF_HOST_AVX_VNNI = 1 << 3,
    PF_HOST_AVX512_VNNI = 1 << 4,
    PF_HOST_AARCH64 = 1 << 5,
    PF_HOST_DOTPROD = 1 << 6
};

typedef struct pf_host_target {
    const char *name;
    uint32_t needs;        /* PF_HOST_* */
    const char *in_words;  /* what a processor must have */
    const char *processor; /* LLVM's names */
    const char *features;
} pf_host_target;

/* Of two that a processor can run, the later is the better. */
extern const pf_host_target pf_host_targets[];
extern const size_t pf_host_target_count;

/* The targets that "cpu" stands for. */
#define PF_CPU_TARGETS(between) "x86_64" between "x86_64-v3" between "x86_64-v4" between "aarch64"

/* NULL if there is none of that name. */
const pf_host_target *pf_host_target_find(const char *name);

/* The best target for this processor; NULL on an architecture that has none. */
const pf_host_target *pf_host_target_here(void);

#endif
