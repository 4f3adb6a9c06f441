/* NVIDIA's libdevice and ROCm's device libraries, which are faster than libclc. Either may be absent. */
#ifndef POLYFAT_LOWER_VENDOR_MATH_H
#define POLYFAT_LOWER_VENDOR_MATH_H

#include "builtins.h"

void vendor_math_open(lowering *job);

/* Emits a call of the library's function for a scalar one of OpenCL.std. NULL if it has none. */
LLVMValueRef vendor_math_call(lowering *job, const char *name, const builtin_call *call);

/* The library's function in place of a __pfat_math_NAME_f32 or _f64 of polyfat/kernel/math_library.h, or
 * NULL. */
LLVMValueRef vendor_math_special(const lowering *job, LLVMValueRef function);

bool vendor_math_has(const lowering *job, LLVMValueRef function);

void vendor_math_link(lowering *job);

#endif
