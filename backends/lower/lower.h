/* The two compilers that run polyfat-lower: portable SPIR-V to PTX, and to an AMD code object. */
#ifndef POLYFAT_BACKENDS_LOWER_H
#define POLYFAT_BACKENDS_LOWER_H

#include "loader/compiler.h"

extern const pf_compiler pf_lower_ptx_compiler;
extern const pf_compiler pf_lower_hsaco_compiler;

#endif
