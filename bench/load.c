/* The time from a module's bytes to a kernel that can be launched, when the module holds only PTX. */
#include "bench/load_trial.h"
#include "common/file.h"
#include "common/util.h"

#include <sys/resource.h>
#include <unistd.h>

#ifdef HAVE_PTX_KERNELS
#include "load_kernels.h"
#endif

enum {
    WHOLE_ROUNDS = 3, /* of a load that compiles all kernels */
    HIT_ROUNDS = 7,
    MAX_SAMPLES = 27 /* kernels that get a process each, evenly spaced */
};

typedef struct side {
    pf_load_trial trial;
    const pfat_signature *const *kernels;
    size_t kernel_count;
    size_t samples;
    size_t round;
} side;

static pfat_status measure(void *context, double *out_ms) {
    side *self = context;
    pf_load_trial *trial = &self->trial;
    trial->kernel = self->kernels[self->round++ % self->samples * self->kernel_count / self->samples]->name;
    PF_TRY(pf_load_trial_run(trial, 1));
    if (!trial->raw && (trial->outcomes->compiles > 0) != trial->cold)
        return pf_fail(PFAT_ERROR_IO, "the cache should have %s", trial->cold ? "missed" : "hit");
    *out_ms = trial->outcomes->ms;
    return PFAT_OK;
}

/* The driver does the same work whichever kernel is wanted, so it needs fewer rounds than polyfat. */
static pfat_status compare(pf_bench *bench, side *ours, side *peer) {
    pf_contender sides[] = {
        {.name = "pfat_module_load and pfat_module_kernel", .measure = measure, .context = ours},
        {.name = "cuModuleLoadData and cuModuleGetFunction", .measure = measure, .context = peer},
    };
    ours->trial.cold = peer->trial.cold = true;
    PF_TRY(pf_bench_alternate(sides, 1, 0, (int)ours->samples));
    const pf_contender one_kernel = sides[0];
    ours->trial.eager = true;
    PF_TRY(pf_bench_alternate(sides, PF_COUNT(sides), 0, WHOLE_ROUNDS));
    pf_bench_report_device(bench, &ours->trial.outcomes->info);
    pf_bench_report_pair(bench, "cold", &one_kernel, &sides[1], 1);
    pf_bench_report_pair(bench, "all_cold", &sides[0], &sides[1], 1);

    ours->trial.cold = ours->trial.eager = peer->trial.cold = false;
    PF_TRY(pf_bench_alternate(sides, 1, 0, (int)ours->samples));
    PF_TRY(pf_bench_alternate(&sides[1], 1, 1, HIT_ROUNDS)); /* the warm-up fills the driver's cache */
    pf_bench_report_pair(bench, "cache_hit", &sides[0], &sides[1], 1);
    return PFAT_OK;
}

static double children_cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Many processes start at once with an empty cache, and each wants every kernel. */
static pfat_status run_herd(pf_bench *bench, const char *key, pf_load_trial *trial) {
    trial->cold = trial->eager = true;
    const double cpu_before = children_cpu_seconds();
    PF_TRY(pf_load_trial_run(trial, PF_HERD));
    const double cpu_seconds = children_cpu_seconds() - cpu_before;
    unsigned compiles = 0;
    for (int i = 0; i < PF_HERD; i++)
        compiles += trial->outcomes[i].compiles;
    if (bench->json) {
        pf_json_line_object(bench->json, key);
        pf_json_uint(bench->json, "processes", PF_HERD);
        pf_json_number(bench->json, "cpu_seconds", cpu_seconds);
        if (!trial->raw)
            pf_json_uint(bench->json, "compiles", compiles);
        pf_json_end(bench->json);
        return PFAT_OK;
    }
    printf("%s: %d cold processes took %.1f s of CPU", key, PF_HERD, cpu_seconds);
    if (!trial->raw)
        printf(", for %u compiles", compiles);
    putchar('\n');
    return PFAT_OK;
}

static void describe(pf_bench *bench, size_t ptx_bytes, size_t kernels) {
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    if (bench->json) {
        pf_json_uint(bench->json, "ptx_bytes", ptx_bytes);
        pf_json_uint(bench->json, "kernels", kernels);
        pf_json_int(bench->json, "cores", cores);
    } else {
        printf("%zu kernels in %zu bytes of PTX, %ld cores\n", kernels, ptx_bytes, cores);
    }
}

static pfat_status run_trials(pf_bench *bench, pfat_fatbin *fatbin, pf_slice module, const pfat_bytes *ptx) {
    side ours = {.trial = {.which = bench->which, .module = module}};
    pfat_image_info image = PFAT_SIZED(pfat_image_info);
    PF_TRY(pfat_fatbin_image_info(fatbin, 0, &image));
    PF_TRY(pfat_fatbin_image_kernels(fatbin, 0, &ours.kernels, &ours.kernel_count));
    if (pfat_fatbin_image_count(fatbin) != 1 || image.kind != PFAT_IMAGE_PTX || !ours.kernel_count)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "the file must hold one image: PTX with kernels");
    describe(bench, ptx->size, ours.kernel_count);
    ours.samples = ours.kernel_count < MAX_SAMPLES ? ours.kernel_count : MAX_SAMPLES;
    side peer = ours;
    peer.trial.raw = true;
    peer.trial.module = (pf_slice){ptx->data, ptx->size};

    pfat_status status = pf_load_trial_open(&ours.trial);
    if (status == PFAT_OK)
        status = pf_load_trial_open(&peer.trial);
    if (status == PFAT_OK)
        status = compare(bench, &ours, &peer);
    if (status == PFAT_OK)
        status = run_herd(bench, "herd_polyfat", &ours.trial);
    if (status == PFAT_OK)
        status = run_herd(bench, "herd_peer", &peer.trial);
    pf_load_trial_close(&ours.trial);
    pf_load_trial_close(&peer.trial);
    return status;
}

static pfat_status run_module(pf_bench *bench, pf_slice module) {
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_open(module.data, module.size, NULL, &fatbin));
    pfat_bytes ptx = {0};
    pfat_status status = pfat_fatbin_read_image(fatbin, 0, &ptx);
    if (status == PFAT_OK)
        status = run_trials(bench, fatbin, module, &ptx);
    pfat_bytes_free(&ptx);
    pfat_fatbin_release(fatbin);
    return status;
}

pfat_status pf_bench_load(pf_bench *bench) {
    if (bench->argc == 1)
#ifdef HAVE_PTX_KERNELS
        return run_module(bench, (pf_slice){load_kernels, load_kernels_size});
#else
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "this build had no compiler for its PTX; name a file");
#endif
    pf_buffer file = {0};
    pfat_status status = pf_read_file(bench->argv[1], PFAT_MAX_IMAGE_SIZE, &file);
    if (status == PFAT_OK)
        status = run_module(bench, pf_slice_of_buffer(&file));
    pf_buffer_free(&file);
    return status;
}
