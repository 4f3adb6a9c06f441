/* From a unit's chosen images to code that its user accepts: decode, look in the cache, compile. */
#ifndef POLYFAT_LOADER_BUILD_H
#define POLYFAT_LOADER_BUILD_H

#include "loader/plan.h"

typedef struct pf_build {
    const pf_plan *plan;
    pfat_fatbin *fatbin; /* the plan's, which this reads */
    size_t unit;

    /* Offered finished code, which it may take. PFAT_ERROR_IMAGE_REJECTED asks for another candidate. */
    pfat_status (*accept)(struct pf_build *build, size_t image, pf_buffer *code);
    void *context;

    /* Results, which pf_build_free frees. The report has all but its state, reasons and log. */
    pfat_unit_report report;
    pf_buffer reasons;
    pf_buffer log;
} pf_build;

/* Tries the images that fit, best first, until one is accepted. If none is, gives the first one's status. */
pfat_status pf_build_unit(pf_build *build, const pfat_selection *selection);
void pf_build_free(pf_build *build);

/* Makes a report name an image. */
void pf_report_choice(const pfat_fatbin *fatbin, const pfat_choice *choice, pfat_unit_report *report);

/* Traces a step of this build, and gives its milliseconds. */
double pf_build_trace(const pf_build *build, const char *step, uint64_t start_ns);

/* Reads and checks an image. */
pfat_status pf_build_decode(pf_build *build, size_t image, pf_buffer *out_code);

/* Offers a choice that needs compilers: from the cache if it is there, and compiled otherwise. */
pfat_status pf_jit(pf_build *build, const pfat_choice *choice);

#endif
