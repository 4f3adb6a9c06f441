/* Running a program from inside any host: one with threads, closed standard streams, SIGCHLD ignored or
 * handled, or SIGPIPE at its default. There is no shell, no signal handler and no file on disk. Whatever the
 * program starts ends with it, and all of it ends if the host dies. */
#ifndef POLYFAT_COMMON_PROGRAM_H
#define POLYFAT_COMMON_PROGRAM_H

#include "common/buffer.h"

typedef struct pf_program_job {
    const char *const *argv; /* argv[0] is the program's path; ends with NULL */
    const void *input;       /* its standard input, a seekable file */
    size_t input_size;
    uint32_t timeout_ms;  /* zero for none */
    const char *variable; /* "NAME=VALUE" to set in its environment, or NULL */
} pf_program_job;

typedef enum pf_program_end {
    PF_PROGRAM_EXITED,   /* `code` is its exit status */
    PF_PROGRAM_SIGNALED, /* `code` is the signal */
    PF_PROGRAM_REAPED,   /* the host took its status, or ignores SIGCHLD */
    PF_PROGRAM_TIMED_OUT,
    PF_PROGRAM_FLOODED, /* stopped for writing more than any compiler would */
    PF_PROGRAM_CANCELLED
} pf_program_end;

typedef struct pf_program_result {
    pf_program_end end;
    int code;
} pf_program_result;

/* Waits for the program, and appends its standard output and error. Fails only if it cannot be run. */
pfat_status pf_program_run(const pf_program_job *job, pf_buffer *output, pf_buffer *errors,
                           pf_program_result *result);

/* Stops every program that runs now or later. For a command's signal handler. */
void pf_programs_cancel(void);

#endif
