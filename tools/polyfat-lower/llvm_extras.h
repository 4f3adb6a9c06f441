/* What LLVM's C API cannot do. */
#ifndef POLYFAT_LOWER_LLVM_EXTRAS_H
#define POLYFAT_LOWER_LLVM_EXTRAS_H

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
void llvm_remap_address_spaces(LLVMModuleRef module);

/* Lets the code generator fuse each floating-point product with a sum. */
void llvm_allow_contraction(LLVMModuleRef module);

/* The wave size that an AMD processor uses by default, or 0 if LLVM does not know the name. */
unsigned llvm_amdgpu_wave_size(const char *processor);

/* ROCm's number for a processor: 9402 for gfx942. */
unsigned llvm_amdgpu_isa_version(const char *processor);

/* printf by NVIDIA's vprintf, and by the host calls of ROCm's device libraries. */
LLVMValueRef llvm_print_with_vprintf(LLVMBuilderRef builder, LLVMValueRef *arguments, unsigned count);
LLVMValueRef llvm_print_with_host_calls(LLVMBuilderRef builder, LLVMValueRef *arguments, unsigned count);

#ifdef __cplusplus
}
#endif

#endif
