/* PTX that is compiled kernel by kernel behaves as it does whole. It needs an NVIDIA GPU. */
#include "parts_ptx.h"
#include "tests/support/devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pfat_module *module;
static pfat_ptr word;

static int read_word(pfat_ptr address) {
    int value = 0;
    read_back(&value, address, sizeof value);
    return value;
}

static void load(void) {
    if (strcmp(test_device_info()->backend, "cuda") != 0)
        skip_because("%s takes no PTX", test_device_info()->id);
    assert_ok(pfat_module_load(test_device(), parts_ptx, parts_ptx_size, NULL, &module));
    word = device_copy_of(&(int){6}, sizeof(int));
}

static int unload(void **state) {
    (void)state;
    if (module)
        (void)pfat_free(test_device(), word);
    pfat_module_release(module);
    module = NULL;
    return 0;
}

#define run(name, ...)                                                                                       \
    do {                                                                                                     \
        pfat_kernel *kernel = NULL;                                                                          \
        assert_ok(pfat_module_kernel(module, name, &kernel));                                                \
        assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(1, 1), __VA_ARGS__));                        \
        pfat_kernel_release(kernel);                                                                         \
    } while (0)

static pfat_ptr global(const char *name) {
    pfat_ptr address = 0;
    assert_ok(pfat_module_global(module, NULL, name, &address, NULL));
    return address;
}

static void kernels_share_their_variables(void **state) {
    (void)state;
    load();
    run("add_to_total", 10);
    run("read_total", word);
    assert_int_equal(read_word(word), 15);
    assert_int_equal(read_word(global("total")), 15);
    run("take_ticket", word);
    run("take_two_tickets", word);
    assert_int_equal(read_word(word), 2 + 3);
}

static void the_host_reaches_variables_before_any_kernel_is_loaded(void **state) {
    (void)state;
    load();
    const int seven = 7;
    assert_ok(pfat_upload(test_stream(), global("factor"), &seven, sizeof seven));
    run("times_factor", word);
    assert_int_equal(read_word(word), 42);
    assert_int_equal(read_word(global("unused") + 2 * sizeof(int)), 9);
}

static void a_function_pointer_passes_between_kernels(void **state) {
    (void)state;
    load();
    const pfat_ptr slot = device_copy_of(&(uint64_t){0}, sizeof(uint64_t));
    for (int which = 0; which < 2; which++) {
        run("choose_operation", slot, which);
        run("apply_operation", slot, word);
    }
    assert_int_equal(read_word(word), -36);
    assert_ok(pfat_free(test_device(), slot));
}

static void a_callee_gets_its_callers_register_limit(void **state) {
    (void)state;
    load();
    float values[101] = {0};
    for (int i = 0; i < 100; i++)
        values[i] = (float)i;
    const pfat_ptr x = device_copy_of(values, sizeof values);
    run("call_crowded", x, 1);
    read_back(values, x, sizeof *values);
    assert_true(values[0] == 4950);
    assert_ok(pfat_free(test_device(), x));
}

/* Waits for the stream, and gives what the driver then writes to the descriptor. */
static const char *output_of_sync(int descriptor, pfat_status *out_status) {
    const char *path = text_of("%s/output", scratch_dir());
    (void)fflush(NULL);
    const int saved = dup(descriptor);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(saved >= 0 && file >= 0 && dup2(file, descriptor) >= 0);
    *out_status = pfat_sync(test_stream());
    (void)fflush(NULL);
    require(dup2(saved, descriptor) >= 0 && close(saved) == 0 && close(file) == 0);
    pfat_bytes bytes = read_file(path);
    const char *text = text_of("%.*s", (int)bytes.size, (const char *)bytes.data);
    pfat_bytes_free(&bytes);
    return text;
}

static void a_kernel_prints(void **state) {
    (void)state;
    load();
    pfat_status status = PFAT_OK;
    run("print_value", 17);
    assert_string_equal(output_of_sync(STDOUT_FILENO, &status), "the value is 17\n");
    assert_ok(status);
}

static void a_false_assertion_is_reported(void **state) {
    (void)state;
    load();
    run("insist", 1);
    assert_ok(pfat_sync(test_stream()));
    pfat_status status = PFAT_OK;
    run("insist", 2);
    assert_contains(output_of_sync(STDERR_FILENO, &status), "value == 1");
    assert_status(status, PFAT_ERROR_DEVICE_LOST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(kernels_share_their_variables, unload),
        cmocka_unit_test_teardown(the_host_reaches_variables_before_any_kernel_is_loaded, unload),
        cmocka_unit_test_teardown(a_function_pointer_passes_between_kernels, unload),
        cmocka_unit_test_teardown(a_callee_gets_its_callers_register_limit, unload),
        cmocka_unit_test_teardown(a_kernel_prints, unload),
        cmocka_unit_test_teardown(a_false_assertion_is_reported, unload), /* last: the device is lost */
    };
    return run_on_every_device("parts", tests);
}
