/* Each vendor's rules for whether an image runs on a device, and how well it suits. */
#ifndef POLYFAT_FATBIN_SELECT_SELECT_H
#define POLYFAT_FATBIN_SELECT_SELECT_H

#include "fatbin/image.h"
#include "fatbin/select/compilers.h"

enum {
    PF_REASON_SIZE = 400
};

/* Lower tiers come first. */
typedef enum pf_tier {
    PF_TIER_NATIVE,
    PF_TIER_GENERIC,
    PF_TIER_VENDOR_IR,
    PF_TIER_PORTABLE,
    PF_TIER_RELOCATABLE /* whether it links depends on the other units */
} pf_tier;

/* Lower comes first. Only an image that was tuned for the device's model comes before one of a lower tier. */
typedef enum pf_tuned {
    PF_TUNED_FOR_MODEL = -1,
    PF_UNTUNED,
    PF_TUNED_FOR_ANOTHER
} pf_tuned;

typedef struct pf_verdict {
    pfat_choice choice;
    pf_tier tier;
    pf_tuned tuned;
    uint64_t merit;      /* within the tier; higher comes first */
    bool last_wins_ties; /* as the CUDA driver treats PTX */
    char build_target[PFAT_TARGET_SIZE];
    char reason[PF_REASON_SIZE];
} pf_verdict;

typedef struct pf_case {
    const pfat_profile *profile;
    pf_target device;
    char device_name[PFAT_TARGET_SIZE];
    const pf_facts *facts;
    pf_target image;
    pf_verdict *verdict;
} pf_case;

void pf_accept(const pf_case *judged, pf_tier tier, const char *format, ...) PF_PRINTF(3);

/* The reason ends with "; " and the remedy, if there is one beyond adding an image for the device. */
void pf_reject(const pf_case *judged, const char *format, ...) PF_PRINTF(2);

/* For an image that would fit if a compiler were there, or newer. */
void pf_reject_for_compiler(const pf_case *judged, const char *format, ...) PF_PRINTF(2);

/* The first chain of `usable` compilers from the image to the device's own code; zero if there is none. */
uint32_t pf_chain_for(const pf_case *judged, uint32_t usable);

/* A version as "12.6". */
typedef struct pf_version_text {
    char text[24];
} pf_version_text;

pf_version_text pf_version_text_of(uint32_t version);

/* These judge that vendor's own images and portable SPIR-V, and say whether the image was one of those. */
bool pf_judge_for_nvidia(const pf_case *judged);
bool pf_judge_for_amd(const pf_case *judged);
bool pf_judge_for_host(const pf_case *judged);

#endif
