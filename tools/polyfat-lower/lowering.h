/* The state of one lowering, and the steps that it goes through. */
#ifndef POLYFAT_LOWER_LOWERING_H
#define POLYFAT_LOWER_LOWERING_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

#include "machine.h"

typedef struct lowering {
    const machine *machine;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    /* Lanes in a subgroup: the hardware's, or fewer where the kernels require it. */
    unsigned subgroup_size;
    /* libclc, opened when the first math function is needed. */
    LLVMModuleRef math_library;
    /* libdevice or OCML, if it is installed. */
    LLVMModuleRef vendor_math;
    LLVMModuleRef replacements;
} lowering;

/* Turns the translator's module into one for the machine: address spaces, entry points, built-ins
 * and the math library. The result is not yet optimised. */
void lower_module(const machine *target, LLVMModuleRef module);

#endif
