/* Explaining why a lookup found no kernel. */
#ifndef POLYFAT_LOADER_ABSENCE_H
#define POLYFAT_LOADER_ABSENCE_H

#include "loader/module.h"

/* A name, and the units in which it is looked for. */
typedef struct pf_lookup {
    pfat_module *module;
    const char *name;
    size_t first_unit;
    size_t end_unit;
} pf_lookup;

/* Tells a kernel that is built only for other devices, or is in a damaged image, from one that never was. */
pfat_status pf_explain_absent_kernel(const pf_lookup *search);

#endif
