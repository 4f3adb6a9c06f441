/* LLVM's optimiser and code generators. */
#ifndef POLYFAT_LOWER_CODEGEN_H
#define POLYFAT_LOWER_CODEGEN_H

#include <llvm-c/Types.h>

#include "machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A context whose errors end the program with LLVM's message. */
LLVMContextRef codegen_create_context(void);

/* Gives the module the machine's triple and data layout. */
void codegen_retarget(const machine *target, LLVMModuleRef module);

/* `passes` is in the syntax of LLVM's `opt`. */
void codegen_run_passes(const machine *target, LLVMModuleRef module, const char *passes);

/* Returns assembly or an object file for the module as it is. */
LLVMMemoryBufferRef codegen_generate(const machine *target, LLVMModuleRef module);

/* Verifies and optimises the module, and returns PTX or an AMD object file. */
LLVMMemoryBufferRef codegen_emit(const machine *target, LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
