/* Retain, release and collect. The fake reports a module unloaded under running work as misuse. */
#include "tests/loader/fixture.h"

#include <stdatomic.h>

static const char plain[] = ".entry k() { ret; }";

static void launch_and_release(const fixture *self, pfat_stream *stream) {
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", plain);
    assert_ok(PFAT_LAUNCH(kernel, stream, pfat_cover(1, 1)));
    pfat_kernel_release(kernel);
}

static long modules_after_collecting(const fixture *self) {
    assert_ok(pfat_device_collect(self->device));
    return self->cuda->live[FAKE_MODULE];
}

static void children_keep_their_parents(void **state) {
    fixture *self = *state;
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", plain);
    pfat_stream *stream = NULL;
    assert_ok(pfat_stream_create(self->device, &stream));
    fixture_close(self);
    assert_ok(PFAT_LAUNCH(kernel, stream, pfat_cover(1, 1)));
    pfat_kernel_release(kernel);
    assert_int_equal(self->cuda->live[FAKE_MODULE], 1);
    pfat_set_error(PFAT_OK, "kept");
    pfat_stream_release(stream);
    assert_string_equal(pfat_last_error(), "kept");
    assert_int_equal(self->cuda->live[FAKE_CONTEXT], 0);
}

static void a_release_only_retires(void **state) {
    const fixture *self = *state;
    pfat_kernel *kept = fixture_ptx_kernel(self, "k", plain);
    launch_and_release(self, self->stream);
    assert_int_equal(self->cuda->live[FAKE_MODULE], 2);
    assert_int_equal(modules_after_collecting(self), 1);
    pfat_kernel_release(kept);
}

static void a_graph_holds_only_what_it_launches(void **state) {
    const fixture *self = *state;
    pfat_graph *graph = NULL;
    launch_and_release(self, self->stream);
    assert_ok(pfat_capture_begin(self->stream));
    assert_status(pfat_capture_begin(self->stream), PFAT_ERROR_BUSY);
    launch_and_release(self, self->stream);
    assert_status(pfat_device_collect(self->device), PFAT_ERROR_BUSY);
    assert_ok(pfat_capture_end(self->stream, &graph));
    assert_int_equal(modules_after_collecting(self), 1);
    assert_ok(pfat_graph_launch(graph, self->stream));
    pfat_graph_release(graph);
    assert_int_equal(modules_after_collecting(self), 0);
    assert_error(pfat_capture_end(self->stream, &graph), PFAT_ERROR_INVALID_ARGUMENT, "not being captured");
}

static void collect_sees_a_capture_that_the_streams_owner_began(void **state) {
    fixture *self = *state;
    fixture owner = *self;
    owner.device = NULL;
    fixture_reopen(&owner);
    pfat_stream *borrowed = NULL;
    pfat_graph *graph = NULL;
    assert_ok(pfat_stream_wrap(self->device, pfat_stream_native(owner.stream), &borrowed));
    assert_ok(pfat_capture_begin(owner.stream));
    assert_status(pfat_device_collect(self->device), PFAT_ERROR_BUSY);
    assert_ok(pfat_capture_end(owner.stream, &graph));
    assert_ok(pfat_device_collect(self->device));
    pfat_graph_release(graph);
    pfat_stream_release(borrowed);
    fixture_close(&owner);
}

static void releasing_a_stream_ends_its_capture(void **state) {
    const fixture *self = *state;
    pfat_stream *stream = NULL;
    assert_ok(pfat_stream_create(self->device, &stream));
    assert_ok(pfat_capture_begin(stream));
    launch_and_release(self, stream);
    pfat_stream_release(stream);
    assert_int_equal(modules_after_collecting(self), 0);
}

static void a_failed_wait_unloads_nothing(void **state) {
    const fixture *self = *state;
    launch_and_release(self, self->stream);
    fake_fail(self->cuda, "cuCtxSynchronize", 1, 1);
    assert_int_not_equal(pfat_device_collect(self->device), PFAT_OK);
    assert_int_equal(self->cuda->live[FAKE_MODULE], 1);
    assert_int_equal(modules_after_collecting(self), 0);
}

static void a_lost_device_stays_lost_and_can_be_closed(void **state) {
    const fixture *self = *state;
    launch_and_release(self, self->stream);
    self->cuda->devices[0].fault = 700;
    assert_error(pfat_sync(self->stream), PFAT_ERROR_DEVICE_LOST, "cuda:0");
    self->cuda->devices[0].fault = 0;
    assert_error(pfat_device_check(self->device), PFAT_ERROR_DEVICE_LOST, "restart");
}

static void closing_a_device_spares_another_runtimes_capture(void **state) {
    const fixture *self = *state;
    fixture plugin = *self;
    plugin.device = NULL;
    fixture_reopen(&plugin);
    launch_and_release(&plugin, plugin.stream);
    pfat_graph *graph = NULL;
    assert_ok(pfat_capture_begin(self->stream));
    fixture_close(&plugin);
    assert_ok(pfat_capture_end(self->stream, &graph));
    assert_int_equal(self->cuda->live[FAKE_MODULE], 0);
    pfat_graph_release(graph);
}

static void closing_a_device_waits_for_work_on_a_borrowed_stream(void **state) {
    fixture *self = *state;
    pfat_stream *borrowed = NULL;
    assert_ok(pfat_stream_wrap(self->device, NULL, &borrowed));
    launch_and_release(self, borrowed);
    pfat_stream_release(borrowed);
    fixture_close(self);
    assert_string_equal(self->cuda->misuse, "");
}

static void waiting_for_a_captured_stream_leaves_the_capture_whole(void **state) {
    const fixture *self = *state;
    pfat_stream *borrowed = NULL;
    pfat_graph *graph = NULL;
    assert_ok(pfat_stream_wrap(self->device, pfat_stream_native(self->stream), &borrowed));
    assert_ok(pfat_capture_begin(self->stream));
    assert_error(pfat_sync(self->stream), PFAT_ERROR_BUSY, "being captured");
    assert_error(pfat_stream_query(self->stream), PFAT_ERROR_BUSY, "being captured");
    assert_error(pfat_sync(borrowed), PFAT_ERROR_BUSY, "being captured");
    assert_error(pfat_capture_begin(borrowed), PFAT_ERROR_BUSY, "being captured");
    assert_ok(pfat_capture_end(self->stream, &graph));
    assert_ok(pfat_sync(borrowed));
    pfat_graph_release(graph);
    pfat_stream_release(borrowed);
}

static void the_default_stream_cannot_be_captured(void **state) {
    const fixture *self = *state;
    pfat_stream *borrowed = NULL;
    assert_ok(pfat_stream_wrap(self->device, NULL, &borrowed));
    assert_error(pfat_capture_begin(borrowed), PFAT_ERROR_UNSUPPORTED, "pfat_stream_create");
    assert_ok(pfat_device_collect(self->device));
    pfat_stream_release(borrowed);
}

enum {
    THREADS = 16,
    ROUNDS = 60
};

typedef struct shared {
    pfat_runtime *runtime;
    pfat_bytes fatbin;
    pfat_module *module; /* used by all, and not yet loaded when they start */
    atomic_long launches;
} shared;

#define OR_RETURN(call)                                                                                      \
    do {                                                                                                     \
        if ((call) != PFAT_OK)                                                                               \
            return pfat_last_error();                                                                        \
    } while (0)

static const char *launch_from(shared *all, pfat_module *module, pfat_stream *stream) {
    pfat_kernel *kernel = NULL;
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    OR_RETURN(pfat_module_report(module, 0, &report));
    OR_RETURN(pfat_module_kernel(module, "empty", &kernel));
    OR_RETURN(PFAT_LAUNCH(kernel, stream, pfat_cover(1, 1)));
    pfat_kernel_release(kernel);
    all->launches++;
    return NULL;
}

/* Loads, launches from and drops a module of its own; every few rounds through a graph. */
static const char *one_round(shared *all, pfat_device *device, bool through_graph) {
    pfat_stream *stream = NULL;
    pfat_module *module = NULL;
    pfat_graph *graph = NULL;
    OR_RETURN(pfat_stream_create(device, &stream));
    OR_RETURN(pfat_module_load(device, all->fatbin.data, all->fatbin.size, NULL, &module));
    if (through_graph)
        OR_RETURN(pfat_capture_begin(stream));
    const char *problem = launch_from(all, module, stream);
    pfat_module_release(module);
    if (problem)
        return problem;
    if (through_graph) {
        OR_RETURN(pfat_capture_end(stream, &graph));
        OR_RETURN(pfat_graph_launch(graph, stream));
        pfat_graph_release(graph);
    }
    const pfat_status collected = pfat_device_collect(device);
    pfat_stream_release(stream);
    return collected == PFAT_OK || collected == PFAT_ERROR_BUSY ? NULL : pfat_last_error();
}

static const char *churn(void *context, int index) {
    shared *all = context;
    const char *problem = NULL;
    for (int round = 0; round < ROUNDS && !problem; round++) {
        /* Nothing else holds cuda:1, so it is closed and opened again under the other threads. */
        const bool first = (round + index) % 2 == 0;
        pfat_device *device = NULL;
        OR_RETURN(pfat_device_open(all->runtime, first ? "cuda:0" : "cuda:1", NULL, &device));
        problem = first ? launch_from(all, all->module, pfat_device_stream(device)) : NULL;
        if (!problem)
            problem = one_round(all, device, first && round % 5 == 0);
        pfat_device_release(device);
    }
    return problem;
}

static void sixteen_threads_load_launch_and_release(void **state) {
    const fixture *self = *state;
    const char *contents = "a=compute_75.ptx";
    shared all = {pfat_device_runtime(self->device), pack_fixtures(contents),
                  fixture_module(self, contents, NULL), 0};
    run_threads(THREADS, churn, &all);
    assert_int_equal(self->cuda->launches, all.launches);
    assert_int_equal(all.launches, THREADS * ROUNDS * 3 / 2);
    assert_int_equal(fake_calls(self->cuda, "cuLinkComplete"), 2); /* once for each device's target */
    assert_int_equal(modules_after_collecting(self), 1);
    pfat_module_release(all.module);
    pfat_bytes_free(&all.fatbin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(children_keep_their_parents),
        loader_test(a_release_only_retires),
        loader_test(a_graph_holds_only_what_it_launches),
        loader_test(collect_sees_a_capture_that_the_streams_owner_began),
        loader_test(releasing_a_stream_ends_its_capture),
        loader_test(a_failed_wait_unloads_nothing),
        loader_test(a_lost_device_stays_lost_and_can_be_closed),
        loader_test(sixteen_threads_load_launch_and_release),
        loader_test(closing_a_device_spares_another_runtimes_capture),
        loader_test(closing_a_device_waits_for_work_on_a_borrowed_stream),
        loader_test(waiting_for_a_captured_stream_leaves_the_capture_whole),
        loader_test(the_default_stream_cannot_be_captured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
