/* SPIR-V on a machine that has PoCL but no polyfat-lower. The two share the host's memory, so the CPU's
 * streams hand such kernels to PoCL's OpenCL device. PoCL is loaded only when a module needs it. */
#ifndef POLYFAT_BACKENDS_CPU_POCL_H
#define POLYFAT_BACKENDS_CPU_POCL_H

#include "backends/cpu/kernel.h"
#include "compilers/compiler.h"

extern const pf_compiler pf_cpu_pocl_compiler;

typedef struct pf_cpu_pocl_module {
    pfat_module *module; /* which keeps PoCL's device open */
    pfat_stream *stream;
} pf_cpu_pocl_module;

/* Does nothing if the code is not SPIR-V. */
pfat_status pf_cpu_pocl_load(const pf_cpu_device *device, const void *code, size_t size,
                             pf_cpu_pocl_module *loaded);

pfat_status pf_cpu_pocl_kernel_open(const pf_cpu_pocl_module *module, const char *name,
                                    pfat_kernel_info *info, void **out_kernel);

/* For any kernel of the CPU. */
void pf_cpu_kernel_close(void *device, void *handle);

pfat_status pf_cpu_pocl_launch(const pf_cpu_kernel *kernel, void *stream, const pf_launch *launch);

#endif
