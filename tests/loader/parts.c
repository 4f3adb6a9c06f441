/* Loading PTX kernel by kernel, and linking units. */
#include "backends/cuda/api.h"
#include "common/util.h"
#include "tests/loader/fixture.h"

#include <string.h>

#define COMPILES "cuLinkComplete"
#define HEADER ".version 8.0\n.target sm_80\n.address_size 64\n"

static const char ptx[] = HEADER ".global .u32 counter;\n"
                                 ".entry alone() { ret; }\n"
                                 ".entry reader() { ld.global.u32 %r, [counter]; }\n"
                                 ".entry writer() { st.global.u32 [counter], 1; }\n"
                                 ".entry broken() { " FAKE_REFUSE "; }\n";

static pfat_module *load(const fixture *self, const char *text, uint32_t flags) {
    const pfat_module_options options = {.struct_size = sizeof options, .flags = flags};
    pfat_module *module = NULL;
    assert_ok(pfat_module_load(self->device, text, strlen(text), &options, &module));
    return module;
}

static void only_what_a_kernel_needs_is_compiled(void **state) {
    const fixture *self = *state;
    for (int pass = 0; pass < 2; pass++) {
        pfat_module *module = load(self, ptx, 0);
        assert_ok(look_up(module, NULL, "writer"));
        assert_ok(look_up(module, NULL, "reader"));
        assert_ok(pfat_module_global(module, NULL, "counter", NULL, NULL));
        assert_int_equal(self->cuda->live[FAKE_MODULE], 1);
        assert_ok(look_up(module, NULL, "alone"));
        assert_int_equal(self->cuda->live[FAKE_MODULE], 2);
        assert_int_equal(fake_calls(self->cuda, COMPILES), 2);
        assert_int_equal(report_of(module, 0).cache_hit, pass);
        pfat_module_release(module);
        assert_ok(pfat_device_collect(self->device));
    }
}

static void a_kernel_that_does_not_compile_spares_the_others(void **state) {
    pfat_module *module = load(*state, ptx, 0);
    assert_ok(look_up(module, NULL, "alone"));
    assert_error(look_up(module, NULL, "broken"), PFAT_ERROR_COMPILE, "refused as asked");
    assert_ok(look_up(module, NULL, "reader"));
    pfat_module_release(module);
}

static pfat_module *load_with_fallback(const fixture *self) {
    static const char older[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                ".entry alone() { ret; } .entry reader() { ret; } .entry broken() { ret; }\n";
    pfat_fatbin *fatbin = NULL;
    pfat_bytes bytes = {0};
    pfat_module *module = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    assert_ok(pfat_fatbin_add(fatbin, ptx, strlen(ptx), NULL));
    assert_ok(pfat_fatbin_add(fatbin, older, strlen(older), NULL));
    assert_ok(pfat_fatbin_write(fatbin, NULL, &bytes));
    assert_ok(pfat_module_load(self->device, bytes.data, bytes.size, NULL, &module));
    pfat_bytes_free(&bytes);
    pfat_fatbin_release(fatbin);
    return module;
}

static void all_of_a_unit_comes_from_one_image(void **state) {
    const fixture *self = *state;
    pfat_module *module = load_with_fallback(self);
    assert_ok(look_up(module, NULL, "broken"));
    assert_ok(look_up(module, NULL, "alone"));
    assert_int_equal(self->cuda->live[FAKE_MODULE], 1);
    assert_string_equal(report_of(module, 0).target, "compute_75");
    assert_contains(report_of(module, 0).reasons, "compute_80: failed");
    pfat_module_release(module);

    module = load_with_fallback(self);
    assert_ok(look_up(module, NULL, "alone"));
    assert_error(look_up(module, NULL, "broken"), PFAT_ERROR_COMPILE, "refused as asked");
    assert_string_equal(report_of(module, 0).target, "compute_80");
    pfat_module_release(module);
}

enum {
    KERNELS = 40
};

static const char *many_kernels(void) {
    const char *text = HEADER;
    for (int i = 0; i < KERNELS; i++)
        text = text_of("%s.entry k%02d() { ret; }\n", text, i);
    return text;
}

static void an_eager_load_compiles_each_kernel_once(void **state) {
    const fixture *self = *state;
    pfat_module *module = load(self, many_kernels(), PFAT_LOAD_EAGER);
    assert_int_equal(self->cuda->live[FAKE_MODULE], KERNELS);
    assert_ok(look_up(module, NULL, "k17"));
    assert_int_equal(fake_calls(self->cuda, COMPILES), KERNELS);
    pfat_module_release(module);
}

static const char *look_up_all(void *module, int thread) {
    for (int i = 0; i < KERNELS; i++) {
        const int number = (i + thread * 7) % KERNELS;
        const char name[] = {'k', (char)('0' + number / 10), (char)('0' + number % 10), 0};
        if (look_up(module, NULL, name) != PFAT_OK)
            return "a lookup failed";
    }
    return NULL;
}

static void threads_compile_each_kernel_once(void **state) {
    const fixture *self = *state;
    pfat_module *module = load(self, many_kernels(), 0);
    run_threads(8, look_up_all, module);
    assert_int_equal(fake_calls(self->cuda, COMPILES), KERNELS);
    assert_int_equal(self->cuda->live[FAKE_MODULE], KERNELS);
    pfat_module_release(module);
}

static void ptx_on_one_line_is_read(void **state) {
    pfat_module *module = load(
        *state,
        ".version 8.0 .target sm_80 .address_size 64 .file 1 \"a.cu\" .entry k(){ret;}.entry l(){ret;}", 0);
    assert_ok(look_up(module, NULL, "k"));
    assert_ok(look_up(module, NULL, "l"));
    pfat_module_release(module);
}

static void relocatable_units_make_one_link(void **state) {
    const fixture *self = *state;
    const pfat_module_options options = {.struct_size = sizeof options, .flags = PFAT_LOAD_EAGER};
    for (int pass = 0; pass < 2; pass++) {
        pfat_module *module = fixture_module(self, "a=relocatable.cubin b=relocatable.cubin", &options);
        assert_int_equal(report_of(module, 1).state, PFAT_UNIT_LOADED);
        assert_int_equal(fake_calls(self->cuda, "cuLinkAddData"), 2);
        assert_int_equal(fake_calls(self->cuda, COMPILES), 1);
        assert_int_equal(self->cuda->live[FAKE_MODULE], 1);
        pfat_module_release(module);
        assert_ok(pfat_device_collect(self->device));
    }
}

static void a_link_has_the_options_of_every_unit(void **state) {
    const fixture *self = *state;
    static const char *const units[][2] = {
        {"a", "--generate-line-info -maxrregcount 128"}, {"b", "-g"}, {"c", "-maxrregcount 12"}};
    pfat_bytes image = read_file(source_path("tests/fixtures/relocatable.cubin"));
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    for (size_t i = 0; i < PF_COUNT(units); i++) {
        const pfat_add_options add = {.struct_size = sizeof add, .unit = units[i][0], .options = units[i][1]};
        assert_ok(pfat_fatbin_add(fatbin, image.data, image.size, &add));
    }
    const pfat_module_options options = {.struct_size = sizeof options, .flags = PFAT_LOAD_EAGER};
    pfat_module *module = NULL;
    assert_ok(pfat_module_load_fatbin(self->device, fatbin, &options, &module));
    assert_true(self->cuda->has_jit_option[PF_CU_JIT_GENERATE_LINE_INFO]);
    assert_true(self->cuda->has_jit_option[PF_CU_JIT_GENERATE_DEBUG_INFO]);
    assert_int_equal(self->cuda->jit_options[PF_CU_JIT_MAX_REGISTERS], 12);
    pfat_module_release(module);
    pfat_fatbin_release(fatbin);
    pfat_bytes_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        loader_test(only_what_a_kernel_needs_is_compiled),
        loader_test(a_kernel_that_does_not_compile_spares_the_others),
        loader_test(all_of_a_unit_comes_from_one_image),
        loader_test(an_eager_load_compiles_each_kernel_once),
        loader_test(threads_compile_each_kernel_once),
        loader_test(ptx_on_one_line_is_read),
        loader_test(relocatable_units_make_one_link),
        loader_test(a_link_has_the_options_of_every_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
