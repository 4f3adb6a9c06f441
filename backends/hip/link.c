/* AMD's own SPIR-V (amdgcnspirv) to a code object, by the runtime's linker. */
#include "backends/hip/hip.h"

#include "common/library.h"

#include <stdio.h>

static int input_type(pfat_image_kind kind) {
    (void)kind;
    return PF_hipJitInputSpirv;
}

static pfat_status compile(void *device, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    const pf_gpu_link_job link = {.work = job, .input_type = input_type};
    if (*job->options)
        pf_buffer_printf(log, "HIP's linker takes no options: \"%s\" ignored\n", job->options);
    /* It builds for the current device, and hands out no log. */
    const pfat_status status = pf_gpu_link(device, &link, code);
    if (status != PFAT_ERROR_COMPILE)
        return status;
    return pf_fail(
        status,
        "HIP cannot compile amdgcnspirv for %s (%s). Some distributions build ROCm's comgr without "
        "SPIR-V; AMD_COMGR_REDIRECT_LOGS=stderr shows its log. Use AMD's own ROCm, or pack spirv64 "
        "or a code object",
        job->target, pfat_last_error());
}

static pfat_status open_compiler(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)settings;
    const pf_gpu_driver *driver = pf_gpu_driver_of(device);
    const pf_gpu_api *api = &driver->api;
    const uint32_t version = pf_hip_version(driver);
    if (!api->link_create || !api->link_add || !api->link_complete || !api->link_destroy)
        return pf_fail(PFAT_ERROR_COMPILE, "HIP %u.%u cannot compile SPIR-V. Install ROCm 6.4 or later",
                       version / 1000, version % 1000 / 10);
    /* The work is comgr's, which can be updated alone. An open device has loaded it. */
    char runtime_build[PF_BUILD_ID_SIZE];
    char comgr_build[PF_BUILD_ID_SIZE] = "unknown";
    void *comgr = pf_library_loaded_like("libamd_comgr");
    pf_library_build(driver->library, runtime_build);
    if (comgr)
        pf_library_build(comgr, comgr_build);
    /* No call says so, but such a build has the name of its switch in an error message. */
    if (comgr && pf_library_has_text(comgr, "COMGR_DISABLE_SPIRV"))
        return pf_fail(PFAT_ERROR_COMPILE, "%s was built without SPIR-V. Use AMD's own ROCm",
                       pf_library_path(comgr));
    (void)snprintf(facts->identity, sizeof facts->identity, "HIP %d, build %s, comgr %s", driver->version,
                   runtime_build, comgr_build);
    facts->version = version;
    *out_compiler = device;
    return PFAT_OK;
}

const pf_compiler pf_hip_compiler = {
    .open = open_compiler,
    .compile = compile,
};
