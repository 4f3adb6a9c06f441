/* References for the benchmark's kernels and the portable GEMM. */
#include "kernels/common/args.h"
#include "tests/spirv/references.h"

void check_saxpy(harness *test) {
    enum {
        COUNT = 150
    };
    float x[COUNT + 1];
    float y[COUNT + 1];
    float expected[COUNT + 1];
    for (int i = 0; i <= COUNT; i++) {
        x[i] = (float)i;
        y[i] = (float)(7 - (3 * i));
        expected[i] = i < COUNT ? (2.5F * x[i]) + y[i] : y[i];
    }
    use_kernel(test, "saxpy");
    const pfat_ptr out = device_buffer(test, y, sizeof y);
    RUN(test, pfat_cover(COUNT, BLOCK), 2.5F, device_buffer(test, x, sizeof x), out, (unsigned)COUNT);
    assert_buffer(test, out, expected);
}

void check_transpose(harness *test) {
    enum {
        ROWS = 37,
        COLUMNS = 45
    };
    float in[ROWS * COLUMNS];
    float expected[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        expected[(i % COLUMNS * ROWS) + (i / COLUMNS)] = in[i] = (float)i;
    use_kernel(test, "transpose");
    const pfat_ptr out = device_buffer(test, NULL, sizeof expected);
    const pfat_launch_config config = {.struct_size = sizeof config, .grid = {2, 2}, .block = {32, 8}};
    RUN(test, config, device_buffer(test, in, sizeof in), out, (unsigned)ROWS, (unsigned)COLUMNS);
    assert_buffer(test, out, expected);
}

void check_reduce(harness *test) {
    enum {
        COUNT = 1500
    };
    uint32_t in[COUNT];
    random_words(test, in, COUNT);
    uint32_t expected[1] = {11};
    const pfat_ptr total = device_buffer(test, expected, sizeof expected);
    for (int i = 0; i < COUNT; i++)
        expected[0] += in[i];
    use_kernel(test, "reduce");
    RUN(test, pfat_cover(512, 256), device_buffer(test, in, sizeof in), total, (unsigned)COUNT);
    assert_buffer(test, total, expected);
}

void check_gemm(harness *test) {
    enum {
        M = 67,
        N = 50,
        K = 83,
        TILES = 2,
        THREADS = 256
    };
    static int8_t a[M * K];
    static int8_t b[N * K];
    static int32_t expected[M * N];
    for (int i = 0; i < M * K; i++)
        a[i] = (int8_t)next_random(&test->random);
    for (int i = 0; i < N * K; i++)
        b[i] = (int8_t)next_random(&test->random);
    for (int i = 0; i < M * N; i++) {
        expected[i] = 0;
        for (int k = 0; k < K; k++)
            expected[i] += a[(i / N * K) + k] * b[(i % N * K) + k];
    }
    pf_gemm_args args = {.lda = K, .ldb = K, .ldd = N, .m = M, .n = N, .k = K, .d_type = PF_GEMM_INT32};
    args.a = device_buffer(test, a, sizeof a);
    args.b = device_buffer(test, b, sizeof b);
    args.d = device_buffer(test, NULL, sizeof expected);
    use_kernel(test, "gemm");
    RUN(test, pfat_cover(TILES * THREADS, THREADS), args);
    assert_buffer(test, args.d, expected);
}
