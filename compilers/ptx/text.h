/* What the PTX compilers share: their options and logs, and the PTX that a linker is given. */
#ifndef POLYFAT_COMPILERS_PTX_TEXT_H
#define POLYFAT_COMPILERS_PTX_TEXT_H

#include "common/words.h"
#include "compilers/compiler.h"

/* Gives the next word of an option string and its length, and moves past it. NULL at the end. It passes over
 * "--compile-only", which nvcc stores with relocatable PTX and a linker adds by itself. */
const char *pf_ptx_next_option(const char **cursor, size_t *out_length);

/* Adds the options of ptxas for a job, given the CUDA version of that ptxas. */
void pf_ptxas_add_options(const pf_compile_job *job, uint32_t version, pf_words *options);

/* Appends what a compiler said, ending in one newline. */
void pf_ptx_append_log(pf_buffer *log, const char *text);

/* The same from one of NVIDIA's libraries, which all have such a pair of calls. The handle may be NULL. */
void pf_ptx_read_log(void *handle, int (*get_size)(void *, size_t *), int (*get_text)(void *, char *),
                     pf_buffer *log);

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
