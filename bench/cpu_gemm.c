/* polyfat-bench-cpu-gemm: the INT8 GEMM on the CPU, beside OpenBLAS's float32 product and oneDNN's INT8 one.
 */
#include "bench/bench.h"
#include "common/util.h"

#include <cblas.h>
#include <dnnl.h>
#include <polyfat/gemm.h>
#include <stdlib.h>

enum {
    WARM_UPS = 2,
    ROUNDS = 21,
    SETTLE_NS = 150000000
};

typedef struct product {
    pfat_gemm *gemm;
    pfat_stream *stream;
    int m, n, k;
    int8_t *a, *b;
    float *float_a, *float_b, *float_d;
    int32_t *d, *peer_d;
} product;

static pfat_status by_polyfat(const product *p) {
    const pfat_gemm_desc desc = {sizeof desc,         p->m, p->n, p->k, (uintptr_t)p->a, (uintptr_t)p->b,
                                 .d = (uintptr_t)p->d};
    PF_TRY(pfat_gemm_i8(p->gemm, p->stream, &desc));
    return pfat_sync(p->stream);
}

/* For one row, its matrix-vector product is the faster. */
static pfat_status by_openblas(const product *p) {
    if (p->m == 1)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, p->n, p->k, 1, p->float_b, p->k, p->float_a, 1, 0,
                    p->float_d, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, p->m, p->n, p->k, 1, p->float_a, p->k,
                    p->float_b, p->k, 0, p->float_d, p->n);
    return PFAT_OK;
}

static pfat_status by_onednn(const product *p) {
    const int32_t no_offset = 0;
    if (dnnl_gemm_s8s8s32('N', 'T', 'F', p->m, p->n, p->k, 1, p->a, p->k, 0, p->b, p->k, 0, 0, p->peer_d,
                          p->n, &no_offset) != dnnl_success)
        return pf_fail(PFAT_ERROR_DRIVER, "oneDNN refused the product");
    return PFAT_OK;
}

typedef struct entrant {
    pfat_status (*multiply)(const product *p);
    const product *operands;
} entrant;

/* The peers' idle threads spin for a while, and would slow whoever comes next. So each waits for them to
 * sleep, and then wakes its own with a run that is not timed. */
static pfat_status time_once(void *context, double *out_ms) {
    const entrant *self = context;
    nanosleep(&(struct timespec){.tv_nsec = SETTLE_NS}, NULL);
    PF_TRY(self->multiply(self->operands));
    const uint64_t start = pf_now_ns();
    PF_TRY(self->multiply(self->operands));
    *out_ms = pf_ms_since(start);
    return PFAT_OK;
}

static void count_errors(const product *p, size_t *out_ours, size_t *out_peer) {
    for (size_t i = 0; i < (size_t)p->m * p->n; i++) {
        const int8_t *a = p->a + i / p->n * p->k;
        const int8_t *b = p->b + i % p->n * p->k;
        int32_t sum = 0;
        for (int k = 0; k < p->k; k++)
            sum += a[k] * b[k];
        *out_ours += p->d[i] != sum;
        *out_peer += p->peer_d[i] != sum;
    }
}

static pfat_status race(pf_bench *bench, const product *p) {
    entrant entrants[] = {{by_polyfat, p}, {by_openblas, p}, {by_onednn, p}};
    pf_contender contenders[] = {{"polyfat, int8", time_once, &entrants[0], {0}},
                                 {"OpenBLAS, float32", time_once, &entrants[1], {0}},
                                 {"oneDNN, int8", time_once, &entrants[2], {0}}};
    PF_TRY(pf_bench_alternate(contenders, PF_COUNT(contenders), WARM_UPS, ROUNDS));
    size_t ours = 0;
    size_t peer = 0;
    count_errors(p, &ours, &peer);
    if (ours)
        return pf_fail(PFAT_ERROR_DRIVER, "%zu of polyfat's sums are wrong", ours);
    printf("%dx%dx%d: %zu of oneDNN's %d sums are not exact\n", p->m, p->n, p->k, peer, p->m * p->n);
    pf_bench_report_pair(bench, "openblas", &contenders[0], &contenders[1], 1);
    pf_bench_report_pair(bench, "onednn", &contenders[0], &contenders[2], 1);
    return PFAT_OK;
}

/* The operands take every byte value. */
static pfat_status run_shape(pf_bench *bench, product p) {
    const size_t inputs = (size_t)(p.m + p.n) * p.k;
    const size_t outputs = (size_t)p.m * p.n;
    p.float_a = aligned_alloc(64, (inputs + 3 * outputs) * sizeof(float) + inputs);
    if (!p.float_a)
        return pf_out_of_memory();
    p.float_b = p.float_a + (size_t)p.m * p.k;
    p.float_d = p.float_a + inputs;
    p.d = (int32_t *)(p.float_d + outputs);
    p.peer_d = p.d + outputs;
    p.a = (int8_t *)(p.peer_d + outputs);
    p.b = p.a + (size_t)p.m * p.k;
    uint32_t state = 1;
    for (size_t i = 0; i < inputs; i++) {
        state = state * 1664525U + 1013904223U;
        p.float_a[i] = p.a[i] = (int8_t)(state >> 24);
    }
    const pfat_status status = race(bench, &p);
    free(p.float_a);
    return status;
}

static pfat_status run_all(pf_bench *bench) {
    static const int shapes[][3] = {{1024, 1024, 1024}, {1, 4096, 4096}};
    pfat_device *device = NULL;
    pfat_gemm *gemm = NULL;
    PF_TRY(pfat_device_open(NULL, "cpu:0", NULL, &device));
    pfat_device_get_info(device, &bench->info);
    pf_bench_report_device(bench, &bench->info);
    pfat_status status = pfat_gemm_create(device, NULL, &gemm);
    for (size_t i = 0; i < PF_COUNT(shapes) && status == PFAT_OK; i++)
        status = run_shape(bench, (product){gemm, pfat_device_stream(device), shapes[i][0], shapes[i][1],
                                            .k = shapes[i][2]});
    pfat_gemm_release(gemm);
    pfat_device_release(device);
    return status;
}

int main(void) {
    if (run_all(&(pf_bench){.info = PFAT_SIZED(pfat_device_info)}) == PFAT_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "polyfat-bench-cpu-gemm: %s\n", pfat_last_error());
    return EXIT_FAILURE;
}
