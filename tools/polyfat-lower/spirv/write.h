/* clang's unoptimised bitcode for spirv64 to a SPIR-V module. docs/spirv.md says what it does, and why. */
#ifndef POLYFAT_LOWER_SPIRV_WRITE_H
#define POLYFAT_LOWER_SPIRV_WRITE_H

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

LLVMMemoryBufferRef spirv_write(LLVMModuleRef reference);

#ifdef __cplusplus
}
#endif

#endif
