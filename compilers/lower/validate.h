/* Checking polyfat-lower's output before a driver or the cache sees it. */
#ifndef POLYFAT_COMPILERS_LOWER_VALIDATE_H
#define POLYFAT_COMPILERS_LOWER_VALIDATE_H

#include "compilers/compiler.h"

/* Requires a well-formed image of `kind` that has each of the source's kernels, with arguments of the same
 * sizes. */
pfat_status pf_lower_validate(const pf_compile_job *job, const pf_buffer *code, pfat_image_kind kind);

#endif
