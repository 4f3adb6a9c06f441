/* LLVM's optimiser and code generators. */
#ifndef POLYFAT_LOWER_CODEGEN_H
#define POLYFAT_LOWER_CODEGEN_H

#include <llvm-c/Types.h>

#include "machine.h"

/* A context whose errors end the program with LLVM's message. */
LLVMContextRef codegen_create_context(void);

/* Gives the module the machine's triple and data layout. */
void codegen_retarget(const machine *target, LLVMModuleRef module);

/* Verifies and optimises the module, and returns PTX or an AMD object file. */
LLVMMemoryBufferRef codegen_emit(const machine *target, LLVMModuleRef module);

#endif
