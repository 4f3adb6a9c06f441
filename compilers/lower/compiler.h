/* polyfat-lower, as a JIT compiler for each kind of device. */
#ifndef POLYFAT_COMPILERS_LOWER_COMPILER_H
#define POLYFAT_COMPILERS_LOWER_COMPILER_H

#include "compilers/compiler.h"

extern const pf_compiler pf_lower_host_compiler;
extern const pf_compiler pf_lower_ptx_compiler;
extern const pf_compiler pf_lower_hsaco_compiler;

#endif
