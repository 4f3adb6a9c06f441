/* Two plugins, each with its own static polyfat, come and go in a host that has a third. */
#include "common/library.h"
#include "common/util.h"
#include "tests/install/plugin.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <polyfat.h>
#include <stdio.h>

typedef struct guest {
    int gain;
    const char *path;
    void *library;
    const plugin_calls *calls;
} guest;

static guest load_guest(int gain) {
    guest self = {.gain = gain, .path = build_path(text_of("lib/libplugin%d.so", gain))};
    self.library = dlopen(self.path, RTLD_NOW | RTLD_GLOBAL);
    if (!self.library)
        fail_test("%s", dlerror());
    const plugin_calls *(*entry)(void) = NULL;
    require(pf_library_bind(self.library, "plugin", (void *)&entry));
    self.calls = entry();
    return self;
}

static void unload_guest(const guest *self) {
    require(dlclose(self->library) == 0);
    assert_null(dlopen(self->path, RTLD_NOW | RTLD_NOLOAD));
}

static void succeed(const char *problem) {
    if (problem)
        fail_test("%s", problem);
}

static void expect_own_result(const guest *self) {
    int out = 0;
    succeed(self->calls->process(100, &out));
    assert_int_equal(out, 100 * self->gain);
}

static void a_plugin_exports_nothing_of_polyfat(void **state) {
    (void)state;
    FILE *symbols = popen(
        text_of("nm --dynamic --defined-only --format=just-symbols '%s'", build_path("lib/libplugin2.so")),
        "r");
    require(symbols);
    char all[4096] = "";
    (void)fread(all, 1, sizeof all - 1, symbols);
    assert_int_equal(pclose(symbols), 0);
    assert_string_equal(all, "plugin\n");
}

static void each_copy_has_its_own_error(void **state) {
    (void)state;
    const guest first = load_guest(2), second = load_guest(3);
    pfat_set_error(PFAT_OK, "the host's");
    assert_contains(first.calls->open("no-such-device"), "no-such-device");
    assert_string_equal(second.calls->last_error(), "");
    assert_string_equal(pfat_last_error(), "the host's");
    unload_guest(&first);
    unload_guest(&second);
}

static void do_nothing(void *context) {
    (void)context;
}

static void one_plugin_leaves_while_the_other_works(void **state) {
    (void)state;
    pfat_device *device = NULL;
    if (pfat_device_open(NULL, "cpu", NULL, &device) != PFAT_OK)
        skip_because("this processor has no host target");
    pfat_device_release(device);

    guest guests[] = {load_guest(2), load_guest(3)};
    for (size_t i = 0; i < PF_COUNT(guests); i++)
        succeed(guests[i].calls->open("cpu"));
    for (int round = 0; round < 6; round++) {
        guest *leaving = &guests[round % 2];
        expect_own_result(leaving);
        leaving->calls->close();
        unload_guest(leaving);
        expect_own_result(&guests[(round + 1) % 2]);
        /* This would run any fork handler that the plugin left behind. */
        assert_int_equal(wait_for_child(start_child(do_nothing, NULL)), 0);
        *leaving = load_guest(leaving->gain);
        succeed(leaving->calls->open("cpu"));
    }
    for (size_t i = 0; i < PF_COUNT(guests); i++) {
        guests[i].calls->close();
        unload_guest(&guests[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_exports_nothing_of_polyfat),
        cmocka_unit_test(each_copy_has_its_own_error),
        cmocka_unit_test(one_plugin_leaves_while_the_other_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
