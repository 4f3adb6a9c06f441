/* Loading: bad input, lookups, falling back, and the cache. */
#include "common/util.h"
#include "tests/loader/fixture.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOADS "cuModuleLoadData"
#define COMPILES "cuLinkComplete"

enum {
    CUDA_INVALID_IMAGE = 200,
    CUDA_CAPTURE_UNSUPPORTED = 900
};

static pfat_status load_and_look_up(const fixture *self, const void *bytes, size_t size) {
    pfat_module *module = NULL;
    pfat_status status = pfat_module_load(self->device, bytes, size, NULL, &module);
    if (status == PFAT_OK)
        status = look_up(module, NULL, "empty");
    pfat_module_release(module);
    return status;
}

static void what_is_no_fatbin_is_refused(void **state) {
    const fixture *self = *state;
    pfat_module *module = NULL;
    assert_error(load_and_look_up(self, "", 0), PFAT_ERROR_FORMAT, "empty");
    assert_status(load_and_look_up(self, "hello, world", 12), PFAT_ERROR_FORMAT);
    assert_status(load_and_look_up(self, NULL, 12), PFAT_ERROR_INVALID_ARGUMENT);
    assert_error(pfat_module_load_file(self->device, "/nonexistent/a.pfat", NULL, &module), PFAT_ERROR_IO,
                 "a.pfat");
    assert_error(
        pfat_module_load_file(self->device, source_path("tests/fixtures/gfx942.hsaco"), NULL, &module),
        PFAT_ERROR_NO_IMAGE, "no image fits cuda:0");
    assert_contains(pfat_last_error(), "hsaco gfx942");
    assert_contains(pfat_last_error(), "add an image for sm_90");
    assert_int_equal(fake_calls(self->cuda, LOADS), 0);
}

static void nothing_cut_short_reaches_the_driver(void **state) {
    const fixture *self = *state;
    pfat_bytes files[] = {pack_fixtures("a=sm_90a.cubin"),
                          read_file(source_path("tests/fixtures/sm_90a.cubin")),
                          read_file(source_path("tests/fixtures/size.fatbin"))};
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        const long loads = fake_calls(self->cuda, LOADS);
        for (size_t size = 0; size < files[i].size; size++)
            assert_int_not_equal(load_and_look_up(self, files[i].data, size), PFAT_OK);
        assert_int_equal(fake_calls(self->cuda, LOADS), loads);
        assert_ok(load_and_look_up(self, files[i].data, files[i].size));
        pfat_bytes_free(&files[i]);
    }
}

static void no_flipped_bit_reaches_the_driver(void **state) {
    const fixture *self = *state;
    pfat_bytes bytes = pack_fixtures("a=sm_90a.cubin");
    uint8_t *data = bytes.data;
    for (size_t i = 0; i < bytes.size; i++) {
        data[i] ^= (uint8_t)(1U << i % 8);
        if (load_and_look_up(self, data, bytes.size) == PFAT_OK)
            fail_test("damage at byte %zu of %zu went unnoticed", i, bytes.size);
        data[i] ^= (uint8_t)(1U << i % 8);
    }
    assert_int_equal(fake_calls(self->cuda, LOADS), 0);
    pfat_bytes_free(&bytes);
}

static void a_file_cut_after_the_load_gives_an_error(void **state) {
    const fixture *self = *state;
    pfat_bytes bytes = pack_fixtures("a=sm_90a.cubin");
    const char *path = text_of("%s/k.pfat", scratch_dir());
    write_file(path, bytes.data, bytes.size);
    pfat_module *module = NULL;
    assert_ok(pfat_module_load_file(self->device, path, NULL, &module));
    require(truncate(path, 0) == 0);
    assert_error(look_up(module, NULL, "empty"), PFAT_ERROR_CORRUPT, "cut short");
    pfat_module_release(module);
    pfat_bytes_free(&bytes);
}

static void a_missing_kernel_is_told_from_one_for_another_device(void **state) {
    const fixture *self = *state;
    pfat_module *module = fixture_module(self, "here=shapes.cubin there=gfx942.hsaco", NULL);
    assert_error(look_up(module, NULL, "bounded"), PFAT_ERROR_NO_IMAGE, "in unit \"there\"");
    assert_error(look_up(module, NULL, "bonded"), PFAT_ERROR_NOT_FOUND, "the kernels include");
    assert_error(look_up(module, "nowhere", "bounded"), PFAT_ERROR_NOT_FOUND, "no unit \"nowhere\"");
    assert_status(look_up(module, "here", "bounded"), PFAT_ERROR_NOT_FOUND);
    assert_int_equal(report_of(module, 1).state, PFAT_UNIT_NO_IMAGE);
    assert_contains(report_of(module, 1).reasons, "gfx942");
    assert_int_equal(fake_calls(self->cuda, LOADS), 0);
    pfat_module_release(module);

    module = fixture_module(self, "mixed_up=shapes.cubin mixed_up=compute_75.ptx", NULL);
    assert_error(look_up(module, NULL, "bounded"), PFAT_ERROR_NO_IMAGE, "is in image compute_75");
    pfat_module_release(module);
}

static void an_ambiguous_name_lists_the_first_units(void **state) {
    const char *contents = "";
    for (int unit = 0; unit < 10; unit++)
        contents = text_of("%su%d=sm_90a.cubin ", contents, unit);
    pfat_module *module = fixture_module(*state, contents, NULL);
    assert_error(look_up(module, NULL, "empty"), PFAT_ERROR_AMBIGUOUS, "is in 10 units: \"u0\", ");
    assert_contains(pfat_last_error(), "\"u7\" and more; name the one");
    assert_ok(look_up(module, "u9", "empty"));
    pfat_module_release(module);
}

static void kernels_are_found_by_the_names_that_people_write(void **state) {
    const fixture *self = *state;
    const char ptx[] = ".version 8.0\n.target sm_80\n.address_size 64\n"
                       ".entry _Z5scalev() { ret; }\n"
                       ".entry _ZN2ns4tileILi16EEEvv() { ret; }\n"
                       ".entry _ZN2ns4tileILi32EEEvv() { ret; }\n"
                       ".entry _Z3addPf(.param .u64 a) { ret; }\n"
                       ".entry _Z3addPi(.param .u64 a) { ret; }\n"
                       ".entry _Z4pairIfLb1EEvv() { ret; }\n";
    static const char *const names[][2] = {
        {"scale", "_Z5scalev"},
        {"_Z5scalev", "_Z5scalev"},
        {"ns::tile<16>", "_ZN2ns4tileILi16EEEvv"},
        {" ns::tile< 32 >", "_ZN2ns4tileILi32EEEvv"},
        {"add(float *)", "_Z3addPf"},
        {"add(int*)", "_Z3addPi"},
        {"pair<float,true>", "_Z4pairIfLb1EEvv"},
    };
    pfat_module *module = NULL;
    assert_ok(pfat_module_load(self->device, ptx, sizeof ptx, NULL, &module));
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pfat_kernel *kernel = NULL;
        pfat_kernel_info info = PFAT_SIZED(pfat_kernel_info);
        assert_ok(pfat_module_kernel(module, names[i][0], &kernel));
        assert_ok(pfat_kernel_get_info(kernel, &info));
        assert_string_equal(info.signature->name, names[i][1]);
        pfat_kernel_release(kernel);
    }
    assert_error(look_up(module, NULL, "add"), PFAT_ERROR_AMBIGUOUS, "add(float*)");
    assert_status(look_up(module, NULL, "ns::tile<16e1>"), PFAT_ERROR_NOT_FOUND);
    assert_ok(look_up(module, NULL, "ns::tile<0x10u>"));
    assert_error(look_up(module, NULL, "ns::tile<8>"), PFAT_ERROR_NOT_FOUND, "ns::tile<16>");
    pfat_module_release(module);
}

static void loading_can_be_eager_or_forced(void **state) {
    const fixture *self = *state;
    const char *contents = "a=sm_90a.cubin a=compute_75.ptx b=gfx942.hsaco c=shapes.cubin";
    pfat_module_options options = {.struct_size = sizeof options, .flags = PFAT_LOAD_EAGER};
    pfat_module *module = fixture_module(self, contents, &options);
    assert_int_equal(self->cuda->live[FAKE_MODULE], 2);
    assert_string_equal(report_of(module, 0).target, "sm_90a");
    pfat_module_release(module);

    options.force_image = "compute_75";
    module = fixture_module(self, contents, &options);
    assert_int_equal(report_of(module, 0).compilers, PFAT_COMPILER_CUDA_DRIVER);
    assert_int_equal(report_of(module, 2).state, PFAT_UNIT_NO_IMAGE);
    pfat_module_release(module);
}

static void a_failed_unit_says_why_and_can_be_retried(void **state) {
    const fixture *self = *state;
    pfat_module *module = fixture_module(self, "a=sm_90a.cubin a=compute_75.ptx", NULL);
    fake_fail(self->cuda, LOADS, CUDA_INVALID_IMAGE, 3); /* the cubin, the kernel's part, the whole PTX */
    assert_error(look_up(module, NULL, "empty"), PFAT_ERROR_IMAGE_REJECTED, "ptx compute_75: failed");
    const pfat_unit_report failed = report_of(module, 0);
    assert_int_equal(failed.state, PFAT_UNIT_FAILED);

    fake_fail(self->cuda, LOADS, CUDA_INVALID_IMAGE, 1);
    assert_ok(look_up(module, NULL, "empty"));
    assert_string_equal(report_of(module, 0).target, "compute_75");
    assert_contains(report_of(module, 0).reasons, "cubin sm_90a: failed");
    assert_contains(failed.reasons, "ptx compute_75: failed");
    pfat_module_release(module);
}

static pfat_unit_report load_ptx(const fixture *self) {
    pfat_module *module = fixture_module(self, "a=compute_75.ptx", NULL);
    assert_ok(look_up(module, NULL, "empty"));
    const pfat_unit_report report = report_of(module, 0);
    pfat_module_release(module);
    return report;
}

static void a_hit_decodes_nothing_and_a_rejected_entry_is_a_miss(void **state) {
    const fixture *self = *state;
    assert_false(load_ptx(self).cache_hit);
    const pfat_unit_report hit = load_ptx(self);
    assert_true(hit.cache_hit && hit.decode_ms == 0);
    assert_int_equal(fake_calls(self->cuda, COMPILES), 1);

    fake_fail(self->cuda, LOADS, CUDA_INVALID_IMAGE, 2); /* it is offered before the lock, and under it */
    assert_false(load_ptx(self).cache_hit);
    assert_int_equal(fake_calls(self->cuda, COMPILES), 2);
}

static void the_key_has_the_target_and_the_compiler(void **state) {
    fixture *self = *state;
    assert_false(load_ptx(self).cache_hit);
    self->cuda->version = 13010;
    fixture_reopen(self);
    assert_false(load_ptx(self).cache_hit);
    (void)strcpy(self->cuda->devices[0].target, "sm_86");
    fixture_reopen(self);
    assert_false(load_ptx(self).cache_hit);
    assert_true(load_ptx(self).cache_hit);
}

static void a_read_only_folder_serves_another_compiler(void **state) {
    fixture *self = *state;
    assert_false(load_ptx(self).cache_hit);
    self->cuda->version = 13010;
    self->options.cache_read_only_dirs = text_of("/nonexistent:%s", self->options.cache_dir);
    self->options.cache_dir = scratch_dir();
    fixture_reopen(self);
    assert_true(load_ptx(self).cache_hit);

    self->options.cache = PFAT_SWITCH_OFF;
    fixture_reopen(self);
    assert_false(load_ptx(self).cache_hit);
}

static void a_read_only_folder_serves_a_machine_with_no_compiler(void **state) {
    fixture *self = *state;
    assert_false(load_ptx(self).cache_hit);
    self->cuda->version = 12040; /* too old for this PTX */
    fixture_reopen(self);
    pfat_bytes bytes = pack_fixtures("a=compute_75.ptx");
    assert_error(load_and_look_up(self, bytes.data, bytes.size), PFAT_ERROR_NO_IMAGE, "libnvJitLink");

    self->options.cache_read_only_dirs = scratch_dir();
    fixture_reopen(self);
    assert_error(load_and_look_up(self, bytes.data, bytes.size), PFAT_ERROR_NO_IMAGE, "in no cache folder");
    self->options.cache_read_only_dirs = self->options.cache_dir;
    fixture_reopen(self);
    assert_true(load_ptx(self).cache_hit);
    pfat_bytes_free(&bytes);
}

static void a_busy_driver_is_not_the_images_fault(void **state) {
    const fixture *self = *state;
    pfat_module *module = fixture_module(self, "a=sm_90a.cubin a=compute_75.ptx", NULL);
    fake_fail(self->cuda, LOADS, CUDA_CAPTURE_UNSUPPORTED, 1);
    assert_error(look_up(module, NULL, "empty"), PFAT_ERROR_BUSY, "during a capture");
    assert_ok(look_up(module, NULL, "empty"));
    assert_string_equal(report_of(module, 0).target, "sm_90a");
    pfat_module_release(module);
}

static pfat_status compile_for_sm_90(const fixture *self, pfat_fatbin *fatbin, pfat_compile_result *result) {
    const pfat_profile profile = {.struct_size = sizeof profile,
                                  .target = "sm_90",
                                  .compilers = PFAT_COMPILER_NVJITLINK,
                                  .nvjitlink_version = 13000};
    return pfat_runtime_compile(pfat_device_runtime(self->device), fatbin, 0, &profile, result);
}

/* The fake driver's entry is no real cubin. */
static void compiling_ahead_takes_no_entry_that_only_a_driver_can_load(void **state) {
    fixture *self = *state;
    const char ptx[] = ".version 8.0\n.target sm_90a\n.address_size 64\n"
                       ".entry empty() {\nret;\n}\n";
    assert_ok(load_and_look_up(self, ptx, sizeof ptx));
    self->options.cache_read_only_dirs = self->options.cache_dir;
    fixture_reopen(self);
    pfat_fatbin *fatbin = NULL;
    pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
    assert_ok(pfat_fatbin_open(ptx, sizeof ptx, NULL, &fatbin));
    assert_error(compile_for_sm_90(self, fatbin, &result), PFAT_ERROR_NO_IMAGE, "cannot be compiled");
    assert_null(result.code.data);
    pfat_fatbin_release(fatbin);
}

static void an_empty_compiler_log_is_still_text(void **state) {
    pfat_fatbin *fatbin = NULL;
    pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
    assert_ok(pfat_fatbin_open_file(source_path("tests/fixtures/sm_90a.cubin"), NULL, &fatbin));
    assert_ok(compile_for_sm_90(*state, fatbin, &result));
    require(result.log.data);
    assert_string_equal(result.log.data, "");
    pfat_bytes_free(&result.code);
    pfat_bytes_free(&result.log);
    pfat_fatbin_release(fatbin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(what_is_no_fatbin_is_refused),
        loader_test(nothing_cut_short_reaches_the_driver),
        loader_test(no_flipped_bit_reaches_the_driver),
        loader_test(a_file_cut_after_the_load_gives_an_error),
        loader_test(a_missing_kernel_is_told_from_one_for_another_device),
        loader_test(an_ambiguous_name_lists_the_first_units),
        loader_test(kernels_are_found_by_the_names_that_people_write),
        loader_test(loading_can_be_eager_or_forced),
        loader_test(a_failed_unit_says_why_and_can_be_retried),
        loader_test(a_hit_decodes_nothing_and_a_rejected_entry_is_a_miss),
        loader_test(the_key_has_the_target_and_the_compiler),
        loader_test(a_read_only_folder_serves_another_compiler),
        loader_test(a_read_only_folder_serves_a_machine_with_no_compiler),
        loader_test(a_busy_driver_is_not_the_images_fault),
        loader_test(compiling_ahead_takes_no_entry_that_only_a_driver_can_load),
        loader_test(an_empty_compiler_log_is_still_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
