/* The host's reference, which every other GEMM test trusts, against values worked out by other means. */
#include "kernels/check/reference.h"
#include "common/util.h"
#include "kernels/common/activation.h"
#include "tests/support/support.h"

#include <stdlib.h>

static void conversions_round_to_even_and_saturate(void **state) {
    (void)state;
    const struct {
        pfat_gemm_type type;
        float value;
        uint32_t bits;
    } cases[] = {
        {PFAT_GEMM_FP32, -2, 0xc0000000},     {PFAT_GEMM_FP16, 1, 0x3c00},
        {PFAT_GEMM_FP16, 2049, 0x6800},       {PFAT_GEMM_FP16, 2051, 0x6802},
        {PFAT_GEMM_FP16, 2047.5F, 0x6800},    {PFAT_GEMM_FP16, 65519, 0x7bff},
        {PFAT_GEMM_FP16, -65520, 0xfc00},     {PFAT_GEMM_FP16, 0x1p-24F, 0x0001},
        {PFAT_GEMM_FP16, 0x1p-25F, 0x0000},   {PFAT_GEMM_BF16, 257, 0x4380},
        {PFAT_GEMM_BF16, 259, 0x4382},        {PFAT_GEMM_INT8, 2.5F, 2},
        {PFAT_GEMM_INT8, -3.5F, 0xfc},        {PFAT_GEMM_INT8, 127.5F, 0x7f},
        {PFAT_GEMM_INT8, -1000, 0x80},        {PFAT_GEMM_INT32, 3e9F, 0x7fffffff},
        {PFAT_GEMM_INT32, -3e9F, 0x80000000},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_int_equal(pf_gemm_reference_convert(cases[i].value, cases[i].type), cases[i].bits);
}

static void the_formula_is_the_documented_one(void **state) {
    (void)state;
    pf_gemm_operands operands = {
        .desc = {.m = 1, .n = 2, .k = 2, .lda = 2, .ldb = 2, .d_type = PFAT_GEMM_FP32},
        .epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS | PF_GEMM_ZERO_POINT,
        .a = (int8_t[]){3, -4},
        .b = (int8_t[]){5, 6, -7, 8},
        .scale_a = (float[]){0.5F},
        .scale_b = (float[]){2, 4},
        .bias = (float[]){100, 200},
        .zero_a = (int32_t[]){2},
        .colsum = (int32_t[]){11, 1}};
    int32_t sums[2];
    float row[2];
    pf_gemm_reference_sums(&operands, sums);
    assert_memory_equal(sums, ((int32_t[]){-9, -53}), sizeof sums);
    pf_gemm_reference_row(&operands, 0, sums, row);
    assert_true(row[0] == 69 && row[1] == 90);

    operands.desc.b_layout = PFAT_GEMM_B_KN;
    pf_gemm_reference_sums(&operands, sums);
    assert_memory_equal(sums, ((int32_t[]){43, -14}), sizeof sums);
}

static double by_libm(double x, int32_t activation) {
    if (activation == PF_GEMM_RELU)
        return fmax(x, 0);
    if (activation == PF_GEMM_GELU)
        return x * erfc(-x / sqrt(2)) / 2;
    return x / (1 + exp(activation == PF_GEMM_SILU ? -x : -2 * sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

/* The bound is the one that docs/gemm.md gives. */
static void the_activations_are_near_their_definitions(void **state) {
    (void)state;
    for (int32_t activation = PF_GEMM_RELU; activation <= PF_GEMM_SILU; activation++) {
        for (uint32_t bits = 0x00800000 << 2; bits < 0x7f800000; bits += 4099) {
            for (int sign = -1; sign <= 1; sign += 2) {
                const float x = (float)sign * PF_GEMM_FLOAT(bits);
                if (!(fabs(pf_gemm_activate(x, activation) - by_libm(x, activation)) <= 2e-7 * fabsf(x)))
                    fail_test("activation %d of %.9g is %.9g, not %.9g", activation, x,
                              pf_gemm_activate(x, activation), by_libm(x, activation));
            }
        }
        assert_true(isnan(pf_gemm_activate(NAN, activation)) &&
                    pf_gemm_activate(INFINITY, activation) == INFINITY);
    }
}

static int64_t wrong_row(const pf_gemm_operands *operands, const int32_t *sums) {
    int64_t row = 0;
    assert_ok(pf_gemm_freivalds(operands, sums, &row));
    return row;
}

static void freivalds_finds_any_flipped_bit(void **state) {
    (void)state;
    enum {
        M = 7,
        N = 9
    };
    for (int layout = PFAT_GEMM_B_NK; layout <= PFAT_GEMM_B_KN; layout++) {
        const pf_gemm_case_spec spec = {
            .desc = {.m = M, .n = N, .k = 30, .lda = 31, .ldb = 33, .b_layout = (pfat_gemm_layout)layout}};
        pf_gemm_operands operands;
        uint32_t sums[M * N];
        assert_ok(pf_gemm_operands_make(&operands, &spec));
        pf_gemm_reference_sums(&operands, (int32_t *)sums);
        assert_int_equal(wrong_row(&operands, (int32_t *)sums), -1);
        for (size_t bit = 0; bit < 32 * PF_COUNT(sums); bit++) {
            sums[bit / 32] ^= 1U << bit % 32;
            assert_int_equal(wrong_row(&operands, (int32_t *)sums), bit / 32 / N);
            sums[bit / 32] ^= 1U << bit % 32;
        }
        pf_gemm_operands_free(&operands);
    }
}

static int32_t largest_sum(int64_t k) {
    const pf_gemm_case_spec spec = {.desc = {.m = 1, .n = 1, .k = k}, .pattern = PF_GEMM_EXTREME};
    pf_gemm_operands operands;
    int32_t sum = 0;
    assert_ok(pf_gemm_operands_make(&operands, &spec));
    pf_gemm_reference_sums(&operands, &sum);
    assert_int_equal(wrong_row(&operands, &sum), -1);
    pf_gemm_operands_free(&operands);
    return sum;
}

static void the_largest_exact_k_is_the_last_that_fits(void **state) {
    (void)state;
    assert_int_equal(largest_sum(PFAT_GEMM_MAX_EXACT_K), 128L * 128 * PFAT_GEMM_MAX_EXACT_K);
    assert_int_equal(largest_sum(PFAT_GEMM_MAX_EXACT_K + 1), INT32_MIN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_round_to_even_and_saturate),
        cmocka_unit_test(the_formula_is_the_documented_one),
        cmocka_unit_test(the_activations_are_near_their_definitions),
        cmocka_unit_test(freivalds_finds_any_flipped_bit),
        cmocka_unit_test(the_largest_exact_k_is_the_last_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
