#include "bench/load_trial.h"

#include "bench/raw_cuda.h"
#include "common/file.h"
#include "common/util.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

pfat_status pf_load_trial_open(pf_load_trial *trial) {
    void *shared = mmap(NULL, PF_HERD * sizeof *trial->outcomes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return pf_out_of_memory();
    trial->outcomes = shared;
    return pf_scratch_create(trial->cache);
}

void pf_load_trial_close(const pf_load_trial *trial) {
    if (trial->outcomes)
        munmap(trial->outcomes, PF_HERD * sizeof *trial->outcomes);
    if (*trial->cache)
        pf_scratch_remove(trial->cache);
}

static pfat_status load_raw(const pf_load_trial *trial, const pf_raw_cuda *cuda) {
    void *module = NULL;
    void *function = NULL;
    PF_TRY(pf_raw_cuda_status(cuda->load(&module, trial->module.data)));
    return pf_raw_cuda_status(cuda->function(&function, module, trial->kernel));
}

static pfat_status load_polyfat(const pf_load_trial *trial, pfat_device *device) {
    const pfat_module_options options = {.struct_size = sizeof options,
                                         .flags = trial->eager ? PFAT_LOAD_EAGER : 0};
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    PF_TRY(pfat_module_load(device, trial->module.data, trial->module.size, &options, &module));
    return pfat_module_kernel(module, trial->kernel, &kernel);
}

static void count_compiles(void *user, const pfat_trace_event *event) {
    pf_load_outcome *outcome = user;
    if (strcmp(event->step, "compile") == 0)
        outcome->compiles++;
}

/* The process ends right after, so nothing is released. */
static pfat_status load(const pf_load_trial *trial, pf_load_outcome *outcome) {
    setenv("CUDA_CACHE_PATH", trial->cache, 1);
    setenv("CUDA_CACHE_DISABLE", trial->raw && !trial->cold ? "0" : "1", 1);
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .trace = count_compiles,
                                          .user = outcome,
                                          .cache = PFAT_SWITCH_ON,
                                          .cache_dir = trial->cache,
                                          .cache_read_only_dirs = ""};
    pfat_runtime *runtime = NULL;
    pfat_device *device = NULL;
    pf_raw_cuda cuda;
    PF_TRY(pfat_runtime_create(&options, &runtime));
    PF_TRY(pfat_device_open(runtime, trial->which, NULL, &device));
    PF_TRY(pfat_device_get_info(device, &outcome->info));
    PF_TRY(pf_raw_cuda_open(device, &cuda));
    const uint64_t start = pf_now_ns();
    PF_TRY(trial->raw ? load_raw(trial, &cuda) : load_polyfat(trial, device));
    outcome->ms = pf_ms_since(start);
    return PFAT_OK;
}

pfat_status pf_load_trial_run(const pf_load_trial *trial, int count) {
    if (trial->cold)
        pf_scratch_remove(trial->cache);
    for (int i = 0; i < count; i++) {
        pf_load_outcome *outcome = &trial->outcomes[i];
        *outcome = (pf_load_outcome){PFAT_ERROR_DRIVER, "the process could not start, or died",
                                     PFAT_SIZED(pfat_device_info), 0, 0};
        if (fork() == 0) {
            const pfat_status status = load(trial, outcome);
            (void)snprintf(outcome->message, sizeof outcome->message, "%s", pfat_last_error());
            outcome->status = status;
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
    for (int i = 0; i < count; i++)
        if (trial->outcomes[i].status != PFAT_OK)
            return pf_fail(trial->outcomes[i].status, "%s", trial->outcomes[i].message);
    return PFAT_OK;
}
