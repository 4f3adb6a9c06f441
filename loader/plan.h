/* Choosing images for one device, real or described, with the compilers at hand. */
#ifndef POLYFAT_LOADER_PLAN_H
#define POLYFAT_LOADER_PLAN_H

#include "loader/runtime.h"

typedef struct pf_plan {
    pfat_runtime *runtime;
    const pfat_device *device; /* NULL for a described one */
    const pfat_fatbin *fatbin;
    pfat_profile profile;
} pf_plan;

pfat_status pf_plan_for_device(const pfat_device *device, const pfat_fatbin *fatbin, pf_plan *plan);

/* pfat_fatbin_select, looking for the stand-alone compilers only if some image needs one. */
pfat_status pf_plan_select(const pf_plan *plan, size_t unit, pfat_selection **out_selection);

/* The choice at a position, if it fits. */
static inline const pfat_choice *pf_fitting_choice(const pfat_selection *selection, size_t position) {
    const pfat_choice *choice = pfat_selection_choice(selection, position);
    return choice && choice->fits ? choice : NULL;
}

/* Whether the best choice is relocatable code. */
static inline bool pf_needs_link(const pfat_selection *selection) {
    const pfat_choice *best = pf_fitting_choice(selection, 0);
    return best && best->flags & PFAT_CHOICE_LINKS;
}

/* Appends "ptx compute_80", with the label if there is one. */
void pf_describe_image(const pfat_fatbin *fatbin, size_t image, pf_buffer *text);

/* Appends a line for each image from a position on, with its reason, and for each compiler that is missed. */
void pf_plan_explain(const pf_plan *plan, const pfat_selection *selection, size_t from, pf_buffer *text);

/* Fails with PFAT_ERROR_NO_IMAGE, the reasons and the remedy. */
pfat_status pf_plan_fail_unit(const pf_plan *plan, size_t unit, const pfat_selection *selection);

/* The same unless some unit fits. */
pfat_status pf_plan_require_fit(const pf_plan *plan);

const char *pf_unit_name(const pfat_fatbin *fatbin, size_t unit);
pfat_image_info pf_image_info(const pfat_fatbin *fatbin, size_t image);

#endif
