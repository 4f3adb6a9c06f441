/* The time from a module's bytes to a kernel that can be launched, when the module holds only PTX.
 *
 * The driver reads its cache settings once, so each side runs in processes of its own, forked before this
 * program has touched a driver. Each opens the device before its clock starts. */
#include "bench/raw_cuda.h"
#include "common/util.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HAVE_LOAD_KERNELS
#include "load_kernels.h"

enum {
    COLD_ROUNDS = 3,
    HIT_ROUNDS = 5,
    HERD = 8
};

static const char kernel_name[] = "layers_17";

/* What a child tells its parent, through shared memory. */
typedef struct outcome {
    pfat_status status;
    char message[PF_MESSAGE_SIZE];
    pfat_device_info info;
    double ms;
    bool cache_hit;
} outcome;

typedef struct trial {
    const char *which;
    const pfat_bytes *ptx;
    outcome *outcomes; /* HERD of them */
    bool raw;          /* the driver's own path, not polyfat's */
    bool cold;
    char folder[PF_BENCH_PATH_SIZE]; /* its cache */
} trial;

static pfat_status load_raw(const trial *self, const pf_raw_cuda *cuda, outcome *result) {
    void *module = NULL;
    void *function = NULL;
    const uint64_t start = pf_now_ns();
    PF_TRY(pf_raw_cuda_status(cuda->load(&module, self->ptx->data)));
    PF_TRY(pf_raw_cuda_status(cuda->function(&function, module, kernel_name)));
    result->ms = pf_ms_since(start);
    return PFAT_OK;
}

static pfat_status load_polyfat(pfat_device *device, outcome *result) {
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    const uint64_t start = pf_now_ns();
    PF_TRY(pfat_module_load(device, load_kernels, load_kernels_size, NULL, &module));
    PF_TRY(pfat_module_kernel(module, kernel_name, &kernel));
    result->ms = pf_ms_since(start);
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    PF_TRY(pfat_module_report(module, 0, &report));
    result->cache_hit = report.cache_hit;
    return PFAT_OK;
}

/* The process ends right after, so nothing is released. */
static pfat_status load_in_child(const trial *self, outcome *result) {
    setenv("CUDA_CACHE_PATH", self->folder, 1);
    setenv("CUDA_CACHE_DISABLE", self->raw && !self->cold ? "0" : "1", 1);
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .cache = PFAT_SWITCH_ON,
                                          .cache_dir = self->folder,
                                          .cache_read_only_dirs = ""};
    pfat_runtime *runtime = NULL;
    pfat_device *device = NULL;
    pf_raw_cuda cuda;
    PF_TRY(pfat_runtime_create(&options, &runtime));
    PF_TRY(pfat_device_open(runtime, self->which, NULL, &device));
    PF_TRY(pfat_device_get_info(device, &result->info));
    PF_TRY(pf_raw_cuda_open(device, &cuda));
    return self->raw ? load_raw(self, &cuda, result) : load_polyfat(device, result);
}

static pfat_status run_children(const trial *self, int count) {
    for (int i = 0; i < count; i++) {
        outcome *result = &self->outcomes[i];
        *result = (outcome){PFAT_ERROR_DRIVER, "the process could not start, or died",
                            PFAT_SIZED(pfat_device_info), 0, false};
        if (fork() == 0) {
            const pfat_status status = load_in_child(self, result);
            (void)snprintf(result->message, sizeof result->message, "%s", pfat_last_error());
            result->status = status;
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
    for (int i = 0; i < count; i++)
        if (self->outcomes[i].status != PFAT_OK)
            return pf_fail(self->outcomes[i].status, "%s", self->outcomes[i].message);
    return PFAT_OK;
}

static pfat_status measure(void *context, double *out_ms) {
    trial *self = context;
    if (self->cold)
        pf_bench_remove_folder(self->folder);
    PF_TRY(run_children(self, 1));
    if (!self->raw && self->outcomes->cache_hit == self->cold)
        return pf_fail(PFAT_ERROR_IO, "the cache should have %s", self->cold ? "missed" : "hit");
    *out_ms = self->outcomes->ms;
    return PFAT_OK;
}

static pfat_status compare(pf_bench *bench, trial *ours, trial *peer) {
    pf_contender sides[] = {
        {.name = "pfat_module_load and pfat_module_kernel", .measure = measure, .context = ours},
        {.name = "cuModuleLoadData and cuModuleGetFunction", .measure = measure, .context = peer},
    };
    ours->cold = peer->cold = true;
    PF_TRY(pf_bench_alternate(sides, PF_COUNT(sides), 0, COLD_ROUNDS));
    pf_bench_report_device(bench, &ours->outcomes->info);
    pf_bench_report_pair(bench, "cold", &sides[0], &sides[1], 1);

    ours->cold = peer->cold = false;
    PF_TRY(run_children(peer, 1)); /* fills the driver's cache; the last cold round filled ours */
    PF_TRY(pf_bench_alternate(sides, PF_COUNT(sides), 0, HIT_ROUNDS));
    pf_bench_report_pair(bench, "cache_hit", &sides[0], &sides[1], 1);
    return PFAT_OK;
}

static double children_cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Many processes start at once with an empty cache. The driver does not say who compiled; CPU time shows it.
 */
static pfat_status run_herd(pf_bench *bench, const char *key, const trial *side) {
    pf_bench_remove_folder(side->folder);
    const double cpu_before = children_cpu_seconds();
    PF_TRY(run_children(side, HERD));
    const double cpu_seconds = children_cpu_seconds() - cpu_before;
    unsigned compiles = 0;
    for (int i = 0; i < HERD; i++)
        compiles += !side->outcomes[i].cache_hit;
    if (bench->json) {
        pf_json_line_object(bench->json, key);
        pf_json_uint(bench->json, "processes", HERD);
        pf_json_number(bench->json, "cpu_seconds", cpu_seconds);
        if (!side->raw)
            pf_json_uint(bench->json, "compiles", compiles);
        pf_json_end(bench->json);
    } else if (side->raw) {
        printf("%s: %d cold processes took %.1f s of CPU\n", key, HERD, cpu_seconds);
    } else {
        printf("%s: %d cold processes took %.1f s of CPU, and %u compiled\n", key, HERD, cpu_seconds,
               compiles);
    }
    return PFAT_OK;
}

static pfat_status run_trials(pf_bench *bench, const pfat_bytes *ptx, outcome *outcomes) {
    trial ours = {.which = bench->which, .ptx = ptx, .outcomes = outcomes};
    trial peer = ours;
    peer.raw = true;
    PF_TRY(pf_bench_make_folder(ours.folder));
    pfat_status status = pf_bench_make_folder(peer.folder);
    if (status == PFAT_OK)
        status = compare(bench, &ours, &peer);
    if (status == PFAT_OK)
        status = run_herd(bench, "herd_polyfat", &ours);
    if (status == PFAT_OK)
        status = run_herd(bench, "herd_peer", &peer);
    pf_bench_remove_folder(ours.folder);
    pf_bench_remove_folder(peer.folder);
    return status;
}

pfat_status pf_bench_load(pf_bench *bench) {
    pfat_bytes ptx = {0};
    PF_TRY(pf_bench_read_image(load_kernels, load_kernels_size, 0, &ptx));
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (bench->json) {
        pf_json_uint(bench->json, "ptx_bytes", ptx.size);
        pf_json_int(bench->json, "cores", cores);
    } else {
        printf("%zu bytes of PTX, %ld cores\n", ptx.size, cores);
    }
    outcome *outcomes =
        mmap(NULL, HERD * sizeof *outcomes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pfat_status status =
        outcomes == MAP_FAILED ? pf_out_of_memory() : run_trials(bench, &ptx, outcomes);
    if (outcomes != MAP_FAILED)
        munmap(outcomes, HERD * sizeof *outcomes);
    pfat_bytes_free(&ptx);
    return status;
}

#else

pfat_status pf_bench_load(pf_bench *bench) {
    (void)bench;
    return pf_fail(PFAT_ERROR_UNSUPPORTED, "this build had no compiler for its PTX");
}

#endif
