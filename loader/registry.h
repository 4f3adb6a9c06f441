/* The drivers and compilers that this build has. backends/registry.c defines the lists. */
#ifndef POLYFAT_LOADER_REGISTRY_H
#define POLYFAT_LOADER_REGISTRY_H

#include "compilers/compiler.h"
#include "fatbin/select/compilers.h"
#include "loader/driver.h"

enum {
    PF_MAX_DRIVERS = 8
};

/* Ends with NULL. Among devices of one type, an earlier driver's are better. */
extern const pf_driver *const pf_drivers[PF_MAX_DRIVERS + 1];

/* Numbered as pf_compiler_list is. */
extern const pf_compiler *const pf_compilers[PF_COMPILER_COUNT];

#endif
