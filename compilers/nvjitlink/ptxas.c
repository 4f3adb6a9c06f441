#include "common/program.h"
#include "compilers/nvjitlink/nvjitlink.h"
#include "compilers/ptx/log.h"
#include "compilers/ptx/options.h"

enum {
    TIMEOUT_MS = 30 * 60 * 1000
};

pfat_status pf_nvjitlink_run_ptxas(const pf_nvjitlink *self, const pf_compile_job *job, pf_buffer *code,
                                   pf_buffer *log) {
    pf_words command = {0};
    PF_WORDS_ADD(&command, self->ptxas, "/proc/self/fd/0", "-o", "/proc/self/fd/1");
    pf_ptxas_add_options(job, self->version, &command);
    const pf_program_job program = {pf_words_list(&command), job->inputs->bytes, job->inputs->size,
                                    TIMEOUT_MS, NULL};
    pf_buffer messages = {0};
    pf_program_result result = {0};
    pfat_status status = pf_words_status(&command);
    if (status == PFAT_OK)
        status = pf_program_run(&program, code, &messages, &result);
    pf_ptx_append_log(log, pf_buffer_text(&messages));
    const bool ended = result.end == PF_PROGRAM_EXITED || result.end == PF_PROGRAM_REAPED;
    if (status == PFAT_OK && (!ended || result.code != 0 || !code->size))
        status =
            pf_fail(PFAT_ERROR_COMPILE,
                    "%s %s the PTX for %s:\n%sCorrect the PTX or its options, or pack a cubin", self->ptxas,
                    ended ? "cannot compile" : "crashed or hung on", job->target, pf_buffer_text(&messages));
    pf_buffer_free(&messages);
    pf_words_free(&command);
    return status;
}
