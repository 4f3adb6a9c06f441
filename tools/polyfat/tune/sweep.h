/* The candidates of `tune`: every combination of the --sweep options that meets the --where options. */
#ifndef POLYFAT_TOOLS_TUNE_SWEEP_H
#define POLYFAT_TOOLS_TUNE_SWEEP_H

#include "common/digest.h"
#include "tools/polyfat/harness/trial.h"

typedef enum candidate_status {
    CANDIDATE_PENDING,
    CANDIDATE_OK,
    CANDIDATE_WRONG,
    CANDIDATE_CRASHED,
    CANDIDATE_TIMED_OUT,
    CANDIDATE_NOT_COMPILED,
    CANDIDATE_NOT_LAUNCHED,
    CANDIDATE_STATUS_COUNT
} candidate_status;

typedef struct candidate {
    pf_words parameters; /* "NAME=VALUE" for each --sweep */
    pf_words defines;    /* those of -D, and the parameters but for the block */
    pf_buffer name;      /* the parameters in one line */
    launch_plan launch;
    size_t build;        /* the number of the first candidate with the same macros */
    pfat_fatbin *fatbin; /* of such a first one */
    pf_digest code;      /* of that fatbin */

    candidate_status status;
    pf_buffer message; /* why it is not ok */
    pfat_launch_config config;
    run_times times;
    pf_timing ms;
    bool finalist; /* it was timed again, in turns with the others near the best */
} candidate;

typedef struct sweep {
    trial_plan plan;
    pfat_device_info device;
    pf_words inherited; /* the macros that the source's other kernels were tuned with */
    candidate *candidates;
    size_t count;
    size_t excluded;            /* by --where */
    const candidate *reference; /* the one whose output the others must match; NULL if --expect says */
    pf_buffer symbol;           /* the kernel's, once it has run */
} sweep;

/* Sets the candidates, from a plan that has been read. Free the sweep even if it fails. */
pfat_status read_sweep(sweep *self);
void free_sweep(sweep *self);

/* Sets the status, with the present message. */
void reject(candidate *self, candidate_status status);

/* "ok", "wrong", "crashed", "timeout", "compile-error" or "launch-error". */
const char *status_name(candidate_status status);

/* The numbers of all candidates: those that are ok, fastest first, and then the rest. To be freed; NULL for
 * lack of memory. */
size_t *ranking_of(const sweep *self);

/* The entry of a list of "NAME=VALUE" that has the same name as `entry`, or NULL. */
const char *find_same_name(const pf_words *list, const char *entry);

#endif
