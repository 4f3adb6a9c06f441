/* Keeping the version of PTX low, since a driver refuses any that is newer than itself. */
#ifndef POLYFAT_COMPILERS_PTX_VERSION_H
#define POLYFAT_COMPILERS_PTX_VERSION_H

#include "fatbin/target.h"

/* The oldest version that has the target, as 10 * major + minor. */
uint32_t pf_oldest_ptx_version(const pf_target *target);

#endif
