/* What the cpu driver promises its host, beyond the conformance suite. */
#include "tests/cpu/suite.h"

#include "common/host_image.h"
#include "common/util.h"

#include <dirent.h>
#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A thread that has been joined may stay listed for a moment. */
static int driver_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    require(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        char name[32] = "";
        FILE *file = fopen(text_of("/proc/self/task/%s/comm", task->d_name), "re");
        count += file && fgets(name, sizeof name, file) && strcmp(name, "polyfat-cpu\n") == 0;
        if (file)
            fclose(file);
    }
    closedir(tasks);
    return count;
}

static void assert_no_driver_threads(void) {
    for (const uint64_t start = pf_now_ns(); driver_threads() > 0; sched_yield())
        require(pf_now_ns() - start < UINT64_C(20000000000));
}

static void run_many_blocks(const rig *on) {
    static uint32_t words[2][65536];
    assert_ok(RUN(on, NULL, "halves", pfat_cover(65536, 256), ADDRESS(words)));
}

static void it_leaves_no_thread_and_no_handler(void **state) {
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    open_rig(state);
    run_many_blocks(*state);
    assert_true(driver_threads() > 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now = {0};
        sigaction(number, NULL, &now);
        assert_true(now.sa_handler == before[number].sa_handler);
    }
    close_rig(state);
    assert_no_driver_threads();
}

static void it_keeps_to_the_cores_of_the_process(void **state) {
    cpu_set_t all;
    cpu_set_t one;
    require(sched_getaffinity(0, sizeof all, &all) == 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_no_driver_threads();
    require(sched_setaffinity(0, sizeof one, &one) == 0);
    open_rig(state);
    require(sched_setaffinity(0, sizeof all, &all) == 0);
    const rig *on = *state;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    assert_ok(pfat_device_get_info(on->device, &info));
    assert_int_equal(info.compute_units, 1);
    run_many_blocks(on);
    assert_int_equal(driver_threads(), 1);
    close_rig(state);
}

static void kernels_do_not_inherit_the_hosts_rounding(void **state) {
    int bits[1] = {3};
    fesetround(FE_TOWARDZERO);
    const pfat_status status = RUN(*state, NULL, "subnormal", pfat_cover(1, 1), ADDRESS(bits));
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_values(bits, 2);
}

static void wrong_addresses_are_errors(void **state) {
    const rig *on = *state;
    char bytes[64] = {0};
    pfat_ptr buffer = 0;
    assert_ok(pfat_alloc(on->device, 32, &buffer));
    assert_int_equal(buffer % 256, 0);
    assert_error(pfat_upload(on->stream, buffer + 1, bytes, 32), PFAT_ERROR_INVALID_ARGUMENT, "past the end");
    assert_error(pfat_memset32(on->stream, buffer, 0, 9), PFAT_ERROR_INVALID_ARGUMENT, "past the end");
    assert_error(pfat_download(on->stream, bytes, 4096, 8), PFAT_ERROR_INVALID_ARGUMENT, "not in memory");
    assert_error(pfat_free(on->device, buffer + 8), PFAT_ERROR_INVALID_ARGUMENT, "not an allocation");
    assert_ok(pfat_stream_free(on->stream, buffer));
    assert_error(pfat_free(on->device, buffer), PFAT_ERROR_INVALID_ARGUMENT, "freed before");
}

static void a_copy_may_overlap(void **state) {
    const rig *on = *state;
    char text[] = "abcdefgh";
    assert_ok(pfat_copy(on->stream, (uintptr_t)text + 2, (uintptr_t)text, 6));
    assert_ok(pfat_sync(on->stream));
    assert_string_equal(text, "ababcdef");
}

/* With unequal pitches, some rows may move up while others move down. */
static void a_rectangle_may_overlap(void **state) {
    const rig *on = *state;
    for (size_t layout = 0; layout < 8 * 8 * 4 * 4; layout++) {
        const size_t to = layout % 8, from = layout / 8 % 8;
        pfat_copy_2d_desc desc = {sizeof desc, .to_pitch = 3 + layout / 64 % 4,
                                  .from_pitch = 3 + layout / 256, .row_bytes = 3, .rows = 5};
        uint8_t bytes[40];
        uint8_t expected[sizeof bytes];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = expected[i] = (uint8_t)i;
        for (size_t row = 0; row < desc.rows; row++)
            memcpy(expected + to + row * desc.to_pitch, bytes + from + row * desc.from_pitch, desc.row_bytes);
        desc.to = (uintptr_t)(bytes + to);
        desc.from = (uintptr_t)(bytes + from);
        assert_ok(pfat_copy_2d(on->stream, &desc));
        assert_ok(pfat_sync(on->stream));
        assert_memory_equal(bytes, expected, sizeof bytes);
    }
}

static void add_one(void *count) {
    ++*(int *)count;
}

static void a_capture_follows_events_into_other_streams(void **state) {
    const rig *on = *state;
    pfat_stream *side = NULL;
    pfat_event *event = NULL;
    pfat_graph *graph = NULL;
    pfat_ptr scratch = 0;
    int count[2] = {0};
    assert_ok(pfat_stream_create(on->device, &side));
    assert_ok(pfat_event_create(on->device, &event));
    assert_ok(pfat_capture_begin(on->stream));
    assert_ok(pfat_stream_alloc(on->stream, sizeof(int), &scratch));
    assert_ok(pfat_stream_callback(on->stream, add_one, count));
    assert_ok(pfat_event_record(event, on->stream));
    assert_ok(pfat_stream_wait(side, event));
    assert_ok(pfat_upload(side, scratch, &count[0], sizeof(int)));
    assert_status(pfat_sync(side), PFAT_ERROR_BUSY);
    assert_ok(pfat_event_record(event, side));
    assert_ok(pfat_stream_wait(on->stream, event));
    assert_ok(pfat_download(on->stream, &count[1], scratch, sizeof(int)));
    assert_ok(pfat_stream_free(on->stream, scratch));
    assert_ok(pfat_capture_end(on->stream, &graph));
    assert_values(count, 0, 0);
    assert_error(pfat_event_sync(event), PFAT_ERROR_INVALID_ARGUMENT, "recorded in a capture");

    assert_ok(pfat_graph_launch(graph, side));
    assert_ok(pfat_graph_launch(graph, side));
    pfat_graph_release(graph);
    assert_ok(pfat_sync(side));
    assert_values(count, 2, 2);
    pfat_event_release(event);
    pfat_stream_release(side);
}

static void a_fault_frees_those_who_wait_for_later_events(void **state) {
    const rig *on = *state;
    pfat_kernel *trap = NULL;
    pfat_event *event = NULL;
    pfat_stream *side = NULL;
    int values[1];
    assert_ok(pfat_module_kernel(on->module, "trap", &trap));
    assert_ok(pfat_event_create(on->device, &event));
    assert_ok(pfat_stream_create(on->device, &side));
    assert_ok(PFAT_LAUNCH(trap, on->stream, pfat_cover(2 * 8, 8), (void *)values));
    pfat_status status = pfat_event_record(event, on->stream);
    status = status ? status : pfat_stream_wait(side, event);
    assert_error(status ? status : pfat_sync(side), PFAT_ERROR_DEVICE_LOST, "trapped");
    pfat_stream_release(side);
    pfat_event_release(event);
    pfat_kernel_release(trap);
}

static void selection_takes_the_best_that_the_processor_has(void **state) {
    const rig *on = *state;
    static const char *const verdicts[][3] = {
        {"x86_64", "x86_64", "native code for x86-64"},
        {"x86_64-v3+vnni", "x86_64-v3", "native code for x86-64 with AVX2"},
        {"x86-64-v4+vnni", "x86_64-v4", "native code for x86-64 with AVX-512"},
        {"arm64+dotprod", "aarch64", "native code for 64-bit Arm"},
    };
    pfat_fatbin *fatbin = pfat_module_fatbin(on->module);
    for (size_t i = 0; i < PF_COUNT(verdicts); i++) {
        const pfat_profile profile = {.struct_size = sizeof profile, .target = verdicts[i][0]};
        pfat_selection *selection = NULL;
        pfat_image_info image = PFAT_SIZED(pfat_image_info);
        assert_ok(pfat_fatbin_select(fatbin, 0, &profile, &selection));
        assert_ok(pfat_fatbin_image_info(fatbin, pfat_selection_choice(selection, 0)->image, &image));
        assert_string_equal(image.target, verdicts[i][1]);
        assert_int_equal(image.kind, PFAT_IMAGE_HOST);
        assert_string_equal(pfat_selection_choice(selection, 0)->reason, verdicts[i][2]);
        assert_contains(pfat_selection_choice(selection, 3)->reason, "it needs");
        pfat_selection_release(selection);
    }
}

/* Each copy has exactly its own size, so that a sanitizer sees any read past it. */
static pfat_status inspect(const uint8_t *bytes, size_t size) {
    uint8_t *copy = malloc(size + !size);
    require(copy);
    pf_host_image image;
    const pfat_status status = pf_host_image_open(memcpy(copy, bytes, size), size, &image);
    free(copy);
    return status;
}

static void damaged_images_are_refused(void **state) {
    const rig *on = *state;
    pfat_bytes image = {0};
    assert_ok(pfat_fatbin_read_image(pfat_module_fatbin(on->module), 0, &image));
    uint8_t *bytes = image.data;
    assert_ok(inspect(bytes, image.size));
    size_t refused = 0;
    for (size_t at = 0; at < image.size; at++) {
        assert_status(inspect(bytes, at), PFAT_ERROR_CORRUPT);
        bytes[at] ^= 0xa5;
        refused += inspect(bytes, image.size) != PFAT_OK;
        bytes[at] ^= 0xa5;
    }
    assert_true(refused > sizeof(pf_host_table));
    bytes[offsetof(Elf64_Ehdr, e_flags)]++;
    assert_error(inspect(bytes, image.size), PFAT_ERROR_VERSION, "upgrade polyfat");
    pfat_bytes_free(&image);
}

int run_driver_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_leaves_no_thread_and_no_handler),
        cmocka_unit_test(it_keeps_to_the_cores_of_the_process),
        rig_test(kernels_do_not_inherit_the_hosts_rounding),
        rig_test(wrong_addresses_are_errors),
        rig_test(a_copy_may_overlap),
        rig_test(a_rectangle_may_overlap),
        rig_test(a_capture_follows_events_into_other_streams),
        rig_test(a_fault_frees_those_who_wait_for_later_events),
        rig_test(selection_takes_the_best_that_the_processor_has),
        rig_test(damaged_images_are_refused),
    };
    return cmocka_run_group_tests_name("driver", tests, NULL, NULL);
}
