/* pfat_module_compile, on every device. */
#include "tests/support/devices.h"

#include <stdlib.h>
#include <string.h>

static const char source[] =
    "#include \"offset.h\"\n"
    "template <int N> __global__ void tile(int *out) { *out = N * TIMES + OFFSET; }\n"
    "template __global__ void tile<16>(int *);\n";

static void write_text(const char *folder, const char *name, const char *text) {
    write_file(text_of("%s/%s", folder, name), text, strlen(text));
}

static void require_compiler(pfat_status status) {
    if (status == PFAT_ERROR_UNSUPPORTED)
        skip_because("%s", pfat_last_error());
}

typedef struct result {
    int value;
    bool cache_hit;
} result;

static result run_tile(pfat_status compiled, pfat_module *module) {
    require_compiler(compiled);
    assert_ok(compiled);
    pfat_kernel *kernel = NULL;
    result got = {0};
    const pfat_ptr out = device_copy_of(&got.value, sizeof got.value);
    assert_ok(pfat_module_kernel(module, "tile<16>", &kernel));
    assert_ok(PFAT_LAUNCH(kernel, test_stream(), pfat_cover(1, 1), out));
    read_back(&got.value, out, sizeof got.value);
    got.cache_hit = report_of(module, 0).cache_hit;
    pfat_kernel_release(kernel);
    pfat_module_release(module);
    assert_ok(pfat_free(test_device(), out));
    return got;
}

static result compile_text(const char *define, const char *const *folders) {
    setenv("POLYFAT_NVRTC_LIBRARY", "/nonexistent", 1); /* which does not say what it has read */
    const pfat_compile_options options = {
        .struct_size = sizeof options, .defines = (const char *[]){define, NULL}, .include_dirs = folders};
    pfat_module *module = NULL;
    const pfat_status status = pfat_module_compile(test_device(), source, &options, &module);
    unsetenv("POLYFAT_NVRTC_LIBRARY");
    return run_tile(status, module);
}

#define assert_result(call, expected_value, expected_hit)                                                    \
    do {                                                                                                     \
        const result got = call;                                                                             \
        assert_int_equal(got.value, expected_value);                                                         \
        assert_int_equal(got.cache_hit, expected_hit);                                                       \
    } while (0)

static void the_cache_follows_macros_and_headers(void **state) {
    (void)state;
    const char *const folders[] = {scratch_dir(), scratch_dir(), NULL};
    write_text(folders[1], "offset.h", "#define OFFSET 1\n");
    assert_result(compile_text("TIMES=2", folders), 33, false);
    assert_result(compile_text("TIMES=2", folders), 33, true);
    assert_result(compile_text("TIMES=3", folders), 49, false);
    write_text(folders[1], "offset.h", "#define OFFSET 2\n");
    assert_result(compile_text("TIMES=3", folders), 50, false);
    write_text(folders[0], "offset.h", "#define OFFSET 3\n"); /* which hides the other */
    assert_result(compile_text("TIMES=3", folders), 51, false);
}

static void the_cache_notices_a_header_that_appears(void **state) {
    (void)state;
    const char *const folders[] = {scratch_dir(), NULL};
    const char *inner = scratch_dir();
    write_text(folders[0], "offset.h", text_of("#include \"%s/inner.h\"\n", inner));
    write_text(folders[0], "value.h", "#define VALUE 1\n");
    write_text(inner, "inner.h",
               "#include \"value.h\"\n"
               "#if __has_include(<tuned.h>)\n#define OFFSET 100\n#else\n#define OFFSET VALUE\n#endif\n");
    assert_result(compile_text("TIMES=0", folders), 1, false);
    write_text(inner, "value.h", "#define VALUE 2\n");
    assert_result(compile_text("TIMES=0", folders), 2, false);
    write_text(folders[0], "tuned.h", "");
    assert_result(compile_text("TIMES=0", folders), 100, false);
}

static void a_file_finds_the_headers_beside_it(void **state) {
    (void)state;
    const char *folder = scratch_dir();
    write_text(folder, "offset.h", "#define OFFSET 4\n#define TIMES 1\n");
    write_text(folder, "tile.cu", source);
    pfat_module *module = NULL;
    const pfat_status status =
        pfat_module_compile_file(test_device(), text_of("%s/tile.cu", folder), NULL, &module);
    assert_result(run_tile(status, module), 20, false);
}

static void a_refusal_has_the_compilers_message(void **state) {
    (void)state;
    const pfat_compile_options options = {.struct_size = sizeof options, .name = "broken.cu"};
    pfat_module *module = NULL;
    const pfat_status status =
        pfat_module_compile(test_device(), "\n__global__ void k() { no_such_name = 1; }", &options, &module);
    require_compiler(status);
    assert_error(status, PFAT_ERROR_COMPILE, "no_such_name");
    assert_contains(pfat_last_error(), "broken.cu");
    assert_null(module);
    assert_error(pfat_module_compile_file(test_device(), "/nonexistent/k.cu", NULL, &module), PFAT_ERROR_IO,
                 "/nonexistent/k.cu");
    assert_status(pfat_module_compile(test_device(), NULL, NULL, &module), PFAT_ERROR_INVALID_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cache_follows_macros_and_headers),
        cmocka_unit_test(the_cache_notices_a_header_that_appears),
        cmocka_unit_test(a_file_finds_the_headers_beside_it),
        cmocka_unit_test(a_refusal_has_the_compilers_message),
    };
    return run_on_every_device("source", tests);
}
