/* Giving PTX to one of NVIDIA's linkers. */
#ifndef POLYFAT_COMPILERS_PTX_LINKER_H
#define POLYFAT_COMPILERS_PTX_LINKER_H

#include "compilers/compiler.h"

/* Whether the job is one PTX module, which needs no link. */
static inline bool pf_is_whole_ptx(const pf_compile_job *job) {
    return job->input_count == 1 && job->inputs->kind == PFAT_IMAGE_PTX;
}

typedef pfat_status pf_linker(const void *compiler, const pf_compile_job *job, pf_buffer *code,
                              pf_buffer *log);

/* Calls a linker. NVIDIA's compile all PTX as relocatable code, so a whole module is first edited to lose
 * less by it:
 *  - its functions become private, so that they keep to the registers of the kernels that call them;
 *  - its shared arrays are aligned to 16 bytes, since wide loads need to know an array's offset otherwise;
 *  - `setmaxnreg` is taken out, which ptxas would do too, but with a message on the host's stderr. */
pfat_status pf_ptx_through_linker(pf_linker *link, const void *compiler, const pf_compile_job *job,
                                  pf_buffer *code, pf_buffer *log);

#endif
