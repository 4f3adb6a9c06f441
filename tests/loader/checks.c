/* What the loader refuses before the driver sees it. */
#include "common/util.h"
#include "tests/loader/fixture.h"

#include <string.h>

#define CONFIG(...) ((pfat_launch_config){.struct_size = sizeof(pfat_launch_config), __VA_ARGS__})

static const char plain[] = ".entry k() { ret; }";

static void assert_shape(const uint32_t shape[3], uint32_t x, uint32_t y, uint32_t z) {
    assert_memory_equal(shape, ((uint32_t[]){x, y, z}), 3 * sizeof *shape);
}

static void trailing_zeros_are_ones_and_others_empty_the_grid(void **state) {
    const fixture *self = *state;
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", plain);
    assert_ok(PFAT_LAUNCH(kernel, self->stream, CONFIG(.grid = {5, 2}, .block = {7})));
    assert_shape(self->cuda->last_launch.grid, 5, 2, 1);
    assert_shape(self->cuda->last_launch.block, 7, 1, 1);
    assert_ok(PFAT_LAUNCH(kernel, self->stream, CONFIG(.grid = {0, 2, 2}, .block = {7})));
    assert_ok(PFAT_LAUNCH(kernel, self->stream, CONFIG(.grid = {5, 0, 1}, .block = {7})));
    assert_int_equal(self->cuda->launches, 1);
    pfat_kernel_release(kernel);
}

static void impossible_shapes_are_refused(void **state) {
    const fixture *self = *state;
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", plain);
    const struct {
        pfat_launch_config config;
        const char *message;
    } cases[] = {
        {pfat_cover(10, 0), "has no threads"},
        {pfat_cover(1, 1025), "at most 1024 threads"},
        {CONFIG(.grid = {1}, .block = {65536, 65536, 1}), "too large"},
        {CONFIG(.grid = {1}, .block = {1, 1, 65}), "exceeds the device's 1024x1024x64"},
        {pfat_cover(1ULL << 40, 1), "exceeds the device's"},
        {CONFIG(.grid = {1, 65536}, .block = {1}), "exceeds the device's"},
        {CONFIG(.grid = {3}, .block = {1}, .cluster = {2}), "no multiple of its cluster"},
        {CONFIG(.grid = {2}, .block = {1}, .cluster = {0, 2}), "has no blocks"},
        {CONFIG(.grid = {1}, .block = {1}, .shared_bytes = 1U << 20), "shared memory"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_error(pfat_launch(kernel, self->stream, &cases[i].config, NULL, 0), PFAT_ERROR_LAUNCH,
                     cases[i].message);
    assert_status(PFAT_LAUNCH(kernel, self->stream, CONFIG(.grid = {1}, .block = {1}, .flags = 1U << 20)),
                  PFAT_ERROR_UNSUPPORTED);
    assert_int_equal(self->cuda->launches, 0);
    pfat_kernel_release(kernel);
}

static void a_kernels_own_requirements_hold(void **state) {
    const fixture *self = *state;
    pfat_kernel *exact = fixture_ptx_kernel(self, "k", ".entry k() .reqntid 16, 2 { ret; }");
    pfat_kernel *bounded = fixture_ptx_kernel(self, "k", ".entry k() .maxntid 96 { ret; }");
    assert_error(PFAT_LAUNCH(exact, self->stream, pfat_cover(32, 32)), PFAT_ERROR_LAUNCH,
                 "requires blocks of 16x2x1, not 32x1x1");
    assert_ok(PFAT_LAUNCH(exact, self->stream, CONFIG(.grid = {1}, .block = {16, 2})));
    assert_error(PFAT_LAUNCH(bounded, self->stream, pfat_cover(1, 97)), PFAT_ERROR_LAUNCH, "at most 96");
    assert_ok(PFAT_LAUNCH(bounded, self->stream, pfat_cover(1, 96)));
    pfat_kernel_release(exact);
    pfat_kernel_release(bounded);
}

static void keep_arguments(void *user, const fake_launch *launch) {
    memcpy(user, launch->params[0], sizeof(int));
    memcpy((int *)user + 1, launch->params[1], sizeof(int));
}

static void arguments_are_evaluated_once(void **state) {
    const fixture *self = *state;
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", ".entry k(.param .u32 a, .param .u32 b) { ret; }");
    int seen[2] = {0};
    int counter = 5;
    self->cuda->on_launch = keep_arguments;
    self->cuda->user = seen;
    assert_ok(PFAT_LAUNCH(kernel, self->stream, pfat_cover(1, 1), counter++, 9));
    assert_int_equal(counter, 6);
    assert_int_equal(seen[0], 5);
    assert_int_equal(seen[1], 9);

    const pfat_launch_config config = pfat_cover(1, 1);
    const pfat_arg args[] = {PFAT_ARG(1), {NULL, sizeof(int)}};
    assert_error(pfat_launch(kernel, self->stream, &config, args, 2), PFAT_ERROR_LAUNCH,
                 "argument 2 of 2 has no value");
    assert_status(pfat_launch(kernel, self->stream, &config, NULL, 2), PFAT_ERROR_INVALID_ARGUMENT);
    assert_error(PFAT_LAUNCH(kernel, self->stream, config, 1, 2, 3), PFAT_ERROR_LAUNCH, "but 3 were given");
    pfat_kernel_release(kernel);
}

static void handles_of_two_devices_do_not_mix(void **state) {
    const fixture *self = *state;
    pfat_device *other = NULL;
    pfat_event *event = NULL;
    assert_ok(pfat_device_open(pfat_device_runtime(self->device), "cuda:1", NULL, &other));
    assert_ok(pfat_event_create(other, &event));
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", plain);
    assert_error(PFAT_LAUNCH(kernel, pfat_device_stream(other), pfat_cover(1, 1)),
                 PFAT_ERROR_INVALID_ARGUMENT, "belongs to cuda:0, but the stream to cuda:1");
    assert_status(pfat_event_record(event, self->stream), PFAT_ERROR_INVALID_ARGUMENT);
    pfat_kernel_release(kernel);
    pfat_event_release(event);
    pfat_device_release(other);
}

static void impossible_copies_are_refused(void **state) {
    const fixture *self = *state;
    char host[8] = "";
    const pfat_ptr device = 4096;
    assert_error(pfat_upload(self->stream, 0, host, 8), PFAT_ERROR_INVALID_ARGUMENT, "destination is NULL");
    assert_error(pfat_download(self->stream, host, device, SIZE_MAX), PFAT_ERROR_INVALID_ARGUMENT,
                 "past the end");
    assert_error(pfat_memset32(self->stream, device + 2, 0, 1), PFAT_ERROR_INVALID_ARGUMENT, "multiple of 4");
    assert_error(pfat_memset32(self->stream, device, 0, SIZE_MAX / 2), PFAT_ERROR_INVALID_ARGUMENT,
                 "past the end");
    pfat_copy_2d_desc desc = {sizeof desc,       .to = device,   .to_pitch = 3,
                              .from_host = host, .row_bytes = 4, .rows = 2};
    assert_error(pfat_copy_2d(self->stream, &desc), PFAT_ERROR_INVALID_ARGUMENT, "pitch of 3");
    desc.to_pitch = 4;
    desc.from = device;
    assert_error(pfat_copy_2d(self->stream, &desc), PFAT_ERROR_INVALID_ARGUMENT, "set one");
}

static void a_wrong_tensor_map_names_its_field(void **state) {
    const fixture *self = *state;
    const pfat_tensor_map_desc good = {sizeof good, 4096,      {64, 8},           {0, 64},
                                       {32, 8},     .rank = 2, .element_bytes = 1};
    pfat_tensor_map_desc bad[] = {good, good, good, good, good, good};
    bad[0].address += 8;
    bad[1].stride[1] = 65;
    bad[2].box[1] = 257;
    bad[3].rank = 6;
    bad[4].element_bytes = 3;
    bad[5].box[0] = 24;
    const char *const messages[] = {"address", "stride[1]",     "box[1]",
                                    "rank",    "element_bytes", "a row of the box"};
    pfat_tensor_map map;
    assert_ok(pfat_tensor_map_encode(self->device, &good, &map));
    for (size_t i = 0; i < PF_COUNT(bad); i++)
        assert_error(pfat_tensor_map_encode(self->device, &bad[i], &map), PFAT_ERROR_INVALID_ARGUMENT,
                     messages[i]);
}

static void null_handles_are_errors_not_crashes(void **state) {
    (void)state;
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    pfat_stream *stream = NULL;
    pfat_graph *graph = NULL;
    pfat_ptr address = 0;
    const pfat_status results[] = {
        pfat_device_open(NULL, NULL, NULL, NULL),
        pfat_device_check(NULL),
        pfat_device_collect(NULL),
        pfat_module_load(NULL, "x", 1, NULL, &module),
        pfat_module_kernel(NULL, "k", &kernel),
        pfat_module_report(NULL, 0, NULL),
        pfat_launch(NULL, NULL, NULL, NULL, 0),
        pfat_alloc(NULL, 1, &address),
        pfat_upload(NULL, 1, "x", 1),
        pfat_sync(NULL),
        pfat_stream_create(NULL, &stream),
        pfat_event_record(NULL, NULL),
        pfat_capture_end(NULL, &graph),
        pfat_graph_launch(NULL, NULL),
    };
    for (size_t i = 0; i < PF_COUNT(results); i++)
        assert_status(results[i], PFAT_ERROR_INVALID_ARGUMENT);
    pfat_runtime_release(NULL);
    pfat_device_release(NULL);
    pfat_module_release(NULL);
    pfat_kernel_release(NULL);
    pfat_stream_release(NULL);
    pfat_event_release(NULL);
    pfat_graph_release(NULL);
}

static void a_failed_allocation_gives_its_size_once(void **state) {
    const fixture *self = *state;
    pfat_ptr address = 0;
    assert_error(pfat_alloc(self->device, 1ULL << 40, &address), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "cuda:0: cannot allocate 1099511627776 bytes");
    assert_null(strstr(strstr(pfat_last_error(), "bytes"), "cannot allocate"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(trailing_zeros_are_ones_and_others_empty_the_grid),
        loader_test(impossible_shapes_are_refused),
        loader_test(a_kernels_own_requirements_hold),
        loader_test(arguments_are_evaluated_once),
        loader_test(handles_of_two_devices_do_not_mix),
        loader_test(impossible_copies_are_refused),
        loader_test(a_wrong_tensor_map_names_its_field),
        cmocka_unit_test(null_handles_are_errors_not_crashes),
        loader_test(a_failed_allocation_gives_its_size_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
