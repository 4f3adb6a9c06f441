/* Every kernel gives every bit right, whatever the shape, the layout and the epilogue. */
#include "common/util.h"
#include "tests/gemm/cases.h"

static void assert_exact_by_every_kernel(const gemm_device *on, pf_gemm_case_spec spec) {
    for (size_t i = 0; (spec.desc.kernel = kernel_name(on, i)); i++)
        assert_exact(on, spec);
}

static pf_gemm_case_spec shape(int64_t m, int64_t n, int64_t k) {
    return (pf_gemm_case_spec){.desc = {.m = m, .n = n, .k = k}};
}

/* More than one tile of any kernel each way, where the device can afford it. */
static pf_gemm_case_spec middling_shape(const gemm_device *on) {
    return on->work == WORK_GPU ? shape(270, 528, 400) : shape(35, 80, 144);
}

static void the_checker_notices_each_kind_of_fault(void **state) {
    const gemm_device *on = *state;
    pfat_stream *stream = pfat_device_stream(on->device);
    pf_gemm_case *test =
        make_case(on, (pf_gemm_case_spec){.desc = {.m = 3, .n = 5, .k = 16, .ldd = 8}, .copies = 2});
    const pfat_gemm_desc first = pf_gemm_case_copy(test, 0);
    const pfat_gemm_desc second = pf_gemm_case_copy(test, 1);
    const struct {
        pfat_ptr spoiled;
        const char *message;
    } faults[] = {{first.d + 4L * (8 + 2), "D[1,2] is"},
                  {second.d + 4L * (16 + 4), "D[2,4] is"},
                  {first.d + 4L * 5, "outside the matrix"},
                  {second.d - 4, "outside the matrix"}};
    pf_gemm_verdict verdict;
    assert_ok(pf_gemm_case_check(test, &verdict));
    assert_contains(verdict.mismatch, "D[0,0] is 0xa5a5a5a5");
    for (size_t i = 0; i < PF_COUNT(faults); i++) {
        assert_ok(pf_gemm_case_poison(test));
        assert_ok(pfat_gemm_i8(on->gemm, stream, &first));
        assert_ok(pfat_gemm_i8(on->gemm, stream, &second));
        assert_ok(pfat_memset(stream, faults[i].spoiled, 0x77, 4));
        assert_ok(pf_gemm_case_check(test, &verdict));
        assert_false(verdict.exact);
        assert_contains(verdict.mismatch, faults[i].message);
    }
    pf_gemm_case_destroy(test);
}

static void structured_and_extreme_matrices(void **state) {
    pf_gemm_case_spec spec = middling_shape(*state);
    for (spec.pattern = PF_GEMM_RANDOM; spec.pattern <= PF_GEMM_EXTREME; spec.pattern++)
        assert_exact_by_every_kernel(*state, spec);
}

static void ragged_shapes(void **state) {
    const gemm_device *on = *state;
    const pf_gemm_case_spec shapes[] = {shape(1, 1, 1),       shape(1, 67, 10),     shape(17, 1, 129),
                                        shape(5, 9, 0),       shape(129, 131, 65),  shape(64, 64, 128),
                                        shape(257, 513, 255), shape(31, 1001, 1500)};
    for (size_t i = 0; i < (on->work == WORK_SMALL ? 5 : PF_COUNT(shapes)); i++)
        assert_exact_by_every_kernel(on, shapes[i]);
}

/* Nearly the largest tile, with enough of K for every kernel's main loop. */
static void a_whole_tile_through_the_main_loop(void **state) {
    assert_exact_by_every_kernel(*state, shape(250, 251, 400));
    assert_exact_by_every_kernel(*state, shape(30, 60, 1040));
}

static void padded_rows_hide_their_padding(void **state) {
    for (int64_t k = 17; k < 64; k += 22)
        assert_exact_by_every_kernel(
            *state, (pf_gemm_case_spec){.desc = {.m = 20, .n = 35, .k = k, .lda = 64, .ldb = 80, .ldd = 48}});
}

static void any_alignment_and_layout_with_or_without_a_workspace(void **state) {
    const gemm_device *on = *state;
    for (size_t i = 0; i < 16; i++) {
        pf_gemm_case_spec spec = on->work == WORK_SMALL ? shape(9, 37, 45) : shape(70, 150, 530);
        spec.desc.b_layout = i & 1 ? PFAT_GEMM_B_KN : PFAT_GEMM_B_NK;
        spec.no_workspace = i & 2;
        spec.misalign = i / 4;
        spec.desc.lda = spec.desc.k + (int64_t)i;
        spec.desc.ldd = spec.desc.n + (int64_t)i;
        spec.epilogue = PF_GEMM_ZERO_POINT;
        assert_exact(on, spec);
    }
}

static void every_output_type(void **state) {
    const gemm_device *on = *state;
    pf_gemm_case_spec spec = middling_shape(on);
    spec.desc.flags = ALL_VECTORS;
    for (spec.desc.d_type = PFAT_GEMM_INT32; spec.desc.d_type <= PFAT_GEMM_INT8; spec.desc.d_type++) {
        spec.epilogue = WHOLE_EPILOGUE;
        assert_exact_by_every_kernel(on, spec);
        spec.epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS;
        if (on->work != WORK_SMALL)
            assert_exact_by_every_kernel(on, spec);
    }
}

/* A store of whole 16-byte units would reach into the padding here. */
static void rows_that_end_inside_a_wide_store(void **state) {
    pf_gemm_case_spec spec = {.desc = {.m = 19, .n = 67, .k = 32, .ldd = 80}};
    for (spec.desc.d_type = PFAT_GEMM_INT32; spec.desc.d_type <= PFAT_GEMM_INT8; spec.desc.d_type++)
        assert_exact_by_every_kernel(*state, spec);
}

/* Hopper's kernels store such rows from registers. The shapes leave ragged tiles, split K, shorten tall tiles
 * and wide ones, and give a block two tiles. */
static void rows_of_whole_wide_stores(void **state) {
    const gemm_device *on = *state;
    const pf_gemm_case_spec shapes[] = {shape(13, 40, 48), shape(77, 200, 144), shape(45, 136, 8000),
                                        shape(4005, 24, 272), shape(13, 9000, 272)};
    const pfat_gemm_type types[] = {PFAT_GEMM_INT32, PFAT_GEMM_FP16, PFAT_GEMM_BF16};
    for (size_t i = 0; i < (on->work == WORK_GPU ? PF_COUNT(shapes) : 1) * PF_COUNT(types); i++) {
        pf_gemm_case_spec spec = shapes[i / PF_COUNT(types)];
        spec.desc.d_type = types[i % PF_COUNT(types)];
        spec.desc.ldd = spec.desc.n + 8;
        spec.desc.flags = ALL_VECTORS;
        spec.epilogue = spec.desc.d_type == PFAT_GEMM_INT32 ? 0 : PF_GEMM_SCALES | PF_GEMM_BIAS;
        spec.no_workspace = true;
        assert_exact_by_every_kernel(on, spec);
    }
}

static void each_part_of_the_epilogue_is_optional(void **state) {
    pf_gemm_case_spec spec = shape(18, 40, 32);
    for (spec.epilogue = 0; spec.epilogue <= WHOLE_EPILOGUE; spec.epilogue++) {
        spec.desc.d_type = (pfat_gemm_type)(spec.epilogue % 4);
        for (spec.desc.flags = 0; spec.desc.flags <= ALL_VECTORS; spec.desc.flags += ALL_VECTORS)
            assert_exact(*state, spec);
    }
}

static void sums_are_exact_up_to_the_largest_k_and_wrap_past_it(void **state) {
    const gemm_device *on = *state;
    if (on->work == WORK_SMALL)
        skip_because("K of 131,071 is too much for POLYFAT_TEST_SMALL");
    for (int64_t k = PFAT_GEMM_MAX_EXACT_K; k <= PFAT_GEMM_MAX_EXACT_K + 1; k++) {
        pf_gemm_case_spec spec = shape(3, 4, k);
        spec.pattern = PF_GEMM_EXTREME;
        assert_exact_by_every_kernel(on, spec);
    }
}

/* Persistent blocks take several tiles each, with many K steps or with fewer than they hold chunks. */
static void several_waves_of_tiles(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU) {
        assert_exact(on, on->work == WORK_CPU ? shape(300, 400, 500) : shape(260, 270, 16));
        return;
    }
    pf_gemm_case_spec spec = shape(2900, 3600, 1040);
    assert_exact_by_every_kernel(on, spec);
    spec.desc.k = 208;
    spec.desc.d_type = PFAT_GEMM_BF16;
    spec.desc.flags = ALL_VECTORS;
    spec.epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS;
    assert_exact_by_every_kernel(on, spec);
}

/* With a long K, spare warps store such rows while the next tile is multiplied. */
static void several_waves_into_rows_that_tma_cannot_take(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU)
        skip_because("only Hopper GPUs store these rows in a way of their own");
    const unsigned epilogue[] = {0, PF_GEMM_SCALES | PF_GEMM_BIAS, WHOLE_EPILOGUE};
    pf_gemm_case_spec spec = shape(2300, 2301, 2064);
    spec.desc.flags = ALL_VECTORS;
    for (spec.desc.d_type = PFAT_GEMM_INT32; spec.desc.d_type <= PFAT_GEMM_INT8; spec.desc.d_type++) {
        for (size_t i = 0; i < PF_COUNT(epilogue); i++) {
            spec.epilogue = epilogue[i];
            assert_exact(on, spec);
        }
    }
    /* These rows can be copied 8 bytes at a time. */
    spec.desc.n = 2300;
    spec.desc.d_type = PFAT_GEMM_BF16;
    spec.epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS;
    assert_exact_by_every_kernel(on, spec);
}

/* On 132 SMs this leaves a last wave so empty that its columns go to a second launch, as routes.c checks. */
static void a_nearly_empty_last_wave(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU)
        skip_because("only Hopper GPUs divide a product so");
    pf_gemm_case_spec spec = shape(1024, 11000, 16001);
    spec.desc.flags = ALL_VECTORS;
    spec.desc.d_type = PFAT_GEMM_FP16;
    spec.epilogue = WHOLE_EPILOGUE;
    assert_exact(on, spec);
}

static int64_t random_size(uint64_t *seed, int bits) {
    const uint64_t limit = (uint64_t)4 << next_random(seed) % (uint64_t)(bits - 1);
    return 1 + (int64_t)(next_random(seed) % limit);
}

static pf_gemm_case_spec random_spec(const gemm_device *on, uint64_t seed) {
    const int bits = (int[]){[WORK_SMALL] = 6, [WORK_CPU] = 8, [WORK_GPU] = 12}[on->work];
    const uint64_t choices = next_random(&seed);
    pf_gemm_case_spec spec = {.seed = seed, .epilogue = choices & 1 ? choices >> 1 & WHOLE_EPILOGUE : 0};
    spec.desc.m = random_size(&seed, bits);
    spec.desc.n = random_size(&seed, bits);
    spec.desc.k = random_size(&seed, bits + 1);
    spec.desc.flags = choices >> 8 & ALL_VECTORS;
    spec.desc.d_type = (pfat_gemm_type)((choices >> 16) % 5);
    spec.desc.b_layout = (choices >> 12) % 4 ? PFAT_GEMM_B_NK : PFAT_GEMM_B_KN;
    spec.desc.ldd = choices >> 14 & 1 ? (spec.desc.n + 15) / 16 * 16 : 0;
    spec.desc.kernel = kernel_name(on, next_random(&seed) % (2 * pfat_gemm_kernel_count(on->gemm)));
    return spec;
}

static void random_products(void **state) {
    const gemm_device *on = *state;
    const uint64_t count = (uint64_t[]){[WORK_SMALL] = 20, [WORK_CPU] = 60, [WORK_GPU] = 600}[on->work];
    for (uint64_t seed = 0; seed < count; seed++)
        assert_exact(on, random_spec(on, seed));
}

static void copy_rows(pfat_stream *stream, pfat_ptr to, int64_t to_stride, pfat_ptr from, int64_t from_stride,
                      int64_t rows, size_t bytes) {
    for (int64_t row = 0; row < rows; row++)
        assert_ok(
            pfat_copy(stream, to + (uint64_t)(row * to_stride), from + (uint64_t)(row * from_stride), bytes));
}

/* A small product whose rows are spread over one huge allocation, which is otherwise never touched. */
static void multiply_far_apart(const gemm_device *on, const char *kernel, pfat_ptr memory, int64_t stride) {
    enum {
        SIDE = 34,
        K = 48
    };
    pfat_stream *stream = pfat_device_stream(on->device);
    pf_gemm_case *test =
        make_case(on, (pf_gemm_case_spec){.desc = {.m = SIDE, .n = SIDE, .k = K, .kernel = kernel}});
    const pfat_gemm_desc *near = pf_gemm_case_desc(test);
    pfat_gemm_desc far = *near;
    far.a = memory;
    far.b = memory + 256;
    far.d = memory + 512;
    far.workspace = memory + 1024;
    far.workspace_size = 1 << 20;
    far.lda = far.ldb = stride;
    far.ldd = stride / 4;
    copy_rows(stream, far.a, stride, near->a, K, SIDE, K);
    copy_rows(stream, far.b, stride, near->b, K, SIDE, K);
    copy_rows(stream, far.d, stride, near->d, 4L * SIDE, SIDE, 4L * SIDE);
    assert_ok(pfat_gemm_i8(on->gemm, stream, &far));
    copy_rows(stream, near->d, 4L * SIDE, far.d, stride, SIDE, 4L * SIDE);
    finish_case(test);
}

static void operands_past_4_gib(void **state) {
    const gemm_device *on = *state;
    const int64_t stride = 1L << 27;
    pfat_ptr memory = 0;
    if (on->work == WORK_SMALL || pfat_alloc(on->device, 34 * stride, &memory) != PFAT_OK)
        skip_because("this needs an allocation of 4.25 GiB");
    for (size_t i = 0; kernel_name(on, i); i++)
        multiply_far_apart(on, kernel_name(on, i), memory, stride);
    multiply_far_apart(on, NULL, memory, stride + 4);
    assert_ok(pfat_free(on->device, memory));
}

static void kernels_from_the_jit_are_exact_and_then_cached(void **state) {
    gemm_device on = *(gemm_device *)*state;
    const pfat_gemm_options options = {.struct_size = sizeof options, .flags = PFAT_GEMM_FORCE_JIT};
    for (int round = 0; round < 2; round++) {
        if (pfat_gemm_create(on.device, &options, &on.gemm) == PFAT_ERROR_NO_IMAGE)
            skip_because("%s", pfat_last_error());
        pf_gemm_case_spec spec = middling_shape(&on);
        spec.desc.k += 1;
        assert_exact_by_every_kernel(&on, spec);

        pf_gemm_case *test = make_case(&on, spec);
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        assert_ok(
            pfat_module_report(pf_gemm_case_plan(test)->module, pf_gemm_case_plan(test)->unit, &report));
        assert_true(report.kind == PFAT_IMAGE_PTX || report.kind == PFAT_IMAGE_SPIRV);
        assert_true(round == 0 || report.cache_hit);
        pf_gemm_case_destroy(test);
        pfat_gemm_release(on.gemm);
    }
}

/* An argument such as "*ragged*" runs only the tests that match it. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        gemm_test(the_checker_notices_each_kind_of_fault),
        gemm_test(structured_and_extreme_matrices),
        gemm_test(ragged_shapes),
        gemm_test(a_whole_tile_through_the_main_loop),
        gemm_test(padded_rows_hide_their_padding),
        gemm_test(any_alignment_and_layout_with_or_without_a_workspace),
        gemm_test(every_output_type),
        gemm_test(rows_that_end_inside_a_wide_store),
        gemm_test(rows_of_whole_wide_stores),
        gemm_test(each_part_of_the_epilogue_is_optional),
        gemm_test(sums_are_exact_up_to_the_largest_k_and_wrap_past_it),
        gemm_test(several_waves_of_tiles),
        gemm_test(several_waves_into_rows_that_tma_cannot_take),
        gemm_test(a_nearly_empty_last_wave),
        gemm_test(random_products),
        gemm_test(operands_past_4_gib),
        gemm_test(kernels_from_the_jit_are_exact_and_then_cached),
    };
    return run_on_every_device("gemm-products", tests);
}
