#ifndef POLYFAT_COMPILERS_PTX_NEGATION_H
#define POLYFAT_COMPILERS_PTX_NEGATION_H

#include "common/buffer.h"

/* ptxas 13.0 takes neg.s16 and abs.s16 of -32768 for +32768 where it next compares or widens the result. LLVM
 * relies on their wrapping, so this rewrites its PTX to multiply by -1, which does wrap. */
pfat_status pf_ptx_mend_negations(pf_buffer *ptx);

#endif
