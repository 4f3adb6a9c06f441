/* The toolchain's part in the key of a cached compile. */
#ifndef POLYFAT_COMPILERS_TOOLCHAIN_IDENTITY_H
#define POLYFAT_COMPILERS_TOOLCHAIN_IDENTITY_H

#include "common/digest.h"
#include "compilers/toolchain.h"

/* Folds in every program and library that could shape an image, and the recipes' own version. Starts none. */
pf_digest pf_toolchain_identify(pf_digest so_far, const pf_toolchain *tools);

#endif
