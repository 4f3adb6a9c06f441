/* libclc, LLVM's implementation of OpenCL's math functions. */
#ifndef POLYFAT_LOWER_MATH_LIBRARY_H
#define POLYFAT_LOWER_MATH_LIBRARY_H

#include "builtins.h"

/* Calls the OpenCL C function `name` with the call's arguments, taking integers as signed or not.
 * Returns NULL if the library has no such overload. */
LLVMValueRef math_library_call(lowering *job, const char *name, const builtin_call *call,
                               bool unsigned_integers);

#endif
