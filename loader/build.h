/* From a unit's chosen images to code that its user accepts: decode, look in the cache, compile. */
#ifndef POLYFAT_LOADER_BUILD_H
#define POLYFAT_LOADER_BUILD_H

#include "loader/plan.h"

typedef struct pf_partition pf_partition;

typedef struct pf_build {
    const pf_plan *plan;
    pfat_fatbin *fatbin; /* the plan's, which this reads */
    size_t unit;
    size_t position; /* of the choice to start at; afterwards, of the one that was used */

    /* The selections of all the units to link, this one's among them. With none, relocatable code is linked
     * alone. */
    const pfat_selection *const *linked;
    size_t linked_count;

    /* With `may_split`, a build can end by setting `partition`, and offer nothing. Given one, it makes only
     * `part` of the choice at `position`; after a failure, another call goes on with the whole of the next.
     */
    bool may_split;
    pf_partition *partition;
    size_t part;

    /* Offered finished code, which it may take. PFAT_ERROR_IMAGE_REJECTED asks for another candidate. */
    pfat_status (*accept)(struct pf_build *build, const pfat_choice *choice, pf_buffer *code);
    void *context;

    /* Results, which pf_build_free frees. The report has all but its state, reasons and log. */
    pfat_status first_failure;
    pfat_unit_report report;
    pf_buffer reasons;
    pf_buffer log;
} pf_build;

/* Tries the images that fit, best first, until one is accepted. If none is, gives the first one's status. */
pfat_status pf_build_unit(pf_build *build, const pfat_selection *selection);

/* The same for relocatable code: linked with all of `units`, its own among them; or alone, where they do not
 * link, as when two define one name. `linked_count` then tells which. */
pfat_status pf_build_linked(pf_build *build, const pfat_selection *selection,
                            const pfat_selection *const *units, size_t count);

void pf_build_free(pf_build *build);

/* Makes a report name an image. */
void pf_report_choice(const pfat_fatbin *fatbin, const pfat_choice *choice, pfat_unit_report *report);

/* Whether a failure says something about the image, so that another may do better. */
static inline bool pf_blames_the_image(pfat_status status) {
    return status != PFAT_OK && status != PFAT_ERROR_OUT_OF_MEMORY &&
           status != PFAT_ERROR_OUT_OF_DEVICE_MEMORY && status != PFAT_ERROR_BUSY &&
           status != PFAT_ERROR_DEVICE_LOST && status != PFAT_ERROR_FORKED && status != PFAT_ERROR_SHUT_DOWN;
}

/* ---- Its steps (step.c) ---- */

/* Traces a step of this build, and gives its milliseconds. */
double pf_build_trace(const pf_build *build, const char *step, uint64_t start_ns);

/* Reads and checks an image, in the form that a compiler takes. */
pfat_status pf_build_decode(pf_build *build, size_t image, pf_buffer *out_code, pfat_image_kind *out_kind);

#endif
