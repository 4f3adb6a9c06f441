/* What the calls ask of the driver, and what they refuse, on fake drivers that run no kernel. */
#include "common/util.h"
#include "kernels/host/family.h"
#include "tests/fakes/fake.h"
#include "tests/support/support.h"

#include <polyfat/gemm.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1 << 20
};

typedef struct fixture {
    fake_driver *fake;
    pfat_device *device;
    pfat_stream *stream;
    pfat_gemm *gemm;
    pfat_ptr memory;
} fixture;

static fixture open_fake(fake_kind kind, const char *id) {
    fixture it = {.fake = fake_load(kind)};
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .backends = it.fake->backend,
                                          .cuda_library = it.fake->path,
                                          .hip_library = it.fake->path,
                                          .cache = PFAT_SWITCH_OFF};
    pfat_runtime *runtime = NULL;
    assert_ok(pfat_runtime_create(&options, &runtime));
    assert_ok(pfat_device_open(runtime, id, NULL, &it.device));
    pfat_runtime_release(runtime);
    it.stream = pfat_device_stream(it.device);
    if (pfat_gemm_create(it.device, NULL, &it.gemm) == PFAT_ERROR_NO_IMAGE) {
        pfat_device_release(it.device);
        skip_because("this build has no GEMM kernel for %s", id);
    }
    require(it.gemm);
    assert_ok(pfat_alloc(it.device, 4L * BUFFER_BYTES, &it.memory));
    return it;
}

static void close_fake(fixture *it) {
    assert_ok(pfat_sync(it->stream));
    assert_ok(pfat_free(it->device, it->memory));
    pfat_gemm_release(it->gemm);
    pfat_device_release(it->device);
    fake_assert_clean(it->fake);
}

static pfat_gemm_desc product(const fixture *it, int64_t m, int64_t n, int64_t k) {
    return (pfat_gemm_desc){.struct_size = sizeof(pfat_gemm_desc),
                            .m = m,
                            .n = n,
                            .k = k,
                            .a = it->memory,
                            .b = it->memory + BUFFER_BYTES,
                            .d = it->memory + 2L * BUFFER_BYTES,
                            .workspace = it->memory + 3L * BUFFER_BYTES,
                            .workspace_size = BUFFER_BYTES};
}

/* A good product, with one change, is refused before anything is launched. */
#define assert_refused(change, status, part)                                                                 \
    do {                                                                                                     \
        pfat_gemm_desc desc = product(&it, 64, 48, 40);                                                      \
        change;                                                                                              \
        assert_error(pfat_gemm_i8(it.gemm, it.stream, &desc), status, part);                                 \
    } while (0)

static void bad_sizes_and_strides_are_named(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    assert_refused(desc.m = -1, PFAT_ERROR_INVALID_ARGUMENT, "m is -1");
    assert_refused(desc.k = INT64_MIN, PFAT_ERROR_INVALID_ARGUMENT, "k is -");
    assert_refused(desc.n = INT32_MAX, PFAT_ERROR_LIMIT, "n is 2147483647");
    assert_refused(desc.lda = 39, PFAT_ERROR_INVALID_ARGUMENT, "lda is 39, but a row has 40");
    assert_refused(desc.ldb = -40, PFAT_ERROR_INVALID_ARGUMENT, "ldb is -40");
    assert_refused((desc.b_layout = PFAT_GEMM_B_KN, desc.ldb = 40), PFAT_ERROR_INVALID_ARGUMENT,
                   "a row has 48");
    assert_refused(desc.ldd = 47, PFAT_ERROR_INVALID_ARGUMENT, "ldd is 47");
    assert_refused(desc.lda = INT64_MAX, PFAT_ERROR_LIMIT, "check the stride");
    assert_refused((desc.m = 1 << 30, desc.n = 1 << 30), PFAT_ERROR_LIMIT, "ldd");
    assert_int_equal(it.fake->launches, 0);
    close_fake(&it);
}

static void bad_addresses_and_choices_are_named(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    assert_refused(desc.a = 0, PFAT_ERROR_INVALID_ARGUMENT, "a is 0");
    assert_refused(desc.b = 0, PFAT_ERROR_INVALID_ARGUMENT, "b is 0");
    assert_refused(desc.d = 0, PFAT_ERROR_INVALID_ARGUMENT, "d is 0");
    assert_refused(desc.d = desc.a, PFAT_ERROR_INVALID_ARGUMENT, "in place");
    assert_refused(desc.d += 2, PFAT_ERROR_INVALID_ARGUMENT, "align it to 4");
    assert_refused(desc.bias = desc.a + 1, PFAT_ERROR_INVALID_ARGUMENT, "bias is at");
    assert_refused(desc.zero_a = desc.a, PFAT_ERROR_INVALID_ARGUMENT, "pfat_gemm_column_sums");
    assert_refused(memset(&desc.d_type, 1, sizeof desc.d_type), PFAT_ERROR_INVALID_ARGUMENT, "d_type");
    assert_refused(memset(&desc.b_layout, 1, sizeof desc.b_layout), PFAT_ERROR_INVALID_ARGUMENT, "b_layout");
    assert_refused(desc.flags = 1 << 20, PFAT_ERROR_UNSUPPORTED, "0x100000");
    assert_refused(desc.workspace_size = 100, PFAT_ERROR_INVALID_ARGUMENT, "workspace_size is 100");
    assert_refused(desc.kernel = "fastest", PFAT_ERROR_NOT_FOUND, "no kernel 'fastest'");
    assert_refused(desc.kernel = "mfma_128x128", PFAT_ERROR_NO_IMAGE, "no image for this device");
    assert_refused((desc.kernel = "mma_async_32x64", desc.b_layout = PFAT_GEMM_B_KN, desc.workspace = 0),
                   PFAT_ERROR_INVALID_ARGUMENT, "pass the workspace");
    assert_refused(desc.struct_size = 0, PFAT_ERROR_INVALID_ARGUMENT, "struct_size");
    assert_error(pfat_gemm_i8(it.gemm, it.stream, NULL), PFAT_ERROR_INVALID_ARGUMENT, "desc is NULL");
    const pfat_gemm_desc no_colsum = product(&it, 1, 1, 1);
    assert_error(pfat_gemm_column_sums(it.gemm, it.stream, &no_colsum), PFAT_ERROR_INVALID_ARGUMENT,
                 "colsum is 0");
    assert_int_equal(it.fake->launches, 0);
    close_fake(&it);
}

static void bad_layers_and_batches_are_named(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    const pfat_status invalid = PFAT_ERROR_INVALID_ARGUMENT;
    const pfat_ptr spare = it.memory + BUFFER_BYTES / 2;
    assert_refused(memset(&desc.a_type, 1, sizeof desc.a_type), invalid, "a_type");
    assert_refused(memset(&desc.activation, 1, sizeof desc.activation), invalid, "activation");
    assert_refused((desc.a_type = PFAT_GEMM_A_BF16, desc.a += 1), invalid, "a is at");
    assert_refused((desc.a_type = PFAT_GEMM_A_BF16, desc.scale_a = spare), invalid, "leave scale_a");
    assert_refused((desc.a_type = PFAT_GEMM_A_BF16, desc.workspace = 0), invalid, "pass the workspace");
    assert_refused(desc.flags = PFAT_GEMM_BIAS_AS_D, invalid, "needs a D of floats");
    assert_refused((desc.residual = spare, desc.ldr = 47), invalid, "ldr is 47");
    assert_refused((desc.b_layout = PFAT_GEMM_B_INT4, desc.ldb = 40), invalid, "leave ldb 0");
    assert_refused((desc.b_layout = PFAT_GEMM_B_INT4, desc.b += 8), invalid, "align it to 16");
    assert_refused(desc.batch = -1, invalid, "batch is -1");
    assert_refused(desc.batch = 2, invalid, "the results of the batch overlap");
    assert_refused((desc.batch = 2, desc.stride_d = 64 * 48 - 1), invalid,
                   "the results of the batch overlap");
    assert_refused(desc.stride_a = -1, invalid, "stride_a is -1");
    assert_refused((desc.batch = 2, desc.stride_b = INT64_MAX), PFAT_ERROR_LIMIT, "stride_b");
    assert_refused(desc.batch = 1 << 30, PFAT_ERROR_LIMIT, "split the batch");
    assert_refused(desc.group_rows = spare, invalid, "needs batch");
    assert_refused((desc.group_rows = spare, desc.batch = 2), invalid, "give stride_b");
    assert_refused((desc.group_rows = spare, desc.batch = 2, desc.stride_a = 8), invalid, "leave stride_a");
    assert_int_equal(it.fake->launches, 0);
    close_fake(&it);
}

static void overlaps_are_named(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    const pfat_status invalid = PFAT_ERROR_INVALID_ARGUMENT;
    assert_refused(desc.d = desc.a + 64 * 40 - 4, invalid, "d overlaps a");
    assert_refused(desc.b = desc.d + 4 * 64 * 48 - 1, invalid, "d overlaps b");
    assert_refused(desc.bias = desc.d + 400, invalid, "d overlaps bias");
    assert_refused(desc.residual = desc.d + 4, invalid, "d overlaps residual");
    assert_refused((desc.residual = desc.d, desc.ldr = 49), invalid, "d overlaps residual");
    assert_refused(desc.workspace = desc.a + 16, invalid, "workspace overlaps a");
    assert_refused((desc.batch = 2, desc.stride_d = BUFFER_BYTES / 4), invalid, "d overlaps workspace");
    assert_int_equal(it.fake->launches, 0);

    /* A and D are columns of one tensor, and D is its own residual. */
    pfat_gemm_desc desc = product(&it, 64, 48, 64);
    desc.lda = 256;
    desc.ldd = desc.ldr = 64;
    desc.d = desc.residual = desc.a + 64;
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    close_fake(&it);
}

static void bad_conversions_are_named(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    const pfat_status invalid = PFAT_ERROR_INVALID_ARGUMENT;
    const pfat_gemm_quantize_desc good = {
        sizeof good, 4, 64, it.memory, it.memory + 4096, it.memory + 8192, .type = PFAT_GEMM_A_BF16};
    pfat_gemm_quantize_desc bad[] = {good, good, good, good, good};
    bad[0].type = PFAT_GEMM_A_INT8;
    bad[1].ld_to = 63;
    bad[2].to = good.from + 511;
    bad[3].scales = 0;
    bad[4].from += 1;
    const char *messages[] = {"type is 0", "ld_to is 63", "to overlaps from", "scales is 0", "from is at"};
    for (size_t i = 0; i < PF_COUNT(bad); i++)
        assert_error(pfat_gemm_quantize(it.gemm, it.stream, &bad[i]), invalid, messages[i]);

    pfat_gemm_int4_desc packing = {sizeof packing, 16, 128, it.memory + 1055, .packed = it.memory};
    assert_error(pfat_gemm_pack_int4(it.gemm, it.stream, &packing), invalid, "packed overlaps bytes");
    packing.packed += 4104;
    assert_error(pfat_gemm_unpack_int4(it.gemm, it.stream, &packing), invalid, "align it to 16");
    assert_int_equal(pfat_gemm_int4_size(-1, 128) + pfat_gemm_int4_size(INT64_MAX, 2), 0);
    assert_int_equal(it.fake->launches, 0);
    close_fake(&it);
}

static void a_workspace_too_small_for_the_parts_of_k_is_left_unused(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    pfat_gemm_desc desc = product(&it, 16, 16, 65536);
    desc.kernel = "dp4a_64x64";
    assert_ok(pfat_gemm_prepare(it.gemm, &desc, &plan));
    require(plan.workspace_size > 0 && plan.k_splits > 1);
    desc.workspace_size = plan.workspace_size - 1;
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    assert_int_equal(it.fake->launches, 1);
    close_fake(&it);
}

static void groups_take_one_launch(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_desc desc = product(&it, 500, 64, 128);
    desc.batch = 64;
    desc.stride_b = 64 * 128;
    desc.group_rows = desc.workspace;
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    assert_int_equal(it.fake->launches, 1);
    close_fake(&it);
}

static void a_kernel_that_the_driver_refuses_is_replaced(void **state) {
    (void)state;
    const int no_binary_for_gpu = 209;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_plan usual = PFAT_SIZED(pfat_gemm_plan);
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    pfat_gemm_desc desc = product(&it, 512, 512, 512);
    assert_ok(pfat_gemm_prepare(it.gemm, &desc, &usual));
    pfat_gemm_release(it.gemm);
    assert_ok(pfat_gemm_create(it.device, NULL, &it.gemm));

    /* While nothing loads, the call fails, and gives up no kernel. */
    fake_fail(it.fake, "cuModuleGetFunction", no_binary_for_gpu, -1);
    assert_int_not_equal(pfat_gemm_i8(it.gemm, it.stream, &desc), PFAT_OK);
    assert_contains(pfat_last_error(), usual.kernel);

    fake_fail(it.fake, "cuModuleGetFunction", no_binary_for_gpu, 1);
    assert_ok(pfat_gemm_prepare(it.gemm, &desc, &plan));
    assert_string_not_equal(plan.kernel, usual.kernel);
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    assert_string_equal(it.fake->last_launch.kernel, plan.kernel);
    desc.kernel = usual.kernel;
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    close_fake(&it);
}

static void another_devices_stream_is_refused(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_device *other = NULL;
    assert_ok(pfat_device_open(pfat_device_runtime(it.device), "cuda:1", NULL, &other));
    const pfat_gemm_desc desc = product(&it, 64, 64, 64);
    assert_error(pfat_gemm_i8(it.gemm, pfat_device_stream(other), &desc), PFAT_ERROR_INVALID_ARGUMENT,
                 "another device");
    pfat_device_release(other);
    close_fake(&it);
}

static void an_empty_product_does_nothing(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    const pfat_gemm_desc no_rows = {.struct_size = sizeof no_rows, .n = 5, .k = 5};
    const pfat_gemm_desc no_columns = {.struct_size = sizeof no_columns, .m = 5, .k = 5};
    assert_ok(pfat_gemm_prepare(it.gemm, &no_rows, &plan));
    assert_string_equal(plan.kernel, "none");
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &no_rows));
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &no_columns));
    assert_ok(pfat_gemm_column_sums(it.gemm, it.stream, &no_columns));
    assert_int_equal(it.fake->launches + it.fake->live[FAKE_MODULE], 0);
    close_fake(&it);
}

static void an_older_callers_shorter_descriptor_works(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_desc desc = product(&it, 64, 64, 64);
    desc.struct_size = offsetof(pfat_gemm_desc, b_layout);
    desc.kernel = "past the end";
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
    assert_int_equal(it.fake->launches, 1);
    close_fake(&it);
}

static long calls_besides_launching(const fake_driver *fake) {
    long count = 0;
    for (const fake_call_count *call = fake->calls; call < fake->calls + FAKE_MAX_CALL_NAMES; call++)
        if (call->name && !strstr(call->name, "Launch") && !strstr(call->name, "CaptureMode") &&
            !strstr(call->name, "TensorMap") && !strstr(call->name, "cuCtx"))
            count += call->count;
    return count + fake_calls(fake, "cuCtxSynchronize");
}

static void prepare_loads_only_what_is_used_and_the_call_only_launches(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    const pfat_gemm_desc aligned = product(&it, 300, 200, 128);
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    assert_ok(pfat_gemm_prepare(it.gemm, &aligned, &plan));
    assert_int_equal(it.fake->live[FAKE_MODULE], 1);
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    assert_ok(pfat_module_report(plan.module, plan.unit, &report));
    assert_string_equal(report.unit, plan.kernel);
    assert_int_equal(report.state, PFAT_UNIT_LOADED);

    const pfat_gemm_desc ragged = product(&it, 300, 200, 127);
    assert_ok(pfat_gemm_prepare(it.gemm, &ragged, NULL));
    assert_int_equal(it.fake->live[FAKE_MODULE], 2);

    const long before = calls_besides_launching(it.fake);
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &ragged));
    assert_ok(pfat_gemm_i8(it.gemm, it.stream, &aligned));
    assert_int_equal(calls_besides_launching(it.fake), before);
    assert_string_equal(it.fake->last_launch.kernel, plan.kernel);
    close_fake(&it);
}

/* Code from PTX for an older GPU would not wait for its predecessor. */
static void only_cubins_start_early_and_only_if_allowed(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
    pfat_gemm_desc desc = product(&it, 64, 64, 64);
    for (size_t i = 0; pfat_gemm_kernel_at(it.gemm, i, &info) == PFAT_OK; i++) {
        desc.kernel = info.name;
        desc.flags = 0;
        pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
        pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
        assert_ok(pfat_gemm_prepare(it.gemm, &desc, &plan));
        assert_ok(pfat_module_report(plan.module, plan.unit, &report));
        for (desc.flags = 0; desc.flags <= PFAT_GEMM_NO_OVERLAP; desc.flags += PFAT_GEMM_NO_OVERLAP) {
            assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
            assert_int_equal(it.fake->last_launch.early, !desc.flags && report.kind == PFAT_IMAGE_CUBIN);
        }
    }
    close_fake(&it);
}

/* The launch checks each argument's size, and the block, against the real image's signature. */
static void every_kernel_takes_the_launch_that_the_table_describes(void **state) {
    (void)state;
    const char *ids[] = {"cuda:0", "cuda:1", "hip:0", "hip:1"};
    for (size_t device = 0; device < PF_COUNT(ids); device++) {
        fixture it = open_fake(device < 2 ? FAKE_CUDA : FAKE_HIP, ids[device]);
        pfat_gemm_kernel_info info = PFAT_SIZED(pfat_gemm_kernel_info);
        pfat_gemm_desc desc = product(&it, 300, 500, 1024);
        for (size_t i = 0; i < pfat_gemm_kernel_count(it.gemm); i++) {
            assert_ok(pfat_gemm_kernel_at(it.gemm, i, &info));
            desc.kernel = info.name;
            desc.workspace = 0;
            assert_ok(pfat_gemm_i8(it.gemm, it.stream, &desc));
            assert_string_equal(it.fake->last_launch.kernel, info.name);
        }
        close_fake(&it);
    }
}

static void every_image_was_built_for_its_rows_block(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    pfat_gemm_plan plan = PFAT_SIZED(pfat_gemm_plan);
    assert_ok(pfat_gemm_prepare(it.gemm, &(pfat_gemm_desc)PFAT_SIZED(pfat_gemm_desc), &plan));
    pfat_fatbin *fatbin = pfat_module_fatbin(plan.module);
    size_t checked = 0;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_signature *const *kernels = NULL;
        size_t count = 0;
        assert_ok(pfat_fatbin_image_kernels(fatbin, image, &kernels, &count));
        const pf_gemm_kernel *row = pf_gemm_find_kernel(kernels[0]->name);
        require(row || strstr("column_sums pack pack_int4 quantize reduce unpack_int4", kernels[0]->name));
        if (row && kernels[0]->max_block_threads) {
            assert_int_equal(kernels[0]->max_block_threads, row->threads);
            checked++;
        }
    }
    require(checked > 0);
    close_fake(&it);
}

static void a_failed_load_is_reported_and_tried_again(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    const pfat_gemm_desc desc = product(&it, 64, 64, 63);
    for (long countdown = 1;; countdown++) {
        it.fake->fail_countdown = countdown;
        const pfat_status status = pfat_gemm_i8(it.gemm, it.stream, &desc);
        if (it.fake->fail_countdown > 0) {
            assert_ok(status);
            require(countdown > 2); /* built without nvcc, the product is one load and one launch */
            break;
        }
        require(status == PFAT_OK || pfat_last_error()[0]);
    }
    it.fake->fail_countdown = 0;
    close_fake(&it);
}

static const char *multiply_many_shapes(void *context, int index) {
    const fixture *it = context;
    for (int i = 0; i < 50; i++) {
        const pfat_gemm_desc desc = product(it, 1 + (i + index) % 7 * 50, 256, 255 + i % 2);
        pfat_gemm_retain(it->gemm);
        const pfat_status status = pfat_gemm_i8(it->gemm, it->stream, &desc);
        pfat_gemm_release(it->gemm);
        if (status != PFAT_OK)
            return pfat_status_name(status);
    }
    return NULL;
}

static void threads_share_a_cold_handle(void **state) {
    (void)state;
    fixture it = open_fake(FAKE_CUDA, "cuda:0");
    run_threads(8, multiply_many_shapes, &it);
    require(it.fake->launches >= 8L * 50);
    close_fake(&it);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_sizes_and_strides_are_named),
        cmocka_unit_test(bad_addresses_and_choices_are_named),
        cmocka_unit_test(bad_layers_and_batches_are_named),
        cmocka_unit_test(overlaps_are_named),
        cmocka_unit_test(bad_conversions_are_named),
        cmocka_unit_test(a_workspace_too_small_for_the_parts_of_k_is_left_unused),
        cmocka_unit_test(groups_take_one_launch),
        cmocka_unit_test(a_kernel_that_the_driver_refuses_is_replaced),
        cmocka_unit_test(another_devices_stream_is_refused),
        cmocka_unit_test(an_empty_product_does_nothing),
        cmocka_unit_test(an_older_callers_shorter_descriptor_works),
        cmocka_unit_test(prepare_loads_only_what_is_used_and_the_call_only_launches),
        cmocka_unit_test(only_cubins_start_early_and_only_if_allowed),
        cmocka_unit_test(every_kernel_takes_the_launch_that_the_table_describes),
        cmocka_unit_test(every_image_was_built_for_its_rows_block),
        cmocka_unit_test(a_failed_load_is_reported_and_tried_again),
        cmocka_unit_test(threads_share_a_cold_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
