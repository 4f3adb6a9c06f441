/* Runs the threads of one block in the resumable form, by CUDA's rules. */
#ifndef POLYFAT_BACKENDS_CPU_SCHEDULER_H
#define POLYFAT_BACKENDS_CPU_SCHEDULER_H

#include "backends/cpu/kernel.h"

typedef struct pf_cpu_scheduler pf_cpu_scheduler;

typedef enum pf_cpu_outcome {
    PF_CPU_FINISHED,
    PF_CPU_POLLING,        /* it may be waiting for another block, or for the host */
    PF_CPU_AT_GRID_BARRIER /* the next call lets its threads go on */
} pf_cpu_outcome;

/* One serves any number of the grid's blocks, one after another. NULL for lack of memory. */
pf_cpu_scheduler *pf_cpu_scheduler_create(const pf_cpu_grid *grid);
void pf_cpu_scheduler_free(pf_cpu_scheduler *scheduler);

/* Readies every thread. The caller sets the index of the block that this gives. */
pf_host_block *pf_cpu_scheduler_start(pf_cpu_scheduler *scheduler);

/* Leaves through pf_cpu_fault at a deadlock. */
pf_cpu_outcome pf_cpu_scheduler_run(pf_cpu_scheduler *scheduler);

#endif
