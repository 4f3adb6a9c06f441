/* The code generator for CPUs. docs/cpu.md describes what it makes. */
#ifndef POLYFAT_LOWER_HOST_HOST_H
#define POLYFAT_LOWER_HOST_HOST_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "common/host_target.h"

typedef struct host_options {
    const pf_host_target *target;
    const char *math_library; /* the path of libclc's bitcode */
    bool debug;               /* keep the debug information, and do not optimise */
    bool resumable_only;      /* give no kernel the loop form */
    bool remarks;             /* say on standard error which form each kernel got, and why */
} host_options;

/* Compiles a module of NVPTX's shape, whose kernels call the primitives of primitives.h, to an object file.
 */
LLVMMemoryBufferRef host_compile(LLVMModuleRef reference, const host_options *options);

#define HOST_TABLE_SYMBOL "polyfat_table"

#ifdef __cplusplus
}
#endif

#endif
