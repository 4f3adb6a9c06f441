/* What is particular to the OpenCL backend. The conformance suite covers the rest of it. */
#include "backends/opencl/api.h"
#include "backends/spirv/divergence.h"
#include "common/util.h"
#include "tests/spirv/opencl_shim.h"
#include "tests/spirv/patch.h"
#include "tests/spirv/references.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    NO_SVM = 1 << 20,
    EXEC_KERNEL = 1
};

static shim_state *shim;

static const char *shim_path(void) {
    return build_path("lib/fakes/libopencl-shim.so");
}

static int reset_shim(void **state) {
    (void)state;
    void *library = dlopen(shim_path(), RTLD_NOW | RTLD_NODELETE);
    require(library);
    shim = dlsym(library, "opencl_shim");
    require(shim);
    *shim = (shim_state){0};
    return 0;
}

static pfat_status open_device(const char *library, pfat_device **out_device) {
    pfat_runtime *runtime =
        fresh_runtime((pfat_runtime_options){.opencl_library = library, .backends = "opencl"});
    const pfat_status status = pfat_device_open(runtime, "opencl", NULL, out_device);
    pfat_runtime_release(runtime);
    return status;
}

static harness open_shim(void) {
    pfat_device *device = NULL;
    assert_ok(open_device(shim_path(), &device));
    const harness test = harness_open(device, "tests/spirv/small.pfat");
    pfat_device_release(device); /* the module holds it */
    return test;
}

/* Whether a value read before a barrier survives being overwritten after it. */
static bool reverses_in_place(harness *test) {
    uint32_t data[BLOCK];
    uint32_t got[BLOCK];
    random_words(test, data, BLOCK);
    use_kernel(test, "reverse");
    const struct {
        pfat_ptr data;
    } argument = {device_buffer(test, data, sizeof data)};
    RUN(test, one_block(), argument);
    fetch(test, got, argument.data, sizeof got);
    bool right = true;
    for (int i = 0; i < BLOCK; i++)
        right = right && got[i] == data[BLOCK - 1 - i];
    return right;
}

/* First, while this process has no PoCL. */
static void spirv_alone_runs_on_the_cpu_through_an_installed_pocl(void **state) {
    (void)state;
    const char *folder = scratch_dir();
    write_file(text_of("%s/pocl.icd", folder), POLYFAT_POCL_LIBRARY, strlen(POLYFAT_POCL_LIBRARY));
    setenv("OCL_ICD_VENDORS", folder, 1);
    pfat_runtime *runtime =
        fresh_runtime((pfat_runtime_options){.backends = "cpu,opencl", .lower_program = "/nowhere"});
    pfat_device *device = NULL;
    assert_ok(pfat_device_open(runtime, "cpu:0", NULL, &device));
    harness test = harness_open(device, SPIRV_CORPUS);
    assert_null(dlopen(POLYFAT_POCL_LIBRARY, RTLD_NOW | RTLD_NOLOAD));
    check_local_arguments(&test);
    harness_reset(&test);
    check_by_value(&test);
    harness_close(&test);
    pfat_device_release(device);

    assert_ok(pfat_device_open(runtime, "best", NULL, &device));
    test = harness_open(device, "tests/spirv/small.pfat");
    assert_true(reverses_in_place(&test));
    pfat_unit_report report = PFAT_SIZED(pfat_unit_report);
    assert_ok(pfat_module_report(test.module, 0, &report));
    assert_int_equal(report.compilers, PFAT_COMPILER_POCL);
    harness_close(&test);
    pfat_device_release(device);
    pfat_runtime_release(runtime);
    unsetenv("OCL_ICD_VENDORS");
}

static void every_pocl_gets_the_workarounds(void **state) {
    (void)state;
    shim->driver_version = "8.0";
    harness test = open_shim();
    assert_true(reverses_in_place(&test));
    assert_int_equal(shim->indirect_permissions, 3);
    harness_close(&test);
}

static void many_small_buffers_share_the_drivers_allocations(void **state) {
    (void)state;
    enum {
        COUNT = 2000
    };
    *shim = (shim_state){.extensions = "cl_khr_il_program",
                         .svm_capabilities = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
    harness test = open_shim();
    static pfat_ptr buffers[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_ok(pfat_stream_alloc(test.stream, 4 + 4 * (i % 100), &buffers[i]));
        assert_int_equal(buffers[i] % 256, 0);
        assert_ok(pfat_memset32(test.stream, buffers[i], i, 1 + i % 100));
    }
    assert_true(reverses_in_place(&test));
    assert_in_range(shim->pointers_declared, 1, COUNT / 4);
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t expected[] = {i};
        assert_buffer(&test, buffers[i], expected);
        assert_ok(i % 2 ? pfat_free(test.device, buffers[i]) : pfat_stream_free(test.stream, buffers[i]));
        assert_error(pfat_free(test.device, buffers[i]), PFAT_ERROR_INVALID_ARGUMENT, "released already");
    }
    harness_close(&test);
}

static void the_largest_allocation_is_allowed_and_named(void **state) {
    (void)state;
    *shim = (shim_state){.extensions = "cl_khr_il_program", .largest_allocation = 1 << 20};
    harness test = open_shim();
    pfat_ptr buffer = 0;
    assert_ok(pfat_alloc(test.device, 1 << 20, &buffer));
    assert_ok(pfat_free(test.device, buffer));
    assert_error(pfat_alloc(test.device, (1 << 20) + 1, &buffer), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "at most 1048576 bytes at once");
    harness_close(&test);
}

static void intel_takes_more_spirv_than_it_says(void **state) {
    (void)state;
    *shim = (shim_state){.il_version = "SPIR-V_1.2 ", .vendor_id = 0x8086, .device_type = CL_DEVICE_TYPE_GPU};
    harness test = open_shim();
    assert_true(reverses_in_place(&test));
    harness_close(&test);
}

static void set_flag(void *flag) {
    atomic_store((atomic_int *)flag, 1);
}

static void coarse_svm_is_enough(void **state) {
    (void)state;
    *shim = (shim_state){.extensions = "cl_khr_il_program",
                         .svm_capabilities = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
                         .execution_capabilities = EXEC_KERNEL};
    harness test = open_shim();
    assert_false(pfat_device_can(test.device, PFAT_CAN_MANAGED_MEMORY));
    assert_false(pfat_device_can(test.device, PFAT_CAN_REGISTER_MEMORY));
    void *host = NULL;
    assert_ok(pfat_host_alloc(test.device, 100, 0, &host));
    const pfat_ptr other = device_buffer(&test, NULL, 64);
    assert_true(reverses_in_place(&test));
    assert_int_equal(shim->pointers_declared, 2);

    atomic_int called = 0;
    const uint32_t expected[] = {0xa5a5a5a5, 7, 7, 0xa5a5a5a5};
    assert_ok(pfat_stream_callback(test.stream, set_flag, &called));
    assert_ok(pfat_memset32(test.stream, other + 4, 7, 2));
    assert_buffer(&test, other, expected);
    assert_int_equal(atomic_load(&called), 1);
    assert_ok(pfat_host_free(test.device, host));
    harness_close(&test);
}

static void wrong_addresses_are_errors_not_crashes(void **state) {
    (void)state;
    harness test = open_shim();
    char bytes[64] = {0};
    const pfat_ptr buffer = device_buffer(&test, NULL, 32);
    assert_int_equal(buffer % 256, 0);
    assert_error(pfat_upload(test.stream, buffer + 1, bytes, 32), PFAT_ERROR_INVALID_ARGUMENT,
                 "past the end");
    assert_error(pfat_download(test.stream, bytes, 4096, 8), PFAT_ERROR_INVALID_ARGUMENT, "not in memory");
    assert_error(pfat_memset32(test.stream, buffer, 0, 9), PFAT_ERROR_INVALID_ARGUMENT, "past the end");
    assert_error(pfat_copy(test.stream, buffer + 4, buffer, 16), PFAT_ERROR_INVALID_ARGUMENT, "overlap");
    assert_error(pfat_free(test.device, buffer + 8), PFAT_ERROR_INVALID_ARGUMENT, "did not come from");
    assert_error(pfat_host_free(test.device, (void *)buffer), PFAT_ERROR_INVALID_ARGUMENT,
                 "did not come from");
    pfat_ptr huge = 0;
    assert_error(pfat_alloc(test.device, SIZE_MAX - 8, &huge), PFAT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "cannot allocate");
    harness_close(&test);
}

static void a_rectangle_that_overlaps_any_of_its_rows_is_refused(void **state) {
    (void)state;
    harness test = open_shim();
    const pfat_ptr buffer = device_buffer(&test, NULL, 256);
    pfat_copy_2d_desc desc = {sizeof desc,      .to_pitch = 16, .from = buffer + 64,
                              .from_pitch = 16, .row_bytes = 8, .rows = 4};
    for (int shift = -64; shift <= 64; shift++) {
        desc.to = desc.from + shift;
        if (abs(shift) % 16 == 8 || abs(shift) > 56) /* between the rows, or beyond them */
            assert_ok(pfat_copy_2d(test.stream, &desc));
        else
            assert_error(pfat_copy_2d(test.stream, &desc), PFAT_ERROR_INVALID_ARGUMENT, "overlap");
    }
    assert_ok(pfat_sync(test.stream));
    harness_close(&test);
}

static void set_flag_late(void *argument) {
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    set_flag(*(void **)argument);
}

static void a_device_waits_for_what_others_enqueue_on_its_streams(void **state) {
    (void)state;
    pfat_device *device = NULL;
    assert_ok(open_device(POLYFAT_POCL_LIBRARY, &device));
    void *library = dlopen(POLYFAT_POCL_LIBRARY, RTLD_NOW);
    require(library);
    void *address = pf_cl_library_extension(library, "clIcdGetPlatformIDsKHR");
    cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *) = NULL;
    memcpy((void *)&get_platforms, (const void *)&address, sizeof address);
    cl_platform_id platform = NULL;
    pf_cl_api api;
    require(get_platforms(1, &platform, NULL) == CL_SUCCESS && pf_cl_api_bind(library, platform, &api));

    static atomic_int done;
    void *flag = &done;
    require(api.clEnqueueNativeKernel(pfat_stream_native(pfat_device_stream(device)), set_flag_late,
                                      (void *)&flag, sizeof flag, 0, NULL, NULL, 0, NULL,
                                      NULL) == CL_SUCCESS);
    assert_ok(pfat_device_sync(device));
    assert_int_equal(atomic_load(&done), 1);
    pfat_device_release(device);
}

/* Frees the module. The refusal may come from reading the image, choosing it or compiling it. */
static void assert_refused(pfat_bytes spirv, const char *reason) {
    pfat_device *device = NULL;
    pfat_module *module = NULL;
    const pfat_module_options eager = {.struct_size = sizeof eager, .flags = PFAT_LOAD_EAGER};
    assert_ok(open_device(shim_path(), &device));
    assert_int_not_equal(pfat_module_load(device, spirv.data, spirv.size, &eager, &module), PFAT_OK);
    assert_contains(pfat_last_error(), reason);
    pfat_device_release(device);
    pfat_bytes_free(&spirv);
}

static void the_driver_never_sees_what_it_cannot_take(void **state) {
    (void)state;
    for (size_t i = 0; i < unsupported_count; i++)
        assert_refused(unsupported[i].make(), unsupported[i].reason);
    assert_refused(unit_spirv(EXTRAS, "image"), "images (OpTypeImage)");
    shim->extensions = "cl_khr_il_program";
    assert_refused(unit_spirv(SPIRV_CORPUS, "arithmetic"), "Float64");
    shim->il_version = "SPIR-V_1.0 SPIR-V_1.2 SPIR-V_1.1";
    assert_refused(unit_spirv(SPIRV_CORPUS, "lower_kernels"), "1.2");
    assert_int_equal(shim->modules_seen, 0);
}

static void warp_functions_that_pocl_would_get_wrong_are_refused(void **state) {
    (void)state;
    assert_refused(unit_spirv(EXTRAS, "warp_in_branch"), "partial has a warp function under a condition");
    assert_refused(unit_spirv(EXTRAS, "warp_in_loop"), "partial has a warp function under a condition");

    pfat_bytes bytes = unit_spirv(EXTRAS, "warp_for_all");
    const char *function = "";
    assert_ok(pf_spirv_find_partial_subgroup_use(&(pf_spirv){bytes.data, bytes.size / sizeof(uint32_t)},
                                                 &function));
    assert_null(function);
    pfat_bytes_free(&bytes);
}

static void a_failed_build_gives_its_log(void **state) {
    (void)state;
    assert_refused(unit_spirv(EXTRAS, "import"), "defined_elsewhere");
}

static void an_ignored_sigchld_is_named(void **state) {
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    assert_refused(unit_spirv(SPIRV_CORPUS, "lower_kernels"), "ignores SIGCHLD");
    signal(SIGCHLD, SIG_DFL);
}

static void unusable_drivers_and_devices_are_explained(void **state) {
    (void)state;
    pfat_device *device = NULL;
    assert_int_not_equal(open_device("/nonexistent/libdriver.so", &device), PFAT_OK);
    assert_contains(pfat_last_error(), "/nonexistent/libdriver.so");
    assert_int_not_equal(open_device("libm.so.6", &device), PFAT_OK);
    assert_contains(pfat_last_error(), "no OpenCL platform");
    *shim = (shim_state){.il_version = ""};
    assert_error(open_device(shim_path(), &device), PFAT_ERROR_NO_DEVICE, "takes no SPIR-V");
    *shim = (shim_state){.extensions = "cl_khr_il_program", .svm_capabilities = NO_SVM};
    assert_error(open_device(shim_path(), &device), PFAT_ERROR_NO_DEVICE, "neither shared virtual memory");
}

/* The devices found when the shim is installed as a vendor's driver, beside the PoCL that it has loaded. */
static size_t count_with_installed_shim(const char **out_message) {
    const char *folder = scratch_dir();
    const char *line = text_of("%s\r\n", shim_path());
    write_file(text_of("%s/shim.icd", folder), line, strlen(line));
    write_file(text_of("%s/twin.icd", folder), line, strlen(line));
    write_file(text_of("%s/empty.icd", folder), "", 0);
    setenv("OCL_ICD_VENDORS", folder, 1);
    pfat_runtime *runtime = fresh_runtime((pfat_runtime_options){.backends = "opencl"});
    size_t count = 0;
    assert_ok(pfat_runtime_device_count(runtime, &count));
    for (size_t i = 0; i < pfat_backend_count(); i++) {
        pfat_backend_info info = PFAT_SIZED(pfat_backend_info);
        assert_ok(pfat_runtime_backend_info(runtime, i, &info));
        if (strcmp(info.name, "opencl") == 0)
            *out_message = text_of("%s", info.message);
    }
    pfat_runtime_release(runtime);
    unsetenv("OCL_ICD_VENDORS");
    return count;
}

static void a_gpu_with_its_own_backend_is_not_listed_twice(void **state) {
    (void)state;
    const char *message = "";
    *shim = (shim_state){.device_type = CL_DEVICE_TYPE_GPU, .vendor_id = 0x8086};
    assert_int_equal(count_with_installed_shim(&message), 2);
    shim->vendor_id = 0x1002;
    assert_int_equal(count_with_installed_shim(&message), 1);
    assert_contains(message, "left to the hip backend");

    pfat_device *device = NULL;
    assert_ok(open_device(shim_path(), &device));
    pfat_device_release(device);
}

int main(void) {
    setenv("POCL_CACHE_DIR", scratch_dir(), 1);
    unsetenv("POCL_PREGION_VALUE_REMAT");
    unsetenv("POLYFAT_OPENCL_LIBRARY");
    unsetenv("OCL_ICD_FILENAMES");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spirv_alone_runs_on_the_cpu_through_an_installed_pocl),
        cmocka_unit_test_setup(every_pocl_gets_the_workarounds, reset_shim),
        cmocka_unit_test_setup(many_small_buffers_share_the_drivers_allocations, reset_shim),
        cmocka_unit_test_setup(the_largest_allocation_is_allowed_and_named, reset_shim),
        cmocka_unit_test_setup(intel_takes_more_spirv_than_it_says, reset_shim),
        cmocka_unit_test_setup(coarse_svm_is_enough, reset_shim),
        cmocka_unit_test_setup(wrong_addresses_are_errors_not_crashes, reset_shim),
        cmocka_unit_test_setup(a_rectangle_that_overlaps_any_of_its_rows_is_refused, reset_shim),
        cmocka_unit_test(a_device_waits_for_what_others_enqueue_on_its_streams),
        cmocka_unit_test_setup(the_driver_never_sees_what_it_cannot_take, reset_shim),
        cmocka_unit_test_setup(warp_functions_that_pocl_would_get_wrong_are_refused, reset_shim),
        cmocka_unit_test_setup(a_failed_build_gives_its_log, reset_shim),
        cmocka_unit_test_setup(an_ignored_sigchld_is_named, reset_shim),
        cmocka_unit_test_setup(unusable_drivers_and_devices_are_explained, reset_shim),
        cmocka_unit_test_setup(a_gpu_with_its_own_backend_is_not_listed_twice, reset_shim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
