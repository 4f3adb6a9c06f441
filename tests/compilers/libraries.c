/* What is asked of a vendor's library before it is used. */
#include "common/library.h"
#include "tests/support/support.h"

static pf_library_guard guard;

static void expect_entry(void *context) {
    assert_status(pf_library_enter(&guard, "a compiler"), *(pfat_status *)context);
}

static void a_child_forked_during_a_compile_is_refused(void **state) {
    (void)state;
    assert_ok(pf_library_enter(&guard, "a compiler"));
    assert_int_equal(wait_for_child(start_child(expect_entry, &(pfat_status){PFAT_ERROR_COMPILE})), 0);
    pf_library_leave(&guard);
    assert_int_equal(wait_for_child(start_child(expect_entry, &(pfat_status){PFAT_OK})), 0);
}

static void text_is_sought_in_one_library_alone(void **state) {
    (void)state;
    void *library = pf_library_loaded_like("libcmocka");
    assert_true(pf_library_has_text(library, "test(s) run."));
    assert_false(pf_library_has_text(library, "text that only the test program has"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_forked_during_a_compile_is_refused),
        cmocka_unit_test(text_is_sought_in_one_library_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
