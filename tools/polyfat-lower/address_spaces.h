/* From SPIR's address spaces to those of NVPTX and AMDGPU. */
#ifndef POLYFAT_LOWER_ADDRESS_SPACES_H
#define POLYFAT_LOWER_ADDRESS_SPACES_H

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rewrites every type in a SPIR module for NVPTX and AMDGPU. The data layout must already be the
 * target's.
 *
 * Global and constant pointers become global ones; private, local and generic pointers become
 * generic ones. Every pointer thus stays 64 bits wide, and every struct keeps its layout. Variables
 * go to their real address space and are cast at their uses, as clang does for CUDA and HIP, so the
 * optimiser finds the specific space again. `byval` parameters turn into copies made by the callee.
 * Functions and variables keep their names, but not their identity. */
void remap_address_spaces(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
