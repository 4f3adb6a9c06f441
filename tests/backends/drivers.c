/* Finding and starting the CUDA and HIP libraries, and describing their devices. */
#include "tests/backends/rig.h"

#include "common/util.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pfat_device_info describe(test_rig *rig, int ordinal) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    assert_ok(rig->backend->describe(rig->driver, ordinal, &info));
    return info;
}

static void describes_devices_without_a_context(test_rig *rig) {
    static const struct {
        const char *driver;
        uint32_t version;
    } releases[FAKE_KIND_COUNT] = {
        {"CUDA 13.0", 13000}, {"CUDA 11.8", 11080}, {"HIP 6.4", 6040}, {"HIP 5.7", 5070}};
    rig->fake->devices[1].integrated = true;
    for (uint8_t i = 0; i < 16; i++)
        rig->fake->devices[0].uuid[i] = i;
    assert_ok(rig_open_driver(rig));
    assert_string_equal(rig->facts.library, rig->fake->path);
    assert_int_equal(rig->facts.device_count, 2);
    for (int ordinal = 0; ordinal < 2; ordinal++) {
        const pfat_device_info info = describe(rig, ordinal);
        assert_string_equal(info.name, rig->fake->devices[ordinal].name);
        assert_string_equal(info.target, rig->fake->devices[ordinal].target);
        assert_string_equal(info.driver, releases[rig->kind].driver);
        assert_int_equal(info.driver_version, releases[rig->kind].version);
        assert_int_equal(info.type, ordinal && rig->kind != FAKE_OLD_HIP ? PFAT_DEVICE_INTEGRATED_GPU
                                                                         : PFAT_DEVICE_DISCRETE_GPU);
        assert_int_equal(info.warp_size, !rig->is_cuda && ordinal == 0 ? 64 : 32);
    }
    const pfat_device_info info = describe(rig, 0);
    assert_string_equal(info.uuid, "00010203-0405-0607-0809-0a0b0c0d0e0f");
    assert_int_equal(info.memory_bytes, 1 << 30);
    assert_int_equal(info.l2_bytes, 4 << 20);
    assert_int_equal(info.compute_units, FAKE_COMPUTE_UNITS);
    assert_int_equal(info.max_block_threads, 1024);
    assert_int_equal(info.clock_khz, 1500000);
    assert_int_equal(info.unit_blocks, rig->is_cuda ? 32 : 0);
    assert_int_equal(info.unit_registers, 65536);
    assert_int_equal(info.pci_bus, 16);
    assert_int_equal(info.max_shared_bytes, (rig->is_cuda ? 227 : 64) * 1024);
    assert_memory_equal(info.max_block, ((uint32_t[]){1024, 1024, 64}), sizeof info.max_block);
    assert_memory_equal(info.max_grid, ((uint32_t[]){INT32_MAX, 65535, 65535}), sizeof info.max_grid);
    assert_int_equal(fake_calls(rig->fake, "cuDevicePrimaryCtxRetain hipSetDevice hipStreamCreateWithFlags"),
                     0);
}

static void capabilities_follow_the_device_and_the_driver(test_rig *rig) {
    const uint64_t hopper = PFAT_CAN_CLUSTERS | PFAT_CAN_EARLY_LAUNCH | PFAT_CAN_TENSOR_MAPS;
    const uint64_t common = (2 * PFAT_CAN_WRAP_STREAMS - 1) & ~hopper;
    const uint64_t extra[FAKE_KIND_COUNT] = {[FAKE_CUDA] = hopper,
                                             [FAKE_OLD_CUDA] = PFAT_CAN_CLUSTERS | PFAT_CAN_EARLY_LAUNCH};
    assert_ok(rig_open_driver(rig));
    assert_int_equal(describe(rig, 0).capabilities, common | extra[rig->kind]);
    assert_int_equal(describe(rig, 1).capabilities, common);
}

static void a_broken_device_hides_no_other(test_rig *rig) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    rig->fake->devices[0].broken = true;
    assert_ok(rig_open_driver(rig));
    assert_error(rig->backend->describe(rig->driver, 0, &info), PFAT_ERROR_DRIVER, "(999)");
    assert_string_equal(describe(rig, 1).target, rig->fake->devices[1].target);
    rig_open_device(rig, 1);
}

static void hip_copes_with_what_consumer_cards_report(test_rig *rig) {
    fake_device *devices = rig->fake->devices;
    memset(devices[0].uuid, 0, sizeof devices[0].uuid);
    devices[0].uuid[0] = devices[0].uuid[1] = 'X';
    devices[0].name[0] = 0;
    devices[1].target[0] = 0;
    assert_ok(rig_open_driver(rig));
    setenv("HSA_OVERRIDE_GFX_VERSION", "10.3.0", 1);
    pfat_device_info info = describe(rig, 0);
    unsetenv("HSA_OVERRIDE_GFX_VERSION");
    assert_string_equal(info.uuid, "");
    assert_string_equal(info.name, "AMD gfx942");
    assert_string_equal(info.driver, "HIP 6.4, HSA_OVERRIDE_GFX_VERSION=10.3.0");
    assert_error(rig->backend->describe(rig->driver, 1, &info), PFAT_ERROR_UNSUPPORTED, "no AMD GPU's");
}

static void no_gpu_is_no_device(test_rig *rig) {
    rig->fake->device_count = 0;
    assert_error(rig_open_driver(rig), PFAT_ERROR_NO_DEVICE, "_VISIBLE_DEVICES");
    assert_contains(pfat_last_error(), rig->fake->path);
}

static void a_wrong_library_is_no_driver(test_rig *rig) {
    rig->settings.cuda_library = rig->settings.hip_library = "/nowhere/driver.so";
    assert_error(rig_open_driver(rig), PFAT_ERROR_NO_DRIVER, "/nowhere/driver.so");
    assert_contains(pfat_last_error(), rig->is_cuda ? "POLYFAT_CUDA_LIBRARY" : "POLYFAT_HIP_LIBRARY");
    rig->settings.cuda_library = rig->settings.hip_library = "libm.so.6";
    assert_error(rig_open_driver(rig), PFAT_ERROR_NO_DRIVER, rig->is_cuda ? "no cuInit" : "no hipInit");
}

static void cuda_says_why_it_did_not_start(test_rig *rig) {
    static const struct {
        int code;
        pfat_status status;
        const char *remedy;
    } cases[] = {{34, PFAT_ERROR_NO_DRIVER, "stub"},           {3, PFAT_ERROR_NO_DRIVER, "uvm_disable_hmm"},
                 {802, PFAT_ERROR_NO_DRIVER, "fabricmanager"}, {803, PFAT_ERROR_NO_DRIVER, "Reboot"},
                 {804, PFAT_ERROR_NO_DRIVER, "cuda-compat"},   {999, PFAT_ERROR_NO_DRIVER, "dmesg"}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        fake_fail(rig->fake, "cuInit", cases[i].code, 1);
        assert_error(rig_open_driver(rig), cases[i].status, cases[i].remedy);
        assert_contains(pfat_last_error(),
                        text_of("%s: cuInit gave an error (%d)", rig->fake->path, cases[i].code));
    }
}

static void open_again(void *rig) {
    assert_error(rig_open_driver(rig), PFAT_ERROR_FORKED, "forked after");
}

static void a_forked_child_is_told_so(test_rig *rig) {
    assert_ok(rig_open_driver(rig));
    assert_int_equal(wait_for_child(start_child(open_again, rig)), 0);
}

static void closing_after_shut_down_is_silent(test_rig *rig) {
    rig_open_device(rig, 0);
    rig_open_kernel(rig);
    rig->fake->shut_down = true;
    assert_error(rig->ops->sync(rig->device), PFAT_ERROR_SHUT_DOWN, "shut down");
    pfat_set_error(PFAT_OK, "the caller's");
    rig_release(rig);
    assert_string_equal(pfat_last_error(), "the caller's");
    assert_string_equal(rig->fake->misuse, "");
    rig->fake->reset();
}

static pfat_status open_everything(test_rig *rig) {
    pfat_device_info info = PFAT_SIZED(pfat_device_info);
    PF_TRY(rig_open_driver(rig));
    PF_TRY(rig->backend->describe(rig->driver, 0, &info));
    return rig->backend->device_open(rig->driver, 0, &rig->device);
}

static void each_failure_while_opening_is_reported(test_rig *rig) {
    long nth = 1;
    for (;; nth++) {
        rig_prepare(rig, rig->kind);
        rig->fake->fail_countdown = nth;
        if (open_everything(rig) == PFAT_OK)
            break;
        require(rig->fake->failed_call);
        assert_contains(pfat_last_error(), text_of("%s gave", rig->fake->failed_call));
        rig_close(rig);
    }
    assert_null(rig->fake->failed_call);
    assert_true(nth > 30);
}

/* ---- The search, which needs a fresh process for each library path ---- */

static int print_found_library(const char *backend, const char *preloaded) {
    const pf_driver *driver = strcmp(backend, "cuda") == 0 ? &pf_cuda_driver : &pf_hip_driver;
    pf_driver_facts facts = {0};
    void *opened = NULL;
    if (*preloaded && !dlopen(preloaded, RTLD_NOW | RTLD_LOCAL))
        return 1;
    if (driver->open(&(pfat_runtime_options){0}, &facts, &opened) == PFAT_OK)
        driver->close(opened);
    printf("%s", facts.library);
    return 0;
}

typedef struct search_case {
    const char *backend;
    const char *preloaded;
    const char *library_path;
    const char *rocm_path;
    const char *output;
} search_case;

static void run_search(void *context) {
    const search_case *search = context;
    require(freopen(search->output, "w", stdout));
    setenv("LD_LIBRARY_PATH", search->library_path, 1);
    setenv("ROCM_PATH", search->rocm_path, 1);
    execl("/proc/self/exe", "search", search->backend, search->preloaded, (char *)NULL);
    fail_test("cannot start the search");
}

static const char *found_by(search_case search) {
    search.output = text_of("%s/found", scratch_dir());
    assert_int_equal(wait_for_child(start_child(run_search, &search)), 0);
    pfat_bytes found = read_file(search.output);
    const char *path = text_of("%s", (const char *)found.data);
    pfat_bytes_free(&found);
    return path;
}

static const char *install_as(const test_rig *rig, const char *folder, const char *name) {
    const char *path = text_of("%s/%s", folder, name);
    require(symlink(rig->fake->path, path) == 0);
    return path;
}

static void cuda_is_opened_by_its_soname(test_rig *rig) {
    const char *first = scratch_dir();
    const char *second = scratch_dir();
    install_as(rig, first, "libcuda.so");
    const char *versioned = install_as(rig, second, "libcuda.so.1");
    assert_string_equal(found_by((search_case){"cuda", "", text_of("%s:%s", first, second), "", NULL}),
                        versioned);
}

static void hip_is_searched_for_in_order(test_rig *rig) {
    const char *folder = scratch_dir();
    const char *rocm = scratch_dir();
    require(mkdir(text_of("%s/lib", rocm), 0700) == 0);
    const char *in_rocm = install_as(rig, rocm, "lib/libamdhip64.so.7");
    const char *bundled = install_as(rig, scratch_dir(), "libamdhip64-0a1b2c3d.so");
    install_as(rig, folder, "libamdhip64.so.5");
    const char *newest = install_as(rig, folder, "libamdhip64.so.7");
    assert_string_equal(found_by((search_case){"hip", bundled, folder, rocm, NULL}), bundled);
    assert_string_equal(found_by((search_case){"hip", "", folder, "", NULL}), newest);
    assert_string_equal(found_by((search_case){"hip", "", folder, rocm, NULL}), newest);
    const char *on_system = found_by((search_case){"hip", "", "", "", NULL});
    const bool has_soname = *on_system && !strstr(on_system, "/opt/rocm");
    assert_string_equal(found_by((search_case){"hip", "", "", rocm, NULL}), has_soname ? on_system : in_rocm);
}

int main(int argc, char **argv) {
    if (argc == 3)
        return print_found_library(argv[1], argv[2]);
    unsetenv("HSA_OVERRIDE_GFX_VERSION");
    const struct CMUnitTest tests[] = {
        ON_EACH_FAKE(describes_devices_without_a_context),
        ON_EACH_FAKE(capabilities_follow_the_device_and_the_driver),
        ON_EACH_FAKE(a_broken_device_hides_no_other),
        ON_FAKE(hip_copes_with_what_consumer_cards_report, FAKE_HIP),
        ON_EACH_FAKE(no_gpu_is_no_device),
        ON_EACH_VENDOR(a_wrong_library_is_no_driver),
        ON_FAKE(cuda_says_why_it_did_not_start, FAKE_CUDA),
        ON_FAKE(a_forked_child_is_told_so, FAKE_CUDA),
        ON_EACH_VENDOR(closing_after_shut_down_is_silent),
        ON_EACH_FAKE(each_failure_while_opening_is_reported),
        ON_FAKE(cuda_is_opened_by_its_soname, FAKE_CUDA),
        ON_FAKE(hip_is_searched_for_in_order, FAKE_HIP),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
