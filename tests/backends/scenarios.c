/* What has gone wrong for other libraries' users, through the public API on the fake drivers. */
#include "tests/fakes/fake.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct machine {
    fake_driver *cuda;
    fake_driver *hip;
    pfat_runtime *runtime;
    pfat_runtime_options options;
} machine;

static machine start_machine(fake_kind cuda, fake_kind hip) {
    machine self = {
        .cuda = fake_load(cuda), .hip = fake_load(hip), .options = PFAT_SIZED(pfat_runtime_options)};
    self.options.backends = "cuda,hip";
    self.options.cuda_library = self.cuda->path;
    self.options.hip_library = self.hip->path;
    self.options.nvjitlink_library = self.options.lower_program = "/nowhere";
    self.options.cache = PFAT_SWITCH_ON;
    self.options.cache_dir = scratch_dir();
    assert_ok(pfat_runtime_create(&self.options, &self.runtime));
    return self;
}

static void stop_machine(const machine *self) {
    pfat_runtime_release(self->runtime);
    fake_assert_clean(self->cuda);
    fake_assert_clean(self->hip);
}

static size_t find_image(const pfat_fatbin *fatbin, const char *target) {
    pfat_image_info info = PFAT_SIZED(pfat_image_info);
    size_t image = 0;
    while (pfat_fatbin_image_info(fatbin, image, &info) == PFAT_OK && strcmp(info.target, target) != 0)
        image++;
    return image;
}

/* A container of the kernel for these targets. */
#define pack(format, ...) pack_targets(format, (const char *[]){__VA_ARGS__, NULL})
static pfat_bytes pack_targets(pfat_format format, const char *const *targets) {
    pfat_fatbin *all = NULL;
    pfat_fatbin *chosen = NULL;
    assert_ok(pfat_fatbin_open_file(build_path("tests/backends/backends-kernels.pfat"), NULL, &all));
    for (const char *const *target = targets; *target; target++)
        if (find_image(all, *target) == pfat_fatbin_image_count(all)) {
            pfat_fatbin_release(all);
            skip_because("there is no compiler for %s", *target);
        }
    assert_ok(pfat_fatbin_create(&chosen));
    pfat_add_options adding = PFAT_SIZED(pfat_add_options);
    adding.flags = PFAT_ADD_KEEP_DUPLICATE;
    pfat_bytes bytes = {0};
    for (; *targets; targets++) {
        assert_ok(pfat_fatbin_read_image(all, find_image(all, *targets), &bytes));
        assert_ok(pfat_fatbin_add(chosen, bytes.data, bytes.size, &adding));
        pfat_bytes_free(&bytes);
    }
    pfat_write_options options = PFAT_SIZED(pfat_write_options);
    options.format = format;
    assert_ok(pfat_fatbin_write(chosen, &options, &bytes));
    pfat_fatbin_release(chosen);
    pfat_fatbin_release(all);
    return bytes;
}

/* A kernel keeps its module, its device and their runtime alive. */
typedef struct loaded {
    pfat_kernel *kernel;
    pfat_device *device;
    pfat_unit_report report;
} loaded;

static pfat_status load(pfat_runtime *runtime, const char *which, pfat_bytes bytes, loaded *out) {
    pfat_module *module = NULL;
    *out = (loaded){.report = PFAT_SIZED(pfat_unit_report)};
    pfat_status status = pfat_device_open(runtime, which, NULL, &out->device);
    if (status == PFAT_OK)
        status = pfat_module_load(out->device, bytes.data, bytes.size, NULL, &module);
    if (status == PFAT_OK)
        status = pfat_module_kernel(module, "scale", &out->kernel);
    if (status == PFAT_OK)
        status = pfat_module_report(module, 0, &out->report);
    pfat_module_release(module);
    pfat_device_release(out->device);
    return status;
}

static pfat_status launch(const loaded *self, pfat_ptr values) {
    return PFAT_LAUNCH(self->kernel, pfat_device_stream(self->device), pfat_cover(32, 32), values, 2.0F);
}

static void assert_runs(pfat_runtime *runtime, const char *which, pfat_bytes bytes, const char *target) {
    loaded result;
    assert_ok(load(runtime, which, bytes, &result));
    assert_string_equal(result.report.target, target);
    assert_ok(launch(&result, 0));
    pfat_kernel_release(result.kernel);
}

/* Drivers before 12.4 cannot unpack zstd. The fake takes nothing but a bare cubin. */
static void an_old_driver_gets_a_compressed_fatbin_decoded(void **state) {
    (void)state;
    static const uint8_t zstd_magic[] = {0x28, 0xB5, 0x2F, 0xFD};
    pfat_fatbin *cubin = NULL;
    pfat_bytes bytes = {0};
    const pfat_write_options options = {.struct_size = sizeof options, .format = PFAT_FORMAT_NVFATBIN};
    assert_ok(pfat_fatbin_open_file(source_path("tests/fixtures/sm_90a-abi7.cubin"), NULL, &cubin));
    assert_ok(pfat_fatbin_write(cubin, &options, &bytes));
    pfat_fatbin_release(cubin);
    assert_non_null(memmem(bytes.data, bytes.size, zstd_magic, sizeof zstd_magic));
    const machine self = start_machine(FAKE_OLD_CUDA, FAKE_HIP);
    self.cuda->version = 12020;
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    const pfat_module_options eager = {.struct_size = sizeof eager, .flags = PFAT_LOAD_EAGER};
    assert_ok(pfat_device_open(self.runtime, "cuda:0", NULL, &device));
    assert_ok(pfat_module_load(device, bytes.data, bytes.size, &eager, &module));
    assert_int_equal(self.cuda->live[FAKE_MODULE], 1);
    pfat_module_release(module);
    pfat_device_release(device);
    stop_machine(&self);
    pfat_bytes_free(&bytes);
}

static void an_old_driver_lacks_only_the_new_features(void **state) {
    (void)state;
    pfat_bytes bytes = pack(PFAT_FORMAT_PFAT, "sm_80", "compute_80", "gfx942");
    const machine self = start_machine(FAKE_OLD_CUDA, FAKE_OLD_HIP);
    assert_runs(self.runtime, "cuda:1", bytes, "compute_80"); /* the cubin is from a later toolkit */
    assert_runs(self.runtime, "hip:0", bytes, "gfx942");
    pfat_device *hopper = NULL;
    pfat_tensor_map map;
    assert_ok(pfat_device_open(self.runtime, "cuda:0", NULL, &hopper));
    assert_true(pfat_device_can(hopper, PFAT_CAN_CLUSTERS | PFAT_CAN_GRAPHS));
    assert_status(
        pfat_tensor_map_encode(hopper, &(pfat_tensor_map_desc)PFAT_SIZED(pfat_tensor_map_desc), &map),
        PFAT_ERROR_UNSUPPORTED);
    pfat_device_release(hopper);
    stop_machine(&self);
    pfat_bytes_free(&bytes);
}

static void note_word_after_the_arguments(void *user, const fake_launch *launch) {
    memcpy(user, launch->params[2], sizeof(uint32_t));
}

/* HIP 5.7 and 6.0 read it for a kernel that has hidden_dynamic_lds_size. */
static void the_shared_size_follows_the_arguments(void **state) {
    (void)state;
    pfat_bytes bytes = pack(PFAT_FORMAT_PFAT, "gfx942");
    const machine self = start_machine(FAKE_CUDA, FAKE_OLD_HIP);
    uint32_t seen = 0;
    self.hip->on_launch = note_word_after_the_arguments;
    self.hip->user = &seen;
    loaded result;
    assert_ok(load(self.runtime, "hip:0", bytes, &result));
    pfat_launch_config config = pfat_cover(32, 32);
    config.shared_bytes = 384;
    assert_ok(PFAT_LAUNCH(result.kernel, pfat_device_stream(result.device), config, (pfat_ptr)0, 2.0F));
    assert_int_equal(seen, 384);
    pfat_kernel_release(result.kernel);
    stop_machine(&self);
    pfat_bytes_free(&bytes);
}

static void an_event_outlives_the_stream_that_recorded_it(void **state) {
    (void)state;
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    pfat_device *device = NULL;
    pfat_stream *stream = NULL;
    pfat_event *event = NULL;
    assert_ok(pfat_device_open(self.runtime, "hip:0", NULL, &device));
    const long streams = self.hip->live[FAKE_STREAM];
    assert_ok(pfat_stream_create(device, &stream));
    assert_ok(pfat_event_create(device, &event));
    assert_ok(pfat_event_record(event, stream));
    pfat_stream_release(stream);
    assert_int_equal(fake_calls(self.hip, "hipStreamSynchronize"), 1);
    assert_ok(pfat_event_sync(event));
    assert_ok(pfat_event_record(event, pfat_device_stream(device)));
    assert_int_equal(self.hip->live[FAKE_STREAM], streams);
    pfat_device_release(device);
    pfat_event_release(event);
    stop_machine(&self);
}

typedef struct capture_scene {
    machine machine;
    pfat_bytes bytes;
    loaded work;
    pfat_stream *stream;
    pfat_event *event;
} capture_scene;

/* A kernel is running on hip:0, and an event follows it. */
static capture_scene start_capture_scene(void) {
    capture_scene scene = {.bytes = pack(PFAT_FORMAT_PFAT, "gfx942", "gfx1100")};
    scene.machine = start_machine(FAKE_CUDA, FAKE_HIP);
    scene.machine.hip->hold_work = true;
    assert_ok(load(scene.machine.runtime, "hip:0", scene.bytes, &scene.work));
    scene.stream = pfat_device_stream(scene.work.device);
    assert_ok(pfat_event_create(scene.work.device, &scene.event));
    assert_ok(launch(&scene.work, 0));
    assert_ok(pfat_event_record(scene.event, scene.stream));
    return scene;
}

static void stop_capture_scene(capture_scene *scene) {
    pfat_event_release(scene->event);
    pfat_kernel_release(scene->work.kernel);
    stop_machine(&scene->machine);
    pfat_bytes_free(&scene->bytes);
}

static void assert_capture_ends_well(pfat_stream *stream) {
    pfat_graph *graph = NULL;
    assert_ok(pfat_capture_end(stream, &graph));
    pfat_graph_release(graph);
}

static void an_earlier_event_can_be_awaited_during_a_capture(void **state) {
    (void)state;
    capture_scene scene = start_capture_scene();
    pfat_stream *other = NULL;
    assert_ok(pfat_stream_create(scene.work.device, &other));
    assert_ok(pfat_capture_begin(scene.stream));
    assert_status(pfat_event_query(scene.event), PFAT_ERROR_BUSY);
    assert_ok(pfat_stream_wait(other, scene.event));
    assert_ok(pfat_event_sync(scene.event));
    assert_ok(pfat_event_query(scene.event));
    assert_capture_ends_well(scene.stream);
    pfat_stream_release(other);
    stop_capture_scene(&scene);
}

static void an_event_never_spoils_a_capture_that_another_library_began(void **state) {
    (void)state;
    capture_scene scene = start_capture_scene();
    pfat_stream *owner = NULL;
    assert_ok(pfat_stream_wrap(scene.work.device, pfat_stream_native(scene.stream), &owner));
    assert_ok(pfat_capture_begin(owner));
    assert_error(pfat_event_sync(scene.event), PFAT_ERROR_UNSUPPORTED, "is being captured");
    assert_capture_ends_well(owner);
    assert_ok(pfat_event_sync(scene.event));
    pfat_stream_release(owner);
    stop_capture_scene(&scene);
}

static void collecting_spares_a_capture_on_another_device(void **state) {
    (void)state;
    capture_scene scene = start_capture_scene();
    loaded retired;
    pfat_device *device = NULL;
    assert_ok(pfat_device_open(scene.machine.runtime, "hip:1", NULL, &device));
    assert_ok(load(scene.machine.runtime, "hip:1", scene.bytes, &retired));
    assert_ok(launch(&retired, 0));
    pfat_kernel_release(retired.kernel);
    assert_ok(pfat_capture_begin(scene.stream));
    assert_ok(pfat_device_collect(device));
    assert_int_equal(scene.machine.hip->live[FAKE_MODULE], 1);
    assert_capture_ends_well(scene.stream);
    pfat_device_release(device);
    stop_capture_scene(&scene);
}

static void an_apu_ranks_last_on_an_old_runtime(void **state) {
    (void)state;
    const machine self = start_machine(FAKE_CUDA, FAKE_OLD_HIP);
    strcpy(self.hip->devices[0].target, "gfx90c:xnack-");
    self.hip->devices[0].integrated = true;
    pfat_device *device = NULL;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    assert_ok(pfat_device_open(self.runtime, "hip", NULL, &device));
    assert_ok(pfat_device_get_info(device, &info));
    assert_string_equal(info.id, "hip:1");
    pfat_device_release(device);
    stop_machine(&self);
}

static void a_sibling_amd_gpu_is_never_substituted(void **state) {
    (void)state;
    pfat_bytes exact = pack(PFAT_FORMAT_PFAT, "gfx1030", "gfx1100");
    pfat_bytes generic = pack(PFAT_FORMAT_PFAT, "gfx1030", "gfx10-3-generic");
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    strcpy(self.hip->devices[0].target, "gfx1032");
    loaded result;
    setenv("HSA_OVERRIDE_GFX_VERSION", "10.3.2", 1);
    assert_error(load(self.runtime, "hip:0", exact, &result), PFAT_ERROR_NO_IMAGE, "gfx1032");
    unsetenv("HSA_OVERRIDE_GFX_VERSION");
    assert_contains(pfat_last_error(), "gfx1030");
    assert_contains(pfat_last_error(), "HSA_OVERRIDE_GFX_VERSION=10.3.2");
    assert_int_equal(fake_calls(self.hip, "hipModuleLoadData"), 0);
    assert_runs(self.runtime, "hip:1", exact, "gfx1100");
    assert_runs(self.runtime, "hip:0", generic, "gfx10-3-generic");
    stop_machine(&self);
    pfat_bytes_free(&exact);
    pfat_bytes_free(&generic);
}

static void generic_code_is_kept_from_an_old_runtime(void **state) {
    (void)state;
    pfat_bytes generic = pack(PFAT_FORMAT_PFAT, "gfx10-3-generic");
    const machine self = start_machine(FAKE_CUDA, FAKE_OLD_HIP);
    strcpy(self.hip->devices[0].target, "gfx1032");
    loaded result;
    assert_error(load(self.runtime, "hip:0", generic, &result), PFAT_ERROR_NO_IMAGE, "6.4");
    stop_machine(&self);
    pfat_bytes_free(&generic);
}

static void a_stub_or_a_broken_gpu_hides_no_other(void **state) {
    (void)state;
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    fake_fail(self.cuda, "cuInit", 34, -1);
    self.hip->devices[0].broken = true;
    pfat_device *device = NULL;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    assert_ok(pfat_device_open(self.runtime, "best", NULL, &device));
    assert_ok(pfat_device_get_info(device, &info));
    assert_string_equal(info.id, "hip:1");
    pfat_device_release(device);
    assert_error(pfat_device_open(self.runtime, "cuda", NULL, &device), PFAT_ERROR_NO_DRIVER, "stub");
    assert_contains(pfat_last_error(), self.cuda->path);
    require(pfat_device_open(self.runtime, "hip:0", NULL, &device) != PFAT_OK);
    assert_contains(pfat_last_error(), "hip:0 is left out");
    stop_machine(&self);
}

static void the_device_that_was_refused_leads_the_message(void **state) {
    (void)state;
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    self.cuda->device_count = 0;
    pfat_device_options options = PFAT_SIZED(pfat_device_options);
    pfat_fatbin *fatbin = NULL;
    pfat_device *device = NULL;
    assert_ok(pfat_fatbin_open_file(source_path("tests/fixtures/sm_75.cubin"), NULL, &fatbin));
    options.must_fit = fatbin;
    assert_error(pfat_device_open(self.runtime, "best", &options, &device), PFAT_ERROR_NO_IMAGE,
                 "usable as \"best\":\nno image fits hip:0");
    assert_contains(pfat_last_error(), "\ncuda: ");
    pfat_fatbin_release(fatbin);
    stop_machine(&self);
}

static void amdgcnspirv_is_linked_once_and_cached(void **state) {
    (void)state;
    pfat_bytes bytes = pack(PFAT_FORMAT_PFAT, "amdgcnspirv");
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    for (int round = 0; round < 2; round++) {
        loaded result;
        assert_ok(load(self.runtime, "hip:1", bytes, &result));
        assert_int_equal(result.report.compilers, PFAT_COMPILER_HIP_LINK);
        assert_int_equal(result.report.cache_hit, round);
        assert_int_equal(fake_calls(self.hip, "hipLinkComplete"), 1);
        assert_ok(launch(&result, 0));
        pfat_kernel_release(result.kernel);
    }
    assert_runs(self.runtime, "hip:0", bytes, "amdgcnspirv");
    assert_int_equal(fake_calls(self.hip, "hipLinkComplete"), 2);
    stop_machine(&self);
    pfat_bytes_free(&bytes);
}

static void each_failed_image_gives_way_to_the_next(void **state) {
    (void)state;
    pfat_bytes bytes = pack(PFAT_FORMAT_PFAT, "gfx1100", "amdgcnspirv", "amdgcnspirv", "sm_80", "compute_80");
    const machine self = start_machine(FAKE_CUDA, FAKE_HIP);
    loaded result;
    fake_fail(self.hip, "hipLinkComplete", 9, 3);
    assert_error(load(self.runtime, "hip:0", bytes, &result), PFAT_ERROR_COMPILE, "comgr without SPIR-V");
    assert_ok(load(self.runtime, "hip:0", bytes, &result)); /* the third failure, and then its twin */
    assert_contains(result.report.reasons, "failed: HIP cannot compile amdgcnspirv");
    assert_int_equal(fake_calls(self.hip, "hipLinkComplete"), 4);
    pfat_kernel_release(result.kernel);
    fake_fail(self.hip, "hipModuleLoadData", 209, 1);
    assert_runs(self.runtime, "hip:1", bytes, "amdgcnspirv");
    fake_fail(self.cuda, "cuModuleLoadData", 200, 1);
    assert_runs(self.runtime, "cuda:1", bytes, "compute_80");
    stop_machine(&self);
    pfat_bytes_free(&bytes);
}

/* ---- Two vendors and four devices from several threads ---- */

enum {
    DEVICES = 4,
    THREADS = 8,
    ROUNDS = 50
};

typedef struct shared_work {
    machine machine;
    loaded kernels[DEVICES];
} shared_work;

/* Stands in for the kernel: writes which device ran it. */
static void sign_result(void *user, const fake_launch *call) {
    int *result = NULL;
    memcpy((void *)&result, call->params[0], sizeof result);
    *result = *(const int *)user + call->device;
}

static pfat_status ask_device(const loaded *kernel, int *out_number) {
    pfat_stream *stream = pfat_device_stream(kernel->device);
    pfat_ptr result = 0;
    if (pfat_alloc(kernel->device, sizeof *out_number, &result) || launch(kernel, result) ||
        pfat_download(stream, out_number, result, sizeof *out_number) || pfat_sync(stream))
        return PFAT_ERROR_DRIVER;
    return pfat_free(kernel->device, result);
}

static const char *use_devices_in_turn(void *context, int thread) {
    const shared_work *work = context;
    const int own_context = thread % 3 - 1;
    const int own_device = thread % 2;
    work->machine.cuda->set_current(own_context);
    work->machine.hip->set_current(own_device);
    for (int turn = thread; turn < thread + ROUNDS * DEVICES; turn++) {
        int number = -1;
        if (ask_device(&work->kernels[turn % DEVICES], &number))
            return pfat_last_error();
        if (number != turn % DEVICES)
            return "the kernel ran on another device";
        if (work->machine.cuda->current() != own_context || work->machine.hip->current() != own_device)
            return "the thread's current device has changed";
    }
    return NULL;
}

static void every_call_reaches_its_own_device(void **state) {
    (void)state;
    static const char *const ids[DEVICES] = {"cuda:0", "cuda:1", "hip:0", "hip:1"};
    static int first_numbers[] = {0, 2};
    pfat_bytes bytes = pack(PFAT_FORMAT_PFAT, "sm_90", "sm_80", "gfx942", "gfx1100");
    shared_work work = {.machine = start_machine(FAKE_CUDA, FAKE_HIP)};
    fake_driver *const fakes[] = {work.machine.cuda, work.machine.hip};
    for (int i = 0; i < DEVICES; i++) {
        assert_int_equal(fake_calls(work.machine.hip, "hipInit"), i > 2);
        assert_ok(load(work.machine.runtime, ids[i], bytes, &work.kernels[i]));
        fakes[i / 2]->on_launch = sign_result;
        fakes[i / 2]->user = &first_numbers[i / 2];
    }
    run_threads(THREADS, use_devices_in_turn, &work);
    assert_int_equal(fakes[0]->launches + fakes[1]->launches, THREADS * ROUNDS * DEVICES);
    for (int i = 0; i < DEVICES; i++)
        pfat_kernel_release(work.kernels[i].kernel);
    stop_machine(&work.machine);
    pfat_bytes_free(&bytes);
}

/* ---- Forks and exits ---- */

typedef struct child_work {
    machine machine;
    pfat_bytes bytes;
    loaded kernels[2];
} child_work;

static const char *const first_devices[] = {"cuda:0", "hip:0"};

static void load_in_child(void *context) {
    const child_work *work = context;
    assert_runs(work->machine.runtime, "cuda:0", work->bytes, "sm_90");
    assert_runs(work->machine.runtime, "hip:0", work->bytes, "gfx942");
}

static void fail_to_load_in_child(void *context) {
    const child_work *work = context;
    pfat_runtime *fresh = NULL;
    loaded result;
    assert_ok(pfat_runtime_create(&work->machine.options, &fresh));
    for (int i = 0; i < 2; i++) {
        assert_error(launch(&work->kernels[i], 0), PFAT_ERROR_FORKED, "forked after init");
        assert_status(load(work->machine.runtime, first_devices[i], work->bytes, &result), PFAT_ERROR_FORKED);
        assert_error(load(fresh, first_devices[i], work->bytes, &result), PFAT_ERROR_FORKED,
                     "forked after init");
        pfat_kernel_release(work->kernels[i].kernel);
    }
    size_t count = 0;
    assert_status(pfat_runtime_device_count(work->machine.runtime, &count), PFAT_ERROR_FORKED);
    assert_error(pfat_runtime_device_count(fresh, &count), PFAT_ERROR_FORKED, "forked after init");
    assert_string_equal(work->machine.hip->misuse, "");
}

static child_work exiting;

static void release_at_exit(void) {
    exiting.machine.cuda->shut_down = exiting.machine.hip->shut_down = true;
    pfat_set_error(PFAT_OK, "untouched");
    for (int i = 0; i < 2; i++)
        pfat_kernel_release(exiting.kernels[i].kernel);
    pfat_runtime_release(exiting.machine.runtime);
    pfat_bytes_free(&exiting.bytes);
    if (strcmp(pfat_last_error(), "untouched") != 0 ||
        fake_calls(exiting.machine.cuda, "cuDevicePrimaryCtxRelease") != 1)
        _exit(1);
    exiting = (child_work){0}; /* what polyfat did not free is now a leak to the sanitizer */
}

static void exit_with_modules_loaded(void *context) {
    exiting = *(child_work *)context;
    *(child_work *)context = (child_work){0};
    for (int i = 0; i < 2; i++) {
        assert_ok(load(exiting.machine.runtime, first_devices[i], exiting.bytes, &exiting.kernels[i]));
        assert_ok(launch(&exiting.kernels[i], 0));
    }
    require(atexit(release_at_exit) == 0);
    exit(0);
}

/* First, while this process has opened no driver. */
static void forks_and_exits(void **state) {
    (void)state;
    child_work work = {.bytes = pack(PFAT_FORMAT_PFAT, "sm_90", "gfx942")};
    work.machine = start_machine(FAKE_CUDA, FAKE_HIP);
    assert_int_equal(wait_for_child(start_child(load_in_child, &work)), 0);
    assert_int_equal(wait_for_child(start_child(exit_with_modules_loaded, &work)), 0);

    for (int i = 0; i < 2; i++)
        assert_ok(load(work.machine.runtime, first_devices[i], work.bytes, &work.kernels[i]));
    assert_int_equal(wait_for_child(start_child(fail_to_load_in_child, &work)), 0);
    for (int i = 0; i < 2; i++) {
        assert_ok(launch(&work.kernels[i], 0));
        pfat_kernel_release(work.kernels[i].kernel);
    }
    stop_machine(&work.machine);
    pfat_bytes_free(&work.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forks_and_exits),
        cmocka_unit_test(an_old_driver_gets_a_compressed_fatbin_decoded),
        cmocka_unit_test(an_old_driver_lacks_only_the_new_features),
        cmocka_unit_test(the_shared_size_follows_the_arguments),
        cmocka_unit_test(an_event_outlives_the_stream_that_recorded_it),
        cmocka_unit_test(an_earlier_event_can_be_awaited_during_a_capture),
        cmocka_unit_test(an_event_never_spoils_a_capture_that_another_library_began),
        cmocka_unit_test(collecting_spares_a_capture_on_another_device),
        cmocka_unit_test(an_apu_ranks_last_on_an_old_runtime),
        cmocka_unit_test(a_sibling_amd_gpu_is_never_substituted),
        cmocka_unit_test(generic_code_is_kept_from_an_old_runtime),
        cmocka_unit_test(a_stub_or_a_broken_gpu_hides_no_other),
        cmocka_unit_test(the_device_that_was_refused_leads_the_message),
        cmocka_unit_test(amdgcnspirv_is_linked_once_and_cached),
        cmocka_unit_test(each_failed_image_gives_way_to_the_next),
        cmocka_unit_test(every_call_reaches_its_own_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
