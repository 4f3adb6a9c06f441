/* One load of a PTX module, in processes of its own: the driver reads its cache settings once. The caller
 * must not have touched a driver. Each process opens the device before its clock starts. */
#ifndef POLYFAT_BENCH_LOAD_TRIAL_H
#define POLYFAT_BENCH_LOAD_TRIAL_H

#include "bench/bench.h"
#include "fatbin/util/cursor.h"

#include <limits.h>

enum {
    PF_HERD = 8
};

typedef struct pf_load_outcome {
    pfat_status status;
    char message[PF_MESSAGE_SIZE];
    pfat_device_info info;
    double ms;
    _Atomic unsigned compiles; /* polyfat's; the driver does not say */
} pf_load_outcome;

typedef struct pf_load_trial {
    const char *which; /* device */
    pf_slice module;   /* for the driver, PTX that a NUL follows */
    bool raw;          /* the driver's own path, not polyfat's */
    bool cold;
    bool eager;
    const char *kernel;
    char cache[PATH_MAX];
    pf_load_outcome *outcomes; /* PF_HERD of them, in shared memory */
} pf_load_trial;

pfat_status pf_load_trial_open(pf_load_trial *trial);
void pf_load_trial_close(const pf_load_trial *trial);

/* Starts `count` processes at once, and waits for them. A cold trial empties its cache first. */
pfat_status pf_load_trial_run(const pf_load_trial *trial, int count);

#endif
