/* Dividing PTX. A kernel goes with all that it reaches. Kernels that reach the same variable stay together,
 * and so do all that call through pointers or take a function's address. Functions and messages are copied to
 * each part that needs them, and the variables that no kernel reaches make one more part. */
#ifndef POLYFAT_COMPILERS_PTX_SPLIT_H
#define POLYFAT_COMPILERS_PTX_SPLIT_H

#include "compilers/compiler.h"

extern const pf_splitter pf_ptx_splitter;

#endif
