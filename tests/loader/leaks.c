/* Nothing leaks: over many cycles, or when any one allocation or driver call fails. */
#include "common/error.h"
#include "tests/loader/fixture.h"
#include "tests/loader/heap.h"

/* One of everything, so that a failure at any step leaves a different set to release. */
typedef struct handles {
    pfat_runtime *runtime;
    pfat_device *device;
    pfat_module *module;
    pfat_kernel *kernel;
    pfat_stream *stream;
    pfat_event *event;
    pfat_graph *graph;
    pfat_ptr memory;
    void *pinned;
} handles;

typedef struct scenario {
    pfat_runtime_options options;
    const char *path;
    fake_driver *fake;
    const char *which;
} scenario;

static pfat_status load(const scenario *plan, handles *all) {
    PF_TRY(pfat_runtime_create(&plan->options, &all->runtime));
    PF_TRY(pfat_device_open(all->runtime, plan->which, NULL, &all->device));
    PF_TRY(pfat_cache_clear(all->runtime));
    for (int round = 0; round < 2; round++) { /* a miss, and then a hit */
        pfat_kernel_release(all->kernel);
        pfat_module_release(all->module);
        all->kernel = NULL;
        PF_TRY(pfat_module_load_file(all->device, plan->path, NULL, &all->module));
        PF_TRY(pfat_module_kernel(all->module, "bounded", &all->kernel));
    }
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    return pfat_module_report(all->module, 0, &report);
}

static pfat_status use(handles *all) {
    PF_TRY(pfat_stream_create(all->device, &all->stream));
    PF_TRY(pfat_event_create(all->device, &all->event));
    PF_TRY(pfat_alloc(all->device, 64, &all->memory));
    PF_TRY(pfat_host_alloc(all->device, 64, 0, &all->pinned));
    PF_TRY(pfat_memset(all->stream, all->memory, 1, 64));
    PF_TRY(
        pfat_copy_between(all->stream, all->memory, pfat_device_stream(all->device), all->memory + 32, 32));
    PF_TRY(pfat_download(all->stream, all->pinned, all->memory, 64));
    PF_TRY(pfat_capture_begin(all->stream));
    PF_TRY(PFAT_LAUNCH(all->kernel, all->stream, pfat_cover(1, 1), all->memory));
    PF_TRY(pfat_capture_end(all->stream, &all->graph));
    PF_TRY(pfat_graph_launch(all->graph, all->stream));
    PF_TRY(pfat_event_record(all->event, all->stream));
    PF_TRY(pfat_event_sync(all->event));
    return pfat_device_collect(all->device);
}

/* Gives whether the countdown was used up, so that a later step is still to be failed. */
static bool run_failing(const scenario *plan, long *countdown, long step, pfat_status *out_status) {
    handles all = {0};
    pfat_set_error(PFAT_OK, "%s", "");
    *countdown = step;
    *out_status = load(plan, &all);
    if (*out_status == PFAT_OK)
        *out_status = use(&all);
    const bool reached = *countdown == 0;
    *countdown = 0;
    if (*out_status != PFAT_OK && !*pfat_last_error())
        fail_test("step %ld failed with no message", step);

    pfat_graph_release(all.graph);
    pfat_event_release(all.event);
    pfat_stream_release(all.stream);
    assert_ok(pfat_free(all.device, all.memory));
    assert_ok(pfat_host_free(all.device, all.pinned));
    pfat_kernel_release(all.kernel);
    pfat_module_release(all.module);
    pfat_device_release(all.device);
    pfat_runtime_release(all.runtime);
    return reached;
}

static const char *file_of(const char *contents) {
    const char *path = text_of("%s/k.pfat", scratch_dir());
    pfat_bytes bytes = pack_fixtures(contents);
    write_file(path, bytes.data, bytes.size);
    pfat_bytes_free(&bytes);
    return path;
}

/* Some failures are absorbed, such as those of the cache; most must come back as errors. */
static void fail_each_step(const scenario *plan, bool in_driver) {
    const int descriptors = open_descriptor_count();
    long errors = 0;
    long step = 1;
    for (bool reached = true; reached; step++) {
        heap_watch *heap = heap_watch_start();
        pfat_status status = PFAT_OK;
        reached =
            run_failing(plan, in_driver ? &plan->fake->fail_countdown : &heap->fail_countdown, step, &status);
        if (heap->live)
            fail_test("failing step %ld leaks %ld blocks, after: %s", step, heap->live, pfat_last_error());
        if (status != PFAT_OK && (!reached || (!in_driver && status != PFAT_ERROR_OUT_OF_MEMORY)))
            fail_test("step %ld gave \"%s\": %s", step, pfat_status_name(status), pfat_last_error());
        fake_assert_clean(plan->fake);
        errors += status != PFAT_OK;
    }
    assert_true(step > 20 && errors > step / 2);
    assert_int_equal(open_descriptor_count(), descriptors);
}

static void fail_each_step_on_both_vendors(fixture *self, bool in_driver) {
    fixture_close(self);
    const char *const cuda_contents[] = {"a=compute_75.ptx b=shapes.cubin", "a=sm_90a.cubin a=gfx942.hsaco"};
    for (size_t i = 0; i < 2; i++)
        fail_each_step(&(scenario){self->options, file_of(cuda_contents[i]), self->cuda, "cuda:0"},
                       in_driver);
    fail_each_step(
        &(scenario){self->options, source_path("tests/fixtures/size.fatbin"), self->cuda, "cuda:0"},
        in_driver);

    scenario hip = {self->options, file_of("a=amdgcnspirv.spv"), fake_load(FAKE_HIP), "hip:0"};
    hip.options.backends = "hip";
    hip.options.hip_library = hip.fake->path;
    fail_each_step(&hip, in_driver);
    hip.path = source_path("tests/fixtures/v3.bundle");
    fail_each_step(&hip, in_driver);
}

static void each_allocation_may_fail(void **state) {
    fail_each_step_on_both_vendors(*state, false);
}

static void each_driver_call_may_fail(void **state) {
    fail_each_step_on_both_vendors(*state, true);
}

static void ten_thousand_cycles_leak_nothing(void **state) {
    const fixture *self = *state;
    const char *const paths[] = {file_of("a=compute_75.ptx"), file_of("a=sm_90a.cubin")};
    const int descriptors = open_descriptor_count();
    const heap_watch *heap = heap_watch_start();
    for (int cycle = 0; cycle < 10000; cycle++) {
        pfat_module *module = NULL;
        pfat_kernel *kernel = NULL;
        assert_ok(pfat_module_load_file(self->device, paths[cycle % 2], NULL, &module));
        assert_ok(pfat_module_kernel(module, "empty", &kernel));
        const long allocations = heap->allocations;
        assert_ok(PFAT_LAUNCH(kernel, self->stream, pfat_cover(1, 1)));
        assert_int_equal(heap->allocations, allocations);
        pfat_kernel_release(kernel);
        pfat_module_release(module);
        assert_ok(pfat_device_collect(self->device));
    }
    assert_true(heap->allocations > 10000);
    assert_int_equal(heap->live, 0);
    assert_int_equal(self->cuda->live[FAKE_MODULE], 0);
    assert_int_equal(open_descriptor_count(), descriptors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(each_allocation_may_fail),
        loader_test(each_driver_call_may_fail),
        loader_test(ten_thousand_cycles_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
