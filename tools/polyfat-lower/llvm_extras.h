/* Small things that only LLVM's C++ API can do. */
#ifndef POLYFAT_LOWER_LLVM_EXTRAS_H
#define POLYFAT_LOWER_LLVM_EXTRAS_H

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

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
