/* Making a module from source code. polyfat.h includes it.
 *
 *     pfat_compile_options options = PFAT_SIZED(pfat_compile_options);
 *     options.defines = (const char *[]){"TILE=32", NULL};
 *     pfat_module_compile(device, source, &options, &module);
 */
#ifndef POLYFAT_COMPILE_H
#define POLYFAT_COMPILE_H

#include <polyfat.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pfat_dialect {
    PFAT_DIALECT_CUDA = 0,    /* CUDA's macros and warps of 32 lanes, on every device */
    PFAT_DIALECT_PORTABLE = 1 /* the hardware's own warps; CUDA's macros only on NVIDIA */
} pfat_dialect;

enum {
    PFAT_COMPILE_FAST_MATH = 1 << 0, /* as nvcc's --use_fast_math */
    PFAT_COMPILE_DEBUG = 1 << 1,     /* keep the source's lines, for debuggers and profilers */
    /* On AMD GPUs: faster atomics, which may do nothing on managed, mapped or another device's memory. */
    PFAT_COMPILE_COARSE_GRAINED_ATOMICS = 1 << 2,
    PFAT_COMPILE_CPU_RESUMABLE = 1 << 8, /* on the CPU: give no kernel the loop form */
    PFAT_COMPILE_CPU_REMARKS = 1 << 9    /* on the CPU: log which form each kernel got, and why */
};

/* Each list ends with NULL, and may be NULL. */
typedef struct pfat_compile_options {
    size_t struct_size;
    uint32_t flags; /* PFAT_COMPILE_* */
    pfat_dialect dialect;
    const char *const *defines; /* "NAME" or "NAME=VALUE" */
    const char *const *include_dirs;
    const char *const *nvcc_options; /* for nvcc or NVRTC */
    const char *const *clang_options;
    /* Of source text, in messages. It names the unit too; with ".cl", the text is OpenCL C. */
    const char *name;
} pfat_compile_options;

/* Compiles CUDA source for this device, through the cache: with NVRTC where that is installed and takes it,
 * and otherwise with the compilers of `polyfat build`. A refusal is PFAT_ERROR_COMPILE, with the compiler's
 * message. Its warnings are in the log of the module's report. */
PFAT_API pfat_status pfat_module_compile(pfat_device *device, const char *source,
                                         const pfat_compile_options *options, pfat_module **out_module);

/* The same for a file, which may hold host code too. It never goes through NVRTC. */
PFAT_API pfat_status pfat_module_compile_file(pfat_device *device, const char *path,
                                              const pfat_compile_options *options, pfat_module **out_module);

#ifdef __cplusplus
}
#endif

#endif
