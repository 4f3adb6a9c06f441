#include "tests/backends/rig.h"

#include <elf.h>

void rig_prepare(test_rig *rig, fake_kind kind) {
    const bool is_cuda = kind == FAKE_CUDA || kind == FAKE_OLD_CUDA;
    *rig = (test_rig){.kind = kind, .is_cuda = is_cuda, .fake = fake_load(kind)};
    rig->backend = is_cuda ? &pf_cuda_driver : &pf_hip_driver;
    rig->ops = rig->backend->ops;
    rig->settings.cuda_library = rig->settings.hip_library = rig->fake->path;
}

pfat_status rig_open_driver(test_rig *rig) {
    return rig->backend->open(&rig->settings, &rig->facts, &rig->driver);
}

void rig_open_device(test_rig *rig, int ordinal) {
    if (!rig->driver)
        assert_ok(rig_open_driver(rig));
    assert_ok(rig->backend->device_open(rig->driver, ordinal, &rig->device));
    assert_ok(rig->ops->stream_create(rig->device, &rig->stream));
}

typedef struct minimal_module {
    Elf64_Ehdr header;
    char names[16];
} minimal_module;

void rig_open_kernel(test_rig *rig) {
    static const pfat_signature signature = {.struct_size = sizeof signature, .name = "scale"};
    static const minimal_module nvidia = {{ELFMAG, .e_machine = EM_CUDA, .e_shoff = sizeof nvidia},
                                          "scale table"};
    static const minimal_module amd = {{ELFMAG, .e_machine = EM_AMDGPU, .e_shoff = sizeof amd},
                                       "scale table"};
    assert_ok(rig->ops->module_load(rig->device, rig->is_cuda ? &nvidia : &amd, sizeof amd, &rig->module));
    assert_ok(rig->ops->kernel_open(rig->device, rig->module, &signature, &rig->kernel_info, &rig->kernel));
}

void rig_release(test_rig *rig) {
    if (rig->stream)
        rig->ops->stream_destroy(rig->device, rig->stream);
    if (rig->module)
        rig->ops->module_unload(rig->device, rig->module);
    if (rig->device)
        rig->ops->close(rig->device);
    if (rig->driver)
        rig->backend->close(rig->driver);
    rig->stream = rig->module = rig->device = rig->driver = NULL;
}

void rig_close(test_rig *rig) {
    rig_release(rig);
    fake_assert_clean(rig->fake);
}

void rig_run_case(void **state) {
    const rig_case *test = *state;
    test_rig rig;
    rig_prepare(&rig, test->kind);
    test->body(&rig);
    rig_close(&rig);
}
