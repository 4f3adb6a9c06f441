/* Modules from source code. */
#include "common/log.h"
#include "common/sized.h"
#include "loader/module.h"
#include "loader/source_cache.h"

enum {
    KNOWN_FLAGS = PFAT_COMPILE_FAST_MATH | PFAT_COMPILE_DEBUG | PFAT_COMPILE_COARSE_GRAINED_ATOMICS |
                  PFAT_COMPILE_CPU_RESUMABLE | PFAT_COMPILE_CPU_REMARKS
};

static pfat_status add_image(pf_source_job *job, pfat_fatbin *fatbin) {
    pf_buffer unit = {0};
    pf_source_unit_name(job->options->name, &unit);
    const pfat_add_options options = {.struct_size = sizeof options,
                                      .unit = unit.size ? pf_buffer_text(&unit) : NULL,
                                      .types = pf_buffer_text(&job->types)};
    const pfat_status status = unit.failed
                                   ? pf_out_of_memory()
                                   : pfat_fatbin_add(fatbin, job->image.data, job->image.size, &options);
    pf_buffer_free(&unit);
    PF_TRY(status);
    const pfat_signature *const *kernels = NULL;
    size_t count = 0;
    PF_TRY(pfat_fatbin_image_kernels(fatbin, 0, &kernels, &count));
    if (!count)
        pf_buffer_printf(&job->log, "warning: %s has no kernels; a template needs an instantiation\n",
                         job->options->name);
    return PFAT_OK;
}

static pfat_status compile_and_load(pfat_device *device, pf_device_source *source, pfat_module **out_module) {
    pfat_unit_report costs = {0};
    PF_TRY(pf_compile_through_cache(device->runtime, device->info->id, source, &costs));
    pfat_fatbin *fatbin = NULL;
    PF_TRY(pfat_fatbin_create(&fatbin));
    pfat_status status = add_image(&source->job, fatbin);
    if (status == PFAT_OK)
        status = pfat_module_load_fatbin(device, fatbin, NULL, out_module);
    pfat_fatbin_release(fatbin);
    PF_TRY(status);
    const char *log = pf_buffer_text(&source->job.log);
    if (*log)
        pf_log(&device->runtime->settings, PFAT_LOG_WARNING, "%s", log);
    (*out_module)->units[0].source_compiler = costs.compilers;
    pf_unit_add_costs(&(*out_module)->units[0], &costs, log);
    return PFAT_OK;
}

static pfat_status compile(pfat_device *device, const char *path, const char *text,
                           const pfat_compile_options *given, pfat_module **out_module) {
    pfat_compile_options options;
    PF_TRY(pf_read_sized(&options, sizeof options, given, "pfat_compile_options"));
    if (options.flags & ~(uint32_t)KNOWN_FLAGS || (unsigned)options.dialect > PFAT_DIALECT_PORTABLE)
        return pf_fail(PFAT_ERROR_UNSUPPORTED,
                       "the compile flags 0x%x or the dialect %d are unknown to this polyfat", options.flags,
                       (int)options.dialect);
    options.name = path ? path : options.name && *options.name ? options.name : "source.cu";
    pf_plan plan;
    PF_TRY(pf_plan_for_device(device, NULL, &plan));

    pf_toolchain tools;
    pf_device_source source = {
        .device = &plan.profile, .path = path, .text = text, .job = {.tools = &tools, .options = &options}};
    pfat_status status =
        pf_toolchain_open(&(pf_toolchain_options){.lower = device->runtime->settings.lower_program}, &tools);
    if (status == PFAT_OK)
        status = compile_and_load(device, &source, out_module);
    pf_source_job_free(&source.job);
    pf_toolchain_close(&tools);
    return status;
}

pfat_status pfat_module_compile(pfat_device *device, const char *source, const pfat_compile_options *options,
                                pfat_module **out_module) {
    PF_REQUIRE(out_module);
    *out_module = NULL;
    PF_REQUIRE(device);
    PF_REQUIRE(source);
    return compile(device, NULL, source, options, out_module);
}

pfat_status pfat_module_compile_file(pfat_device *device, const char *path,
                                     const pfat_compile_options *options, pfat_module **out_module) {
    PF_REQUIRE(out_module);
    *out_module = NULL;
    PF_REQUIRE(device);
    PF_REQUIRE(path);
    pf_buffer text = {0};
    pfat_status status = pf_source_read(path, &text);
    if (status == PFAT_OK)
        status = compile(device, path, pf_buffer_text(&text), options, out_module);
    pf_buffer_free(&text);
    return status;
}
