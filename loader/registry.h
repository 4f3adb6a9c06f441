/* The backends that this build has. backends/registry.c defines the lists. */
#ifndef POLYFAT_LOADER_REGISTRY_H
#define POLYFAT_LOADER_REGISTRY_H

#include "loader/compiler.h"
#include "loader/driver.h"

/* Room for the lists, which end with NULL. */
enum {
    PF_MAX_DRIVERS = 4,
    PF_MAX_COMPILERS = 8
};

/* Among devices of one type, an earlier driver's are better. */
extern const pf_driver *const pf_drivers[PF_MAX_DRIVERS + 1];

/* A compiler comes before those that take its output. */
extern const pf_compiler *const pf_compilers[PF_MAX_COMPILERS + 1];

#endif
