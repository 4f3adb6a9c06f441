/* The steps that other programs do. Each fails with the program's own message. */
#ifndef POLYFAT_LOWER_PROGRAMS_H
#define POLYFAT_LOWER_PROGRAMS_H

#include "fatbin/images/spirv_words.h"

#include <limits.h>

/* Where one of libclc's files should be. */
void libclc_path(const char *name, char out_path[PATH_MAX]);

/* The Khronos translator, llvm-spirv: SPIR-V to LLVM bitcode. It is run rather than linked because it may
 * then be built on an older LLVM than ours, and distributions seldom package a matching pair. */
pf_buffer translate_to_bitcode(const pf_spirv *module);

/* ld.lld: an AMD object file to a loadable code object. */
pf_buffer link_code_object(const void *object, size_t size);

/* ld.lld: a CPU's object file to a shared object whose entry address is that symbol's. */
pf_buffer link_host_image(const void *object, size_t size, const char *entry);

#endif
