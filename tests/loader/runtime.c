/* Options, the environment, logging, and finding devices. */
#include "common/util.h"
#include "loader/settings.h"
#include "tests/loader/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *id_of(const fixture *self, const char *which, const pfat_device_options *options) {
    pfat_device *device = NULL;
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    assert_ok(pfat_device_open(pfat_device_runtime(self->device), which, options, &device));
    assert_ok(pfat_device_get_info(device, &info));
    pfat_device_release(device);
    return text_of("%s", info.id);
}

static void devices_are_named_in_many_ways(void **state) {
    const fixture *self = *state;
    pfat_device_info second = PFAT_SIZED(pfat_device_info);
    assert_ok(pfat_runtime_device_info(pfat_device_runtime(self->device), 1, &second));
    assert_string_equal(id_of(self, NULL, NULL), "cuda:0");
    assert_string_equal(id_of(self, "CUDA", NULL), "cuda:0");
    assert_string_equal(id_of(self, "cuda:1", NULL), "cuda:1");
    assert_string_equal(id_of(self, second.uuid, NULL), "cuda:1");
    assert_string_equal(id_of(self, text_of("GPU-%s", second.uuid), NULL), "cuda:1");

    pfat_runtime *runtime = pfat_device_runtime(self->device);
    pfat_device *device = self->device;
    assert_error(pfat_device_open(runtime, "cuda:7", NULL, &device), PFAT_ERROR_NO_DEVICE, "there is cuda:1");
    assert_null(device);
    assert_error(pfat_device_open(runtime, "hip:0", NULL, &device), PFAT_ERROR_NO_DRIVER, "POLYFAT_BACKENDS");
    assert_status(pfat_device_open(runtime, "cpu", NULL, &device), PFAT_ERROR_NO_DEVICE);
    const char *const nonsense[] = {"", "cuda:", "cuda:-1", "cuda:1x", "vulkan:0", "abc"};
    for (size_t i = 0; i < PF_COUNT(nonsense); i++)
        assert_error(pfat_device_open(runtime, nonsense[i], NULL, &device), PFAT_ERROR_INVALID_ARGUMENT,
                     "cuda:0");
}

static void best_prefers_a_discrete_gpu_that_fits(void **state) {
    fixture *self = *state;
    fixture_close(self);
    self->cuda->devices[0].integrated = true;
    fixture_reopen(self);
    assert_string_equal(id_of(self, "best", NULL), "cuda:1");

    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_open_file(source_path("tests/fixtures/sm_90a.cubin"), NULL, &fatbin));
    const pfat_device_options options = {.struct_size = sizeof options, .must_fit = fatbin};
    assert_string_equal(id_of(self, "best", &options), "cuda:0");
    pfat_device *device = NULL;
    assert_error(pfat_device_open(pfat_device_runtime(self->device), "cuda:1", &options, &device),
                 PFAT_ERROR_NO_IMAGE, "sm_90a");
    pfat_fatbin_release(fatbin);
}

static void listing_creates_no_context_and_opening_loads_one_vendor(void **state) {
    fixture *self = *state;
    const fake_driver *hip = fake_load(FAKE_HIP);
    self->options.backends = "cuda, hip";
    self->options.hip_library = hip->path;
    fixture_reopen(self);
    assert_string_equal(id_of(self, "best", NULL), "cuda:0");
    assert_int_equal(fake_calls(hip, "hipInit"), 0);

    size_t count = 0;
    assert_ok(pfat_runtime_device_count(pfat_device_runtime(self->device), &count));
    assert_int_equal(count, 4);
    assert_int_equal(self->cuda->live[FAKE_CONTEXT], 1);
}

static pfat_runtime_options settings_with(const char *variable, const char *value,
                                          const pfat_runtime_options *options) {
    pfat_runtime_options settings;
    setenv(variable, value, 1);
    assert_ok(pf_settings_resolve(options, &settings));
    unsetenv(variable);
    pf_settings_free(&settings);
    return settings;
}

static void sizes_are_read_as_people_write_them(void **state) {
    (void)state;
    const uint64_t fallback = 2ULL << 30;
    const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {{"4096", 4096},        {"512K", 512U << 10}, {"500m", 500U << 20},
                 {"1.5 GiB", 3U << 29}, {"3GB", 3ULL << 30},  {"lots", fallback},
                 {"-1", fallback},      {"10Q", fallback},    {"99999999999T", fallback}};
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        assert_int_equal(settings_with("POLYFAT_CACHE_MAX_SIZE", cases[i].text, NULL).cache_max_size,
                         cases[i].bytes);
}

static void an_option_wins_over_its_variable(void **state) {
    (void)state;
    const pfat_runtime_options options = {.struct_size = sizeof options,
                                          .log_level = PFAT_LOG_ERROR,
                                          .cache = PFAT_SWITCH_ON,
                                          .cache_max_size = 7};
    assert_int_equal(settings_with("POLYFAT_CACHE_DISABLE", "1", NULL).cache, PFAT_SWITCH_OFF);
    assert_int_equal(settings_with("POLYFAT_CACHE_DISABLE", "0", NULL).cache, PFAT_SWITCH_ON);
    assert_int_equal(settings_with("POLYFAT_CACHE_DISABLE", "1", &options).cache, PFAT_SWITCH_ON);
    assert_int_equal(settings_with("POLYFAT_CACHE_MAX_SIZE", "1G", &options).cache_max_size, 7);
    assert_int_equal(settings_with("POLYFAT_LOG", "DEBUG", NULL).log_level, PFAT_LOG_DEBUG);
    assert_int_equal(settings_with("POLYFAT_LOG", "1", NULL).log_level, PFAT_LOG_INFO);
    assert_int_equal(settings_with("POLYFAT_LOG", "debug", &options).log_level, PFAT_LOG_ERROR);

    const pfat_runtime_options mistyped = {.struct_size = sizeof mistyped, .backends = "cuda,rocm"};
    pfat_runtime *runtime = NULL;
    assert_error(pfat_runtime_create(&mistyped, &runtime), PFAT_ERROR_INVALID_ARGUMENT, "\"rocm\"");
}

static void structs_may_be_older_or_newer(void **state) {
    const fixture *self = *state;
    struct {
        pfat_runtime_options known;
        uint64_t future;
    } newer = {.known.struct_size = sizeof newer};
    pfat_runtime *runtime = NULL;
    assert_ok(pfat_runtime_create(&newer.known, &runtime));
    pfat_runtime_release(runtime);
    newer.future = 1;
    assert_error(pfat_runtime_create(&newer.known, &runtime), PFAT_ERROR_UNSUPPORTED, "upgrade");

    pfat_device_info older = {.struct_size = offsetof(pfat_device_info, backend), .backend = "untouched"};
    assert_ok(pfat_device_get_info(self->device, &older));
    assert_string_equal(older.id, "cuda:0");
    assert_string_equal(older.backend, "untouched");
    older.struct_size = 0;
    assert_error(pfat_device_get_info(self->device, &older), PFAT_ERROR_INVALID_ARGUMENT, "PFAT_SIZED");
}

static void keep_message(void *user, pfat_log_level level, const char *message) {
    *(const char **)user = text_of("%s[%d %s]", *(const char **)user, (int)level, message);
}

static void keep_step(void *user, const pfat_trace_event *event) {
    *(const char **)user =
        text_of("%s<%s %s %s>", *(const char **)user, event->step, event->subject, event->device);
}

static void load_and_launch(const fixture *self) {
    pfat_kernel *kernel = fixture_ptx_kernel(self, "k", ".entry k() { ret; }");
    assert_ok(PFAT_LAUNCH(kernel, self->stream, pfat_cover(1, 1)));
    pfat_kernel_release(kernel);
}

static void each_runtime_has_its_own_log_and_trace(void **state) {
    fixture *self = *state;
    const char *heard = "";
    fixture other = *self;
    other.device = NULL;
    other.options.log = keep_message;
    other.options.trace = keep_step;
    other.options.user = (void *)&heard;
    other.options.log_level = PFAT_LOG_INFO;
    other.options.cache_dir = scratch_dir();
    fixture_reopen(&other);
    heard = "";
    load_and_launch(self);
    assert_string_equal(heard, "");
    load_and_launch(&other);
    assert_contains(heard, "<decode default cuda:0><compile default cuda:0>");
    assert_contains(heard, "<driver default cuda:0>[4 unit \"default\" for sm_90: ptx compute_80, compiled");
    assert_contains(heard, "<launch k cuda:0>");
    fixture_close(&other);
}

static pfat_bytes stderr_of_a_load(fixture *self) {
    const char *path = text_of("%s/stderr", scratch_dir());
    FILE *file = fopen(path, "we");
    const int original = dup(STDERR_FILENO);
    require(file && original >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    fixture_reopen(self);
    load_and_launch(self);
    require(dup2(original, STDERR_FILENO) >= 0);
    close(original);
    (void)fclose(file);
    return read_file(path);
}

static void the_library_prints_only_when_asked(void **state) {
    unsetenv("POLYFAT_LOG");
    pfat_bytes quiet = stderr_of_a_load(*state);
    setenv("POLYFAT_LOG", "info", 1);
    pfat_bytes chatty = stderr_of_a_load(*state);
    unsetenv("POLYFAT_LOG");
    assert_int_equal(quiet.size, 0);
    assert_contains(chatty.data, "polyfat: info: opened cuda:0");
    pfat_bytes_free(&quiet);
    pfat_bytes_free(&chatty);
}

static void a_long_message_keeps_its_cause_and_its_remedy(void **state) {
    (void)state;
    assert_status(pfat_set_error(PFAT_ERROR_COMPILE, "cause%20000sremedy", ""), PFAT_ERROR_COMPILE);
    pfat_set_error(PFAT_ERROR_COMPILE, "outer: %s", pfat_last_error());
    assert_contains(pfat_last_error(), "outer: cause");
    assert_string_equal(strrchr(pfat_last_error(), ' '), " remedy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(devices_are_named_in_many_ways),
        loader_test(best_prefers_a_discrete_gpu_that_fits),
        loader_test(listing_creates_no_context_and_opening_loads_one_vendor),
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(an_option_wins_over_its_variable),
        loader_test(structs_may_be_older_or_newer),
        loader_test(each_runtime_has_its_own_log_and_trace),
        loader_test(the_library_prints_only_when_asked),
        cmocka_unit_test(a_long_message_keeps_its_cause_and_its_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
