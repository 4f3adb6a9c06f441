/* Keeping apart two vendor libraries that would abort the process when both are loaded.
 *
 * clang registers its options with LLVM as it loads, and a second registration is fatal. That happens when
 * PoCL and HIP's comgr share one libLLVM while only one of them takes clang from libclang-cpp, as
 * conda-forge's builds do. */
#ifndef POLYFAT_COMMON_LLVM_CLASH_H
#define POLYFAT_COMMON_LLVM_CLASH_H

#include "common/buffer.h"

/* Whether opening this soname or path would do so. If it would, adds a line with the reason to `attempts`. */
bool pf_llvm_would_clash(const char *name, pf_buffer *attempts);

#endif
