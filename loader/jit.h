/* Running a chain of compilers, once for all the processes that share a cache. */
#ifndef POLYFAT_LOADER_JIT_H
#define POLYFAT_LOADER_JIT_H

#include "loader/build.h"

/* Offers a choice that needs compilers: from the cache if it is there, and compiled otherwise. */
pfat_status pf_jit(pf_build *build, const pfat_choice *choice);

#endif
