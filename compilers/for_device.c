#include "compilers/for_device.h"

#include "common/file.h"
#include "compilers/toolchain_identity.h"
#include "compilers/type_probe.h"
#include "fatbin/images/ptx_lexer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WITH_SPECIFIC_TARGET = 90,
    PORTABLE_PTX = 75
};

static bool is_opencl(const pf_device_source *source) {
    return pf_is_opencl_name(source->job.options->name);
}

/* Code for this GPU alone may use all of its instructions. */
static pf_target native_target(const pf_device_source *source) {
    pf_target target;
    pf_target_try_parse(source->device->target, &target);
    if (target.class == PF_TARGET_SM && target.sm >= FIRST_WITH_SPECIFIC_TARGET)
        target.suffix = 'a';
    return target;
}

pf_digest pf_device_source_identify(pf_digest so_far, pf_device_source *source) {
    if (!source->path && !is_opencl(source) && native_target(source).class == PF_TARGET_SM &&
        pf_nvrtc_open(source->device->driver_version, &source->nvrtc))
        so_far = pf_digest_chain_text(so_far, source->nvrtc.build);
    return pf_toolchain_identify(so_far, source->job.tools);
}

/* A driver refuses the cubins of a later major version. */
static bool nvcc_suits_driver(pf_toolchain *tools, uint32_t driver) {
    const char *release = tools->nvcc[0] ? strstr(PF_ASK(tools, tools->nvcc, "--version"), "release ") : NULL;
    return release && strtoul(release + strlen("release "), NULL, 10) <= driver / 1000;
}

/* The best target that has a compiler here. If none has, the message is about the best. */
static void choose_target(pf_device_source *source) {
    pf_source_job *job = &source->job;
    const pf_target native = native_target(source);
    pf_target candidates[4];
    size_t count = 0;
    if (native.class != PF_TARGET_SM || nvcc_suits_driver(job->tools, source->device->driver_version))
        candidates[count++] = native;
    if (native.class == PF_TARGET_SM) {
        candidates[count++] =
            (pf_target){.class = PF_TARGET_COMPUTE, .sm = native.sm, .suffix = native.suffix};
        candidates[count++] =
            (pf_target){.class = PF_TARGET_COMPUTE, .sm = (uint32_t)pf_min(native.sm, PORTABLE_PTX)};
    }
    candidates[count++] = (pf_target){.class = PF_TARGET_SPIRV64};
    const size_t best = is_opencl(source) ? count - 1 : 0;
    job->target = candidates[best];
    pf_recipe recipe;
    for (size_t i = best; i < count; i++) {
        if (pf_toolchain_choose(job->tools, &candidates[i], true, &recipe) == PFAT_OK) {
            job->target = candidates[i];
            return;
        }
    }
}

static pfat_status compile_file(pf_device_source *source, const char *path) {
    const char *const sources[] = {path, NULL};
    choose_target(source);
    source->job.sources = sources;
    const pfat_status status = pf_source_compile(&source->job);
    source->job.sources = NULL;
    source->dependencies_known = true;
    return status;
}

/* The temporary file is no dependency: its text is part of the cache's key. */
static void forget_dependency(pf_words *dependencies, const char *path) {
    pf_words others = {.pointers.failed = dependencies->pointers.failed};
    for (const char *const *file = pf_words_list(dependencies); *file; file++)
        if (strcmp(*file, path) != 0)
            pf_words_add(&others, "%s", *file);
    pf_words_free(dependencies);
    *dependencies = others;
}

static pfat_status compile_text(pf_device_source *source, const char *text) {
    char folder[PATH_MAX];
    PF_TRY(pf_scratch_create(folder));
    pf_buffer path = {0};
    pf_buffer contents = {0};
    pf_buffer_printf(&path, "%s/source.%s", folder, is_opencl(source) ? "cl" : "cu");
    pf_buffer_printf(&contents, "#line 1 \"");
    for (const char *at = source->job.options->name; *at; at++)
        pf_buffer_append(&contents, strchr("\"\\\n", *at) ? "_" : at, 1);
    pf_buffer_printf(&contents, "\"\n%s\n", text);
    pfat_status status = path.failed || contents.failed
                             ? pf_out_of_memory()
                             : pf_scratch_write(pf_buffer_text(&path), contents.data, contents.size);
    if (status == PFAT_OK)
        status = compile_file(source, pf_buffer_text(&path));
    forget_dependency(&source->job.dependencies, pf_buffer_text(&path));
    forget_dependency(&source->job.dependencies, source->job.options->name); /* nvcc lists what #line names */
    pf_buffer_free(&contents);
    pf_buffer_free(&path);
    pf_scratch_remove(folder);
    return status;
}

typedef struct nvrtc_source {
    const pf_nvrtc *nvrtc;
    const char *text;
} nvrtc_source;

static void probe_with_nvrtc(const void *context, const char *questions, pf_source_job *probe) {
    const nvrtc_source *source = context;
    pf_buffer text = {0};
    bool dependencies_known = false;
    pf_buffer_printf(&text, "%s\n%s", source->text, questions);
    (void)pf_nvrtc_compile(source->nvrtc, pf_buffer_text(&text), probe, &dependencies_known);
    probe->log.failed |= text.failed;
    pf_buffer_free(&text);
}

/* NVRTC takes no host code and no standard headers, so the other compilers get what it refuses. */
static pfat_status compile_with_nvrtc_first(pf_device_source *source, const char *text) {
    pf_source_job *job = &source->job;
    job->target = native_target(source);
    const pfat_status refusal = pf_nvrtc_compile(&source->nvrtc, text, job, &source->dependencies_known);
    if (refusal == PFAT_OK)
        return pf_probe_types(job, probe_with_nvrtc, &(nvrtc_source){&source->nvrtc, text});
    if (refusal != PFAT_ERROR_COMPILE)
        return refusal;
    pf_saved_error message;
    pf_save_error(&message);
    pf_buffer log = job->log;
    job->log = (pf_buffer){0};
    const pfat_status status = compile_text(source, text);
    const bool no_other_compiler = status != PFAT_OK && !job->log.size;
    if (no_other_compiler) {
        pf_restore_error(&message);
        pf_buffer_append(&job->log, pf_buffer_text(&log), log.size);
    }
    pf_buffer_free(&log);
    return status;
}

pfat_status pf_device_source_compile(pf_device_source *source) {
    const char *text = source->text;
    text += pf_slice_starts_with(pf_slice_of_text(text), PF_BYTE_ORDER_MARK) ? strlen(PF_BYTE_ORDER_MARK) : 0;
    pfat_status status;
    if (source->path)
        status = compile_file(source, source->path);
    else
        status = source->nvrtc.library ? compile_with_nvrtc_first(source, text) : compile_text(source, text);
    const pf_buffer *log = &source->job.log;
    if (status == PFAT_OK || !log->size)
        return status;
    return pf_fail(status, "%s\n%.*s", pfat_last_error(), (int)log->size - (log->data[log->size - 1] == '\n'),
                   pf_buffer_text(log));
}
