/* The GEMM among other work: in graphs, on several streams at once, and fed by the product before it. */
#include "tests/gemm/cases.h"

#include <stdlib.h>

/* Both operands are repacked, so the workspace is in play. */
static pf_gemm_case_spec awkward_spec(const gemm_device *on, uint64_t seed) {
    const int64_t side = on->work == WORK_GPU ? 1001 : 41;
    return (pf_gemm_case_spec){.desc = {.m = side, .n = side, .k = side, .d_type = PFAT_GEMM_BF16},
                               .epilogue = WHOLE_EPILOGUE,
                               .seed = seed};
}

static void a_captured_product_runs_when_replayed(void **state) {
    const gemm_device *on = *state;
    if (!pfat_device_can(on->device, PFAT_CAN_GRAPHS))
        skip_because("%s has no graphs", test_device_info()->id);
    pfat_stream *stream = pfat_device_stream(on->device);
    pf_gemm_case *test = make_case(on, awkward_spec(on, 0));
    pfat_graph *graph = NULL;
    assert_ok(pfat_capture_begin(stream));
    assert_ok(pfat_gemm_i8(on->gemm, stream, pf_gemm_case_desc(test)));
    assert_ok(pfat_gemm_i8(on->gemm, stream, pf_gemm_case_desc(test)));
    assert_ok(pfat_capture_end(stream, &graph));

    pf_gemm_verdict verdict;
    assert_ok(pf_gemm_case_check(test, &verdict));
    assert_false(verdict.exact);
    assert_ok(pfat_graph_launch(graph, stream));
    finish_case(test);
    pfat_graph_release(graph);
}

enum {
    STREAMS = 4
};

typedef struct stream_cases {
    const gemm_device *on;
    pf_gemm_case *tests[STREAMS];
} stream_cases;

static const char *multiply_on_own_stream(void *context, int index) {
    const stream_cases *all = context;
    pfat_stream *stream = NULL;
    pfat_status status = pfat_stream_create(all->on->device, &stream);
    for (int i = 0; status == PFAT_OK && i < (all->on->work == WORK_GPU ? 50 : 2); i++)
        status = pfat_gemm_i8(all->on->gemm, stream, pf_gemm_case_desc(all->tests[index]));
    if (status == PFAT_OK)
        status = pfat_sync(stream);
    pfat_stream_release(stream);
    return status == PFAT_OK ? NULL : pfat_status_name(status);
}

static void several_streams_share_a_handle(void **state) {
    stream_cases all = {.on = *state};
    for (int i = 0; i < STREAMS; i++)
        all.tests[i] = make_case(all.on, awkward_spec(all.on, (uint64_t)i));
    run_threads(STREAMS, multiply_on_own_stream, &all);
    for (int i = 0; i < STREAMS; i++)
        finish_case(all.tests[i]);
}

/* Layers that pass their int8 output back and forth between two buffers, each reading what the one before it
 * writes and overwriting what that one reads. Returns the last output. */
static void *run_layers(const gemm_device *on, int64_t m, int64_t width, bool one_at_a_time) {
    pfat_stream *stream = pfat_device_stream(on->device);
    pf_gemm_case *test =
        make_case(on, (pf_gemm_case_spec){.desc = {.m = m, .n = width, .k = width, .d_type = PFAT_GEMM_INT8},
                                          .epilogue = PF_GEMM_SCALES | PF_GEMM_BIAS});
    pfat_gemm_desc desc = *pf_gemm_case_desc(test);
    for (int layer = 0; layer < (on->work == WORK_GPU ? 40 : 2); layer++) {
        assert_ok(pfat_gemm_i8(on->gemm, stream, &desc));
        if (one_at_a_time)
            assert_ok(pfat_sync(stream));
        const pfat_ptr output = desc.d;
        desc.d = desc.a;
        desc.a = output;
    }
    void *result = malloc((size_t)(m * width));
    assert_ok(pfat_download(stream, result, desc.a, (size_t)(m * width)));
    assert_ok(pfat_sync(stream));
    pf_gemm_case_destroy(test);
    return result;
}

static void a_product_that_starts_early_keeps_stream_order(void **state) {
    const gemm_device *on = *state;
    const int64_t width = on->work == WORK_GPU ? 8192 : 32;
    for (int64_t m = 2; m <= width / 16; m *= 16) {
        void *expected = run_layers(on, m, width, true);
        void *got = run_layers(on, m, width, false);
        assert_memory_equal(got, expected, (size_t)(m * width));
        free(expected);
        free(got);
    }
}

static void enqueued_work_outlives_the_handle(void **state) {
    const gemm_device *on = *state;
    pf_gemm_case *test = make_case(on, awkward_spec(on, 0));
    pfat_gemm *brief = NULL;
    assert_ok(pfat_gemm_create(on->device, NULL, &brief));
    assert_ok(pfat_gemm_i8(brief, pfat_device_stream(on->device), pf_gemm_case_desc(test)));
    pfat_gemm_release(brief);
    assert_ok(pfat_device_collect(on->device));
    finish_case(test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        gemm_test(a_captured_product_runs_when_replayed),
        gemm_test(several_streams_share_a_handle),
        gemm_test(a_product_that_starts_early_keeps_stream_order),
        gemm_test(enqueued_work_outlives_the_handle),
    };
    return run_on_every_device("gemm-streams", tests);
}
