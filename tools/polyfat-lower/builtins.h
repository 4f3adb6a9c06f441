/* SPIR-V's built-in variables, synchronisation, subgroup operations and OpenCL.std. The translator
 * leaves each as a call to a function named `__spirv_NAME`, which is replaced here. */
#ifndef POLYFAT_LOWER_BUILTINS_H
#define POLYFAT_LOWER_BUILTINS_H

#include <llvm-c/Types.h>

#include "lowering.h"

enum {
    BUILTIN_MAX_ARGUMENTS = 6
};

typedef struct builtin_call {
    const char *name;   /* without `__spirv_`: "AtomicIAdd", "ocl_sin", "ConvertFToS" */
    const char *suffix; /* what followed "_R" in the name, as in "int4_sat_rte"; or "" */
    LLVMTypeRef type;
    LLVMValueRef arguments[BUILTIN_MAX_ARGUMENTS];
    unsigned count;
} builtin_call;

/* Emits the code for a call at the builder's position, and returns its value. Returns NULL if it
 * does not have this built-in. For one without a result, any other value will do. */
typedef LLVMValueRef builtin_emitter(lowering *job, const builtin_call *call);

builtin_emitter emit_grid_builtin;
builtin_emitter emit_synchronisation_builtin;
builtin_emitter emit_subgroup_builtin;
builtin_emitter emit_vector_builtin;
builtin_emitter emit_math_builtin;
builtin_emitter emit_conversion_builtin;

/* Replaces every call to an undefined function. Fails, naming all of them, if some are unknown. */
void builtins_supply(lowering *job);

bool builtin_is(const builtin_call *call, const char *name);
/* What follows `prefix` in the name, or NULL if the name starts otherwise. */
const char *builtin_after(const builtin_call *call, const char *prefix);
/* Argument `index` if it is a constant, else `otherwise`. */
unsigned builtin_constant(const builtin_call *call, unsigned index, unsigned otherwise);
/* Applies a scalar emitter to each element. Pointer arguments are passed on unchanged. */
LLVMValueRef builtin_per_element(lowering *job, const builtin_call *call, builtin_emitter *emit);
/* An i1, or a vector of them, as the type in which the call returns truth values. */
LLVMValueRef builtin_truth(lowering *job, const builtin_call *call, LLVMValueRef condition);

/* The hardware's lanes that make up the calling thread's subgroup, as an i64 mask. */
LLVMValueRef subgroup_lanes(lowering *job);

#endif
