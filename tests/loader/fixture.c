#include "tests/loader/fixture.h"

#include <string.h>

void fixture_close(fixture *self) {
    pfat_device_release(self->device);
    self->device = NULL;
}

void fixture_reopen(fixture *self) {
    fixture_close(self);
    pfat_runtime *runtime = NULL;
    assert_ok(pfat_runtime_create(&self->options, &runtime));
    assert_ok(pfat_device_open(runtime, "cuda:0", NULL, &self->device));
    pfat_runtime_release(runtime);
    self->stream = pfat_device_stream(self->device);
}

int fixture_set_up(void **state) {
    static fixture self;
    self = (fixture){.cuda = fake_load(FAKE_CUDA)};
    self.options = (pfat_runtime_options){
        .struct_size = sizeof self.options,
        .cache = PFAT_SWITCH_ON,
        .cache_dir = scratch_dir(),
        .backends = "cuda",
        .cuda_library = self.cuda->path,
        .nvjitlink_library = "/nonexistent/libnvJitLink.so",
        .lower_program = "/nonexistent/polyfat-lower",
    };
    fixture_reopen(&self);
    *state = &self;
    return 0;
}

int fixture_tear_down(void **state) {
    fixture *self = *state;
    fixture_close(self);
    fake_assert_clean(self->cuda);
    return 0;
}

pfat_bytes pack_fixtures(const char *contents) {
    pfat_fatbin *fatbin = NULL;
    assert_ok(pfat_fatbin_create(&fatbin));
    while (*contents) {
        const int unit_length = (int)strcspn(contents, "=");
        const char *file = contents + unit_length + 1;
        const int file_length = (int)strcspn(file, " ");
        const pfat_add_options options = {.struct_size = sizeof options,
                                          .unit = text_of("%.*s", unit_length, contents)};
        pfat_bytes image = read_file(source_path(text_of("tests/fixtures/%.*s", file_length, file)));
        assert_ok(pfat_fatbin_add(fatbin, image.data, image.size, &options));
        pfat_bytes_free(&image);
        contents = file + file_length + (file[file_length] == ' ');
    }
    pfat_bytes bytes = {0};
    assert_ok(pfat_fatbin_write(fatbin, NULL, &bytes));
    pfat_fatbin_release(fatbin);
    return bytes;
}

pfat_module *fixture_module(const fixture *self, const char *contents, const pfat_module_options *options) {
    pfat_bytes bytes = pack_fixtures(contents);
    pfat_module *module = NULL;
    assert_ok(pfat_module_load(self->device, bytes.data, bytes.size, options, &module));
    pfat_bytes_free(&bytes);
    return module;
}

pfat_kernel *fixture_ptx_kernel(const fixture *self, const char *name, const char *ptx) {
    const char *text = text_of(".version 8.0\n.target sm_80\n.address_size 64\n%s\n", ptx);
    pfat_module *module = NULL;
    pfat_kernel *kernel = NULL;
    assert_ok(pfat_module_load(self->device, text, strlen(text), NULL, &module));
    assert_ok(pfat_module_kernel(module, name, &kernel));
    pfat_module_release(module);
    return kernel;
}

pfat_status look_up(pfat_module *module, const char *unit, const char *name) {
    pfat_kernel *kernel = NULL;
    const pfat_status status = pfat_module_unit_kernel(module, unit, name, &kernel);
    require((kernel != NULL) == (status == PFAT_OK));
    pfat_kernel_release(kernel);
    return status;
}
