#include "tests/conformance/suite.h"

#include <semaphore.h>
#include <time.h>

enum {
    WORDS = 64
};

static void step(pfat_kernel *kernel, pfat_stream *stream, pfat_ptr words, uint32_t times, uint32_t plus) {
    assert_ok(PFAT_LAUNCH(kernel, stream, pfat_cover(WORDS, WORDS), words, times, plus));
}

static void events_time_the_work_between_them(void **state) {
    (void)state;
    pfat_kernel *kernel = suite_kernel("affine");
    const pfat_ptr words = counting_words(WORDS);
    pfat_event *start = NULL;
    pfat_event *end = NULL;
    double ms = -1;
    assert_ok(pfat_event_create(test_device(), &start));
    assert_ok(pfat_event_create(test_device(), &end));
    assert_error(pfat_event_elapsed(start, end, &ms), PFAT_ERROR_INVALID_ARGUMENT, "record");
    assert_ok(pfat_event_record(start, test_stream()));
    step(kernel, test_stream(), words, 1, 1);
    assert_ok(pfat_event_record(end, test_stream()));
    assert_ok(pfat_event_elapsed(start, end, &ms));
    assert_true(ms > 0 && ms < 60000);
    assert_ok(pfat_event_query(end));
    pfat_event_release(start);
    pfat_event_release(end);
    pfat_kernel_release(kernel);
    assert_ok(pfat_free(test_device(), words));
}

/* Holds a stream up until the test lets it go, or has evidently failed. */
static void wait_at_gate(void *gate) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 300;
    sem_timedwait(gate, &deadline);
}

static void a_stream_waits_for_another_behind_a_callback(void **state) {
    (void)state;
    static sem_t gate;
    sem_init(&gate, 0, 0);
    require_capability(PFAT_CAN_CALLBACKS, pfat_stream_callback(test_stream(), wait_at_gate, &gate));
    pfat_kernel *kernel = suite_kernel("affine");
    const pfat_ptr words = counting_words(WORDS);
    pfat_stream *first = NULL;
    pfat_event *done = NULL;
    assert_ok(pfat_stream_create(test_device(), &first));
    assert_ok(pfat_event_create(test_device(), &done));

    assert_ok(pfat_stream_callback(first, wait_at_gate, &gate));
    step(kernel, first, words, 1, 1);
    assert_ok(pfat_event_record(done, first));
    assert_ok(pfat_stream_wait(test_stream(), done));
    step(kernel, test_stream(), words, 10, 0);
    assert_status(pfat_event_query(done), PFAT_ERROR_BUSY);
    assert_status(pfat_stream_query(test_stream()), PFAT_ERROR_BUSY);
    sem_post(&gate);
    assert_words(words, WORDS, 10, 10);
    assert_ok(pfat_stream_query(test_stream()));

    pfat_event_release(done);
    pfat_stream_release(first);
    pfat_kernel_release(kernel);
    assert_ok(pfat_free(test_device(), words));
}

static void a_borrowed_stream_is_the_same_queue(void **state) {
    (void)state;
    void *native = pfat_stream_native(test_stream());
    pfat_stream *borrowed = NULL;
    require_capability(PFAT_CAN_WRAP_STREAMS, pfat_stream_wrap(test_device(), native, &borrowed));
    assert_ok(pfat_stream_wrap(test_device(), native, &borrowed));
    assert_ptr_equal(pfat_stream_native(borrowed), native);
    pfat_kernel *kernel = suite_kernel("affine");
    const pfat_ptr words = counting_words(WORDS);
    step(kernel, borrowed, words, 1, 1);
    pfat_stream_release(borrowed);
    step(kernel, test_stream(), words, 10, 0);
    assert_words(words, WORDS, 10, 10);
    pfat_kernel_release(kernel);
    assert_ok(pfat_free(test_device(), words));
}

static void a_graph_replays_after_its_module_is_released(void **state) {
    (void)state;
    require_capability(PFAT_CAN_GRAPHS, pfat_capture_begin(test_stream()));
    pfat_kernel *kernel = suite_kernel("affine");
    const pfat_ptr words = counting_words(WORDS);
    const pfat_ptr copy = counting_words(WORDS);
    pfat_graph *graph = NULL;
    assert_ok(pfat_capture_begin(test_stream()));
    step(kernel, test_stream(), words, 2, 0);
    step(kernel, test_stream(), words, 1, 1);
    assert_ok(pfat_copy(test_stream(), copy, words, WORDS * sizeof(uint32_t)));
    pfat_kernel_release(kernel);
    assert_error(pfat_device_collect(test_device()), PFAT_ERROR_BUSY, "capture");
    assert_error(pfat_device_sync(test_device()), PFAT_ERROR_BUSY, "capture");
    assert_true(pfat_stream_is_capturing(test_stream()));
    assert_ok(pfat_capture_end(test_stream(), &graph));
    assert_false(pfat_stream_is_capturing(test_stream()));
    assert_ok(pfat_device_sync(test_device()));
    assert_words(words, WORDS, 1, 0);

    assert_ok(pfat_device_collect(test_device()));
    for (int i = 0; i < 3; i++)
        assert_ok(pfat_graph_launch(graph, test_stream()));
    pfat_graph_release(graph);
    assert_ok(pfat_device_collect(test_device()));
    assert_words(copy, WORDS, 8, 7);
    assert_ok(pfat_free(test_device(), words));
    assert_ok(pfat_free(test_device(), copy));
}

int run_stream_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_time_the_work_between_them),
        cmocka_unit_test(a_stream_waits_for_another_behind_a_callback),
        cmocka_unit_test(a_borrowed_stream_is_the_same_queue),
        cmocka_unit_test(a_graph_replays_after_its_module_is_released),
    };
    return run_on_every_device("streams", tests);
}
