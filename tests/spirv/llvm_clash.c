/* PoCL and HIP in one process. Libraries cannot be unloaded, so each case runs in a child. */
#include "backends/llvm_clash.h"
#include "common/library.h"
#include "tests/support/support.h"

typedef struct pairing {
    const char *first, *second;
    bool clashes;
} pairing;

static const char pocl[] = "base/libpocl.so.99";
static const char clashing_hip[] = "clashing/libamdhip64.so.99";
static const char sharing_hip[] = "sharing/libamdhip64.so.99";

static void *open_stub(const char *name, pf_buffer *attempts) {
    return pf_library_open_unless_clash(build_path(text_of("lib/fakes/stubs/%s", name)), attempts);
}

static void open_both(void *context) {
    const pairing *pair = context;
    pf_buffer attempts = {0};
    assert_non_null(open_stub(pair->first, &attempts));
    assert_int_equal(open_stub(pair->second, &attempts) == NULL, pair->clashes);
    if (pair->clashes)
        assert_contains(pf_buffer_text(&attempts), "each bring a clang to libLLVM.so.99");
    assert_non_null(open_stub(pair->first, &attempts));
    pf_buffer_free(&attempts);
}

static void the_second_of_a_clashing_pair_is_refused(void **state) {
    (void)state;
    assert_int_equal(wait_for_child(start_child(open_both, &(pairing){pocl, clashing_hip, true})), 0);
    assert_int_equal(wait_for_child(start_child(open_both, &(pairing){clashing_hip, pocl, true})), 0);
}

static void libraries_that_share_clang_are_both_opened(void **state) {
    (void)state;
    assert_int_equal(wait_for_child(start_child(open_both, &(pairing){pocl, sharing_hip, false})), 0);
    assert_int_equal(wait_for_child(start_child(open_both, &(pairing){sharing_hip, pocl, false})), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_second_of_a_clashing_pair_is_refused),
        cmocka_unit_test(libraries_that_share_clang_are_both_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
