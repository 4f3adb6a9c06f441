/* All that a layer adds to a product gives the reference's bits: floats, activations, residuals, batches,
 * groups, weights of 4 bits, and K split across the chip. */
#include "common/util.h"
#include "kernels/check/reference.h"
#include "kernels/host/handle.h"
#include "kernels/host/validate.h"
#include "tests/gemm/cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By the library's choice, and by every kernel that takes the product. Some Hopper tiles take only plain
 * ones. */
static void assert_exact_by_all(const gemm_device *on, pf_gemm_case_spec spec) {
    assert_exact(on, spec);
    for (size_t i = 0; (spec.desc.kernel = kernel_name(on, i)); i++) {
        pf_gemm_case *test = NULL;
        const pfat_status status = pf_gemm_case_create(on->device, &spec, on->gemm, &test);
        if (status == PFAT_ERROR_UNSUPPORTED && strstr(spec.desc.kernel, "wgmma") &&
            !strstr(spec.desc.kernel, "general"))
            continue;
        assert_ok(status);
        assert_ok(pfat_gemm_i8(on->gemm, pfat_device_stream(on->device), pf_gemm_case_desc(test)));
        finish_case(test);
    }
}

static pf_gemm_case_spec layer(int64_t m, int64_t n, int64_t k) {
    return (pf_gemm_case_spec){
        .desc = {.m = m, .n = n, .k = k, .d_type = PFAT_GEMM_BF16, .flags = ALL_VECTORS},
        .epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS};
}

static pf_gemm_case_spec middling_layer(const gemm_device *on) {
    return on->work == WORK_GPU ? layer(270, 528, 400) : layer(19, 40, 144);
}

static void every_activation_with_a_residual_in_every_type(void **state) {
    const gemm_device *on = *state;
    pf_gemm_case_spec spec = middling_layer(on);
    for (int i = 0; i < 25; i += on->work == WORK_SMALL ? 6 : 1) {
        spec.desc.activation = (pfat_gemm_activation)(i / 5);
        spec.desc.d_type = (pfat_gemm_type)(i % 5);
        spec.epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS | (i % 3 != 1 ? PF_GEMM_RESIDUAL : 0);
        spec.residual_is_d = i % 2;
        spec.desc.ldr = spec.desc.n + i;
        assert_exact_by_all(on, spec);
    }
}

static void relu_and_a_residual_keep_large_sums_exact(void **state) {
    assert_exact_by_all(*state,
                        (pf_gemm_case_spec){.desc = {.m = 5, .n = 7, .k = 1201, .activation = PFAT_GEMM_RELU},
                                            .pattern = PF_GEMM_EXTREME,
                                            .epilogue = PF_GEMM_RESIDUAL});
}

static void a_bias_of_the_outputs_type(void **state) {
    pf_gemm_case_spec spec = middling_layer(*state);
    spec.desc.flags |= PFAT_GEMM_BIAS_AS_D;
    for (spec.desc.d_type = PFAT_GEMM_FP32; spec.desc.d_type <= PFAT_GEMM_BF16; spec.desc.d_type++)
        assert_exact_by_all(*state, spec);
}

static void floats_are_quantized_on_the_way(void **state) {
    const gemm_device *on = *state;
    const pf_gemm_case_spec shapes[] = {layer(1, 70, 1040), layer(5, 33, 130), layer(19, 40, 272),
                                        layer(3, 200, 9216), layer(130, 260, 4500)};
    for (size_t i = 0; i < (on->work == WORK_SMALL ? 3 : 3 * PF_COUNT(shapes)); i++) {
        pf_gemm_case_spec spec = shapes[i % PF_COUNT(shapes)];
        spec.desc.a_type = (pfat_gemm_input)(PFAT_GEMM_A_FP32 + i % 3);
        spec.misalign = i % 4 == 1;
        assert_exact_by_all(on, spec);
    }
    /* The rows' own scales make even this a product of floats. */
    assert_exact_by_all(on,
                        (pf_gemm_case_spec){.desc = {.m = 2, .n = 9, .k = 48, .a_type = PFAT_GEMM_A_BF16}});
}

static void weights_of_4_bits(void **state) {
    const gemm_device *on = *state;
    const pf_gemm_case_spec shapes[] = {layer(1, 70, 1040), layer(17, 33, 130),   layer(4, 16, 128),
                                        layer(3, 1, 1),     layer(40, 300, 2304), layer(9, 130, 4096)};
    for (size_t i = 0; i < (on->work == WORK_SMALL ? 3 : 2 * PF_COUNT(shapes)); i++) {
        pf_gemm_case_spec spec = shapes[i % PF_COUNT(shapes)];
        spec.desc.b_layout = PFAT_GEMM_B_INT4;
        spec.desc.a_type = (i + i / PF_COUNT(shapes)) % 2 ? PFAT_GEMM_A_INT8 : PFAT_GEMM_A_BF16;
        spec.epilogue = WHOLE_EPILOGUE;
        assert_exact_by_all(on, spec);
    }
}

static void batches(void **state) {
    const gemm_device *on = *state;
    for (int i = 0; i < 12; i += on->work == WORK_SMALL ? 5 : 1) {
        pf_gemm_case_spec spec =
            on->work == WORK_GPU ? layer(140, 272, 400 + i % 2) : layer(18, 40, 48 + i % 2);
        spec.desc.batch = on->work == WORK_GPU && i % 4 == 0 ? 70 : 3;
        spec.epilogue =
            (unsigned[]){PF_GEMM_SCALES | PF_GEMM_BIAS, WHOLE_EPILOGUE | PF_GEMM_RESIDUAL}[i % 3 == 1];
        spec.shares_a = i == 2 || i == 7;
        spec.shares_b = i == 3 || i == 4;
        spec.desc.b_layout = i == 5 ? PFAT_GEMM_B_KN : i == 9 || i == 10 ? PFAT_GEMM_B_INT4 : PFAT_GEMM_B_NK;
        spec.desc.a_type = i == 7 || i == 10 ? PFAT_GEMM_A_FP16 : PFAT_GEMM_A_INT8;
        spec.desc.stride_d = i == 11 ? spec.desc.m * spec.desc.n + 1 : 0;
        assert_exact_by_all(on, spec);
    }
}

/* As the heads of attention lie. */
static void a_batch_side_by_side_within_rows(void **state) {
    assert_exact_by_all(*state, (pf_gemm_case_spec){.desc = {.m = 20,
                                                             .n = 24,
                                                             .k = 32,
                                                             .batch = 3,
                                                             .lda = 96,
                                                             .stride_a = 32,
                                                             .ldb = 96,
                                                             .stride_b = 32,
                                                             .ldd = 72,
                                                             .stride_d = 24}});
}

static void groups(void **state) {
    const gemm_device *on = *state;
    const struct {
        int32_t rows[6];
        int64_t m;
    } layouts[] = {{{3, 0, 17, 1, 0, 16}, 37},         /* some are empty */
                   {{5, -7, 30, 9, INT32_MAX, 4}, 60}, /* counts that must be cut */
                   {{0}, 20},
                   {{2, 1, 0, 0, 3, 1}, 300}, /* rows are left over */
                   {{130, 256, 15, 300, 64, 1}, 766}};
    for (size_t i = 0; i < (on->work == WORK_SMALL ? 3 : 3 * PF_COUNT(layouts)); i++) {
        pf_gemm_case_spec spec =
            layer(layouts[i % PF_COUNT(layouts)].m, on->work == WORK_GPU ? 520 : 40, 144);
        spec.desc.batch = 6;
        spec.group_rows = layouts[i % PF_COUNT(layouts)].rows;
        spec.desc.d_type = i % 4 == 3 ? PFAT_GEMM_INT32 : PFAT_GEMM_BF16;
        spec.epilogue = (unsigned[]){PF_GEMM_SCALES, WHOLE_EPILOGUE | PF_GEMM_RESIDUAL,
                                     PF_GEMM_SCALES | PF_GEMM_BIAS, 0}[i % 4];
        spec.desc.a_type = i % 6 == 0 ? PFAT_GEMM_A_BF16 : PFAT_GEMM_A_INT8;
        spec.desc.b_layout = i % 7 == 1 ? PFAT_GEMM_B_INT4 : PFAT_GEMM_B_NK;
        assert_exact_by_all(on, spec);
    }
}

/* A graph must follow counts that change between its replays. */
static void groups_are_counted_when_the_product_runs(void **state) {
    const gemm_device *on = *state;
    pfat_stream *stream = pfat_device_stream(on->device);
    const int32_t first[] = {30, 0, 7};
    const int32_t second[] = {1, 20, 16};
    pf_gemm_case_spec spec = layer(37, 40, 144);
    spec.desc.batch = 3;
    spec.group_rows = second;
    pf_gemm_case *test = make_case(on, spec);
    const pfat_gemm_desc *desc = pf_gemm_case_desc(test);
    pfat_graph *graph = NULL;
    assert_ok(pfat_upload(stream, desc->group_rows, first, sizeof first));
    assert_ok(pfat_sync(stream));
    if (pfat_device_can(on->device, PFAT_CAN_GRAPHS)) {
        assert_ok(pfat_capture_begin(stream));
        assert_ok(pfat_gemm_i8(on->gemm, stream, desc));
        assert_ok(pfat_capture_end(stream, &graph));
    }
    assert_ok(pfat_upload(stream, desc->group_rows, second, sizeof second));
    assert_ok(graph ? pfat_graph_launch(graph, stream) : pfat_gemm_i8(on->gemm, stream, desc));
    finish_case(test);
    pfat_graph_release(graph);
}

typedef struct route_runner {
    const gemm_device *on;
    pf_gemm_case *test;
    int split;
} route_runner;

static void run_route(void *context, const pf_gemm_route *route) {
    route_runner *runner = context;
    const gemm_device *on = runner->on;
    if (on->work == WORK_SMALL && route->choice.k_splits > 2)
        return;
    const pf_gemm_route_name name = pf_gemm_name_route(route);
    pfat_gemm_desc desc = *pf_gemm_case_desc(runner->test);
    pf_gemm_verdict verdict;
    desc.kernel = name.text;
    desc.workspace_size = route->workspace_size;
    assert_ok(pfat_alloc(on->device, desc.workspace_size, &desc.workspace));
    assert_ok(pf_gemm_case_poison(runner->test));
    assert_ok(pfat_gemm_i8(on->gemm, pfat_device_stream(on->device), &desc));
    assert_ok(pf_gemm_case_check(runner->test, &verdict));
    assert_ok(pfat_free(on->device, desc.workspace));
    if (!verdict.exact)
        fail_test("%s: %s", name.text, verdict.mismatch);
    runner->split += route->choice.k_parts > 1;
}

/* Gives how many of the routes split K across the chip. */
static int assert_exact_by_every_route(const gemm_device *on, pf_gemm_case_spec spec) {
    route_runner runner = {on, make_case(on, spec), 0};
    assert_ok(pfat_gemm_prepare(
        on->gemm, &(pfat_gemm_desc){sizeof(pfat_gemm_desc), .m = 512, .n = 512, .k = 512}, NULL));
    const pf_gemm_machine machine = pf_gemm_machine_of(on->gemm);
    pf_gemm_args args;
    assert_ok(pf_gemm_make_args(pf_gemm_case_desc(runner.test), &args));
    for (size_t i = 0; i < pf_gemm_kernels_count; i++)
        if (machine.kernels >> i & 1)
            pf_gemm_visit_routes(&(pf_gemm_job){&machine, &pf_gemm_kernels[i], &args}, PF_GEMM_ANY_SCRATCH,
                                 run_route, &runner);
    pf_gemm_case_destroy(runner.test);
    return runner.split;
}

static void every_route_of_a_deep_product(void **state) {
    const gemm_device *on = *state;
    pf_gemm_case_spec spec = on->work == WORK_GPU ? layer(150, 301, 20000) : layer(7, 21, 1100);
    spec.desc.activation = PFAT_GEMM_GELU;
    spec.epilogue = WHOLE_EPILOGUE | PF_GEMM_RESIDUAL;
    spec.residual_is_d = true;
    require(assert_exact_by_every_route(on, spec) > 0);
    if (on->work == WORK_SMALL)
        return;
    spec = layer(3, 50, 8208);
    spec.desc.a_type = PFAT_GEMM_A_BF16;
    require(assert_exact_by_every_route(on, spec) > 0);
    spec.desc.b_layout = PFAT_GEMM_B_INT4;
    require(assert_exact_by_every_route(on, spec) > 0);
    /* Blocks that quantise A take several tiles each. */
    spec = layer(11, on->work == WORK_GPU ? 40001 : 70, 400);
    spec.desc.a_type = PFAT_GEMM_A_FP32;
    assert_exact_by_every_route(on, spec);
    spec.desc.b_layout = PFAT_GEMM_B_INT4;
    assert_exact_by_every_route(on, spec);
    require(assert_exact_by_every_route(
                on, (pf_gemm_case_spec){.desc = {.m = 9, .n = 30, .k = 3000, .b_layout = PFAT_GEMM_B_KN}}) >
            0);
}

/* The outputs that have quick ways out. The first shape has a short last band of tiles, and the second an odd
 * number of tiles, so that a cluster's last block lies outside D. */
static void every_route_of_common_products(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU)
        skip_because("only Hopper GPUs have clusters and bands of tiles");
    const pf_gemm_case_spec layers[] = {layer(1400, 1000, 400), layer(13, 304, 2448)};
    for (size_t i = 0; i < PF_COUNT(layers); i++) {
        pf_gemm_case_spec spec = layers[i];
        assert_exact_by_every_route(on, spec);
        spec.epilogue = 0;
        spec.desc.d_type = PFAT_GEMM_INT32;
        spec.desc.b_layout = PFAT_GEMM_B_INT4;
        assert_exact_by_every_route(on, spec);
    }
}

/* Blocks take several tiles each, and the last tiles end within a chunk. One K is shorter than the ring. */
static void every_route_of_an_aligned_residual(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU)
        skip_because("only Hopper GPUs copy a residual ahead of its use");
    pf_gemm_case_spec spec = layer(2310, 4136, 1552);
    spec.epilogue |= PF_GEMM_RESIDUAL;
    spec.desc.ldr = spec.desc.n + 8;
    assert_exact_by_every_route(on, spec);
    spec.desc.k = 144;
    spec.desc.d_type = PFAT_GEMM_FP16;
    spec.residual_is_d = true;
    assert_exact_by_every_route(on, spec);
}

static void every_route_of_many_groups(void **state) {
    const gemm_device *on = *state;
    if (on->work != WORK_GPU)
        skip_because("only a GPU's blocks go on from one group to the next");
    int32_t rows[50];
    uint64_t seed = 1;
    pf_gemm_case_spec spec = layer(0, 1040, 1168);
    for (size_t i = 0; i < PF_COUNT(rows); i++)
        spec.desc.m += rows[i] = (int32_t)(next_random(&seed) % (i % 3 ? 400 : 9));
    spec.desc.batch = PF_COUNT(rows);
    spec.group_rows = rows;
    assert_exact_by_every_route(on, spec);
    spec.desc.activation = PFAT_GEMM_SILU;
    spec.epilogue |= PF_GEMM_RESIDUAL;
    assert_exact_by_every_route(on, spec);
}

static pfat_ptr on_device(const gemm_device *on, const void *bytes, size_t size) {
    pfat_ptr address = 0;
    assert_ok(pfat_alloc(on->device, size, &address));
    assert_ok(pfat_upload(pfat_device_stream(on->device), address, bytes, size));
    return address;
}

static void fetch_and_free(const gemm_device *on, void *to, pfat_ptr from, size_t size) {
    assert_ok(pfat_download(pfat_device_stream(on->device), to, from, size));
    assert_ok(pfat_sync(pfat_device_stream(on->device)));
    assert_ok(pfat_free(on->device, from));
}

static void the_quantizer_by_itself(void **state) {
    const gemm_device *on = *state;
    float rows[5][6] = {{127, -0.5F, 1.5F, 2.5F, -126.5F, 999},
                        {0},
                        {1, NAN, 2, 3, 4},
                        {1, -INFINITY},
                        {0x1p-110F, -0x1p-100F}};
    int8_t bytes[5][7];
    float scales[5] = {0};
    memset(bytes, 77, sizeof bytes);
    const pfat_gemm_quantize_desc desc = {.struct_size = sizeof desc,
                                          .rows = 5,
                                          .columns = 5,
                                          .ld_from = 6,
                                          .ld_to = 7,
                                          .type = PFAT_GEMM_A_FP32,
                                          .from = on_device(on, rows, sizeof rows),
                                          .to = on_device(on, bytes, sizeof bytes),
                                          .scales = on_device(on, scales, sizeof scales)};
    assert_ok(pfat_gemm_quantize(on->gemm, pfat_device_stream(on->device), &desc));
    fetch_and_free(on, bytes, desc.to, sizeof bytes);
    fetch_and_free(on, scales, desc.scales, sizeof scales);
    fetch_and_free(on, rows, desc.from, sizeof rows);
    const int8_t expected[5][7] = {
        {127, 0, 2, 2, -126, 77, 77}, {[5] = 77, 77}, {[5] = 77, 77}, {[5] = 77, 77}, {0, -8, [5] = 77, 77}};
    assert_memory_equal(bytes, expected, sizeof bytes);
    assert_true(scales[0] == 1 && scales[1] == 0x1p-96F / 127 && isnan(scales[2]) && isnan(scales[3]) &&
                scales[4] == scales[1]);
}

/* The bytes are those that docs/gemm.md describes, since people store them. */
static void packing_keeps_a_grid_and_rounds_the_rest(void **state) {
    const gemm_device *on = *state;
    enum {
        K = 130
    };
    int8_t weights[2][K];
    int8_t unpacked[2][K] = {0};
    uint8_t packed[2 * 1056] = {0};
    for (int k = 0; k < K; k++) {
        weights[0][k] = (int8_t)(-100 + 9 * (k % 14));
        weights[1][k] = (int8_t)(k == 1 ? 127 : k * k % 253 - 126);
    }
    assert_int_equal(pfat_gemm_int4_size(2, K), sizeof packed);
    pfat_gemm_int4_desc desc = {.struct_size = sizeof desc,
                                .n = 2,
                                .k = K,
                                .bytes = on_device(on, weights, sizeof weights),
                                .packed = on_device(on, packed, sizeof packed)};
    assert_ok(pfat_gemm_pack_int4(on->gemm, pfat_device_stream(on->device), &desc));
    fetch_and_free(on, weights, desc.bytes, sizeof weights);
    desc.bytes = on_device(on, unpacked, sizeof unpacked);
    assert_ok(pfat_gemm_unpack_int4(on->gemm, pfat_device_stream(on->device), &desc));
    fetch_and_free(on, unpacked, desc.bytes, sizeof unpacked);
    fetch_and_free(on, packed, desc.packed, sizeof packed);

    assert_memory_equal(unpacked[0], weights[0], K);
    assert_true(packed[1024] == 9 && packed[1025] == 28 && packed[1] == (1 | 17 % 14 << 4) &&
                packed[16] == (32 % 14 | 48 % 14 << 4));
    /* The top level, 2 + 15 * 17, would be past a byte, so 127 takes the one below. */
    for (int k = 0; k < K; k++)
        assert_true(abs(unpacked[1][k] - weights[1][k]) <= (weights[1][k] > 120 ? 16 : 8));
}

/* An argument such as "*groups*" runs only the tests that match it. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        gemm_test(every_activation_with_a_residual_in_every_type),
        gemm_test(relu_and_a_residual_keep_large_sums_exact),
        gemm_test(a_bias_of_the_outputs_type),
        gemm_test(floats_are_quantized_on_the_way),
        gemm_test(weights_of_4_bits),
        gemm_test(batches),
        gemm_test(a_batch_side_by_side_within_rows),
        gemm_test(groups),
        gemm_test(groups_are_counted_when_the_product_runs),
        gemm_test(every_route_of_a_deep_product),
        gemm_test(every_route_of_common_products),
        gemm_test(every_route_of_an_aligned_residual),
        gemm_test(every_route_of_many_groups),
        gemm_test(the_quantizer_by_itself),
        gemm_test(packing_keeps_a_grid_and_rounds_the_rest),
    };
    return run_on_every_device("gemm-layers", tests);
}
