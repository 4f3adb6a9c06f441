/* Keeping apart two vendor libraries that would abort the process when both are loaded.
 *
 * clang registers its options with LLVM as it loads, and a second registration is fatal. That happens when
 * PoCL and HIP's comgr share one libLLVM while only one of them takes clang from libclang-cpp, as
 * conda-forge's builds do. */
#ifndef POLYFAT_BACKENDS_LLVM_CLASH_H
#define POLYFAT_BACKENDS_LLVM_CLASH_H

#include "common/buffer.h"

/* pf_library_open, which also fails where opening the library would do so. */
void *pf_library_open_unless_clash(const char *name, pf_buffer *attempts);

#endif
