/* A loaded kernel, and a launch of it. */
#ifndef POLYFAT_BACKENDS_CPU_KERNEL_H
#define POLYFAT_BACKENDS_CPU_KERNEL_H

#include "backends/cpu/device.h"
#include "common/host_image.h"

/* It lasts as long as its module. */
typedef struct pf_cpu_kernel {
    const pf_host_image *image;
    const char *name;
    pf_host_kernel record;
    pf_host_loop_form *loops;
    pf_host_resumable_form *resumable;
    struct pf_cpu_pocl_kernel *pocl; /* in place of all the rest: see pocl.h */
} pf_cpu_kernel;

typedef struct pf_cpu_grid {
    const pf_cpu_kernel *kernel;
    pf_host_block block; /* all that its blocks have in common */
    uint32_t most_resident;
    bool cooperative;
} pf_cpu_grid;

/* Returns when every block has, or the device is lost. */
void pf_cpu_run_grid(pf_cpu_device *device, const pf_cpu_grid *grid);

#endif
