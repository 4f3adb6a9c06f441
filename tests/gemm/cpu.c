/* The CPU's kernels, from every image that this processor can run and not only the best. */
#include "common/host_target.h"
#include "common/util.h"
#include "kernels/host/family.h"
#include "tests/gemm/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A whole tile and a ragged one each way, and K for Strassen's step, a plain one and a ragged one. */
enum {
    M = 256 + 11,
    N = 256 + 37,
    K = 512 + 256 + 43
};

static int8_t a[M][K], b[N][K], b_by_rows[K][N];
static int32_t sums[M][N];
static float scales[N];

/* Mostly the two ends of the range, where a saturating instruction would go wrong. */
static int8_t random_byte(uint64_t *seed) {
    const uint64_t bits = next_random(seed);
    return (int8_t)(bits % 4 == 0 ? (int8_t)(bits >> 8) : bits % 4 == 1 ? INT8_MAX : INT8_MIN);
}

static void make_operands(void) {
    uint64_t seed = 1;
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++)
            a[m][k] = random_byte(&seed);
        for (int n = 0; n < N; n++)
            b[n][k] = b_by_rows[k][n] = random_byte(&seed);
    }
    for (int n = 0; n < N; n++) {
        scales[n] = (float)(n - 150) * 3e-9F;
        for (int m = 0; m < M; m++)
            for (int k = 0; k < K; k++)
                sums[m][n] += a[m][k] * b[n][k];
    }
}

static void assert_gives(pfat_module *module, const pf_gemm_kernel *kernel, pf_gemm_args args,
                         const void *expected, size_t size) {
    pfat_kernel *function = NULL;
    void *d = malloc(size);
    require(d);
    args.d = (uintptr_t)memset(d, 0xa5, size);
    const int64_t blocks = pf_gemm_cover(args.m, kernel->tile_m) * pf_gemm_cover(N, kernel->tile_n);
    assert_ok(pfat_module_kernel(module, kernel->name, &function));
    assert_ok(PFAT_LAUNCH(function, test_stream(), pfat_cover((uint64_t)blocks, 1), args));
    assert_ok(pfat_sync(test_stream()));
    require(memcmp(d, expected, size) == 0);
    pfat_kernel_release(function);
    free(d);
}

static void check_image(pfat_module *module, const uint16_t *activated) {
    for (const pf_gemm_kernel *kernel = pf_gemm_kernels; kernel < pf_gemm_kernels + pf_gemm_kernels_count;
         kernel++) {
        if (kernel->family != &pf_gemm_cpu_tiles && kernel->family != &pf_gemm_cpu_rows)
            continue;
        pf_gemm_args args = {
            M, N, K, 1, (uintptr_t)a, (uintptr_t)b, .lda = K, .ldb = K, .ldd = N, .a_type = PF_GEMM_INT8};
        assert_gives(module, kernel, args, sums, sizeof sums);
        for (args.m = 1; args.m < 3; args.m++)
            assert_gives(module, kernel, args, sums, (size_t)args.m * sizeof sums[0]);
        args.m = 9;
        args.b_is_kn = kernel->family->reads_kn;
        args.b = args.b_is_kn ? (uintptr_t)b_by_rows : args.b;
        args.ldb = args.b_is_kn ? N : K;
        args.d_type = PF_GEMM_FP16;
        args.activation = PF_GEMM_GELU;
        args.scale_b = (uintptr_t)scales;
        args.scale_b_step = 1;
        assert_gives(module, kernel, args, activated, (size_t)args.m * N * sizeof *activated);
    }
}

static void every_image_is_exact(void **state) {
    const gemm_device *on = *state;
    if (strcmp(test_device_info()->backend, "cpu") != 0 || strncmp(kernel_name(on, 0), "cpu_", 4) != 0)
        skip_because("this device has no host image of the GEMM");
    assert_exact(on, (pf_gemm_case_spec){
                         .desc = {.m = 19, .n = 70, .k = 90, .d_type = PFAT_GEMM_BF16, .flags = ALL_VECTORS},
                         .epilogue = WHOLE_EPILOGUE});
    make_operands();
    static uint16_t activated[9][N];
    const pfat_gemm_desc layer = {sizeof layer,
                                  9,
                                  N,
                                  K,
                                  (uintptr_t)a,
                                  (uintptr_t)b,
                                  (uintptr_t)activated,
                                  .d_type = PFAT_GEMM_FP16,
                                  .flags = PFAT_GEMM_SCALE_B_PER_COLUMN,
                                  .scale_b = (uintptr_t)scales,
                                  .activation = PFAT_GEMM_GELU};
    assert_ok(pfat_gemm_i8(on->gemm, test_stream(), &layer));
    assert_ok(pfat_sync(test_stream()));

    size_t size = 0;
    const void *fatbin = pfat_gemm_fatbin(&size);
    int images = 0;
    for (size_t i = 0; i < pf_host_target_count; i++) {
        const pfat_module_options options = {sizeof options, PFAT_LOAD_BORROW,
                                             .force_image = pf_host_targets[i].name};
        pfat_module *module = NULL;
        if (pfat_module_load(on->device, fatbin, size, &options, &module) == PFAT_ERROR_NO_IMAGE)
            continue;
        printf("checking %s\n", options.force_image);
        check_image(module, activated[0]);
        pfat_module_release(module);
        images++;
    }
    assert_true(images > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {gemm_test(every_image_is_exact)};
    return run_on_every_device("gemm-cpu", tests);
}
