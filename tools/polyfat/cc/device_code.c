#include "tools/polyfat/cc/device_code.h"

#include "common/prefix.h"
#include "compilers/target_groups.h"
#include "tools/polyfat/advice.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SM = 75 /* nvcc's, and the oldest that nvcc 13 has */
};

static bool means_defaults(const char *architecture) {
    return !strcmp(architecture, "native") || !strcmp(architecture, "all") ||
           !strcmp(architecture, "all-major");
}

/* Adds NVIDIA's targets, and gives the oldest. As with nvcc, a single sm_80 stands for its PTX too. */
static pfat_status add_architectures(const cc_flags *flags, pf_words *targets, uint32_t *out_oldest) {
    uint32_t oldest = UINT32_MAX;
    bool has_current = false;
    for (const char *const *name = pf_words_list(&flags->architectures); *name; name++) {
        pf_target target;
        if (means_defaults(*name))
            continue;
        if (!pf_target_try_parse(*name, &target) ||
            (target.class != PF_TARGET_SM && target.class != PF_TARGET_COMPUTE))
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT,
                           "'%s' is no NVIDIA architecture, such as sm_80; --for names other targets", *name);
        oldest = target.sm < oldest ? target.sm : oldest;
        has_current |= target.sm >= DEFAULT_SM;
        PF_WORDS_ADD(targets, *name);
        if (flags->architectures.count == 1 && target.class == PF_TARGET_SM)
            pf_words_add(targets, "compute%s", strchr(*name, '_'));
    }
    if (!has_current)
        PF_WORDS_ADD(targets, "nvidia");
    *out_oldest = has_current && oldest > DEFAULT_SM ? oldest : DEFAULT_SM;
    return PFAT_OK;
}

static bool defines_cuda_arch(const cc_flags *flags) {
    for (const char *const *word = pf_words_list(&flags->build); *word; word++)
        if (pf_starts_with(*word, "PFAT_CUDA_ARCH="))
            return true;
    return false;
}

/* The other vendors get the __CUDA_ARCH__ of the oldest architecture, so they have the code that it has. */
static pfat_status gather_options(const cc_flags *flags, const pf_words *fixed_targets, device_code *code) {
    pf_words *options = &code->options;
    pf_words targets = {0};
    uint32_t oldest = DEFAULT_SM;
    const pfat_status status = add_architectures(flags, &targets, &oldest);
    PF_WORDS_ADD(&targets, "amd", "spirv64", "cpu");
    for (const char *const *option = pf_words_list(&flags->build); *option; option += 2)
        if (!fixed_targets || strcmp(*option, "for") != 0)
            PF_WORDS_ADD(options, option[0], option[1]);
    if (fixed_targets || !flags->names_targets)
        for (const char *const *target = pf_words_list(fixed_targets ? fixed_targets : &targets); *target;
             target++)
            PF_WORDS_ADD(options, "for", *target);
    if (code->without_nvcc)
        PF_WORDS_ADD(options, "nvcc", "OFF");
    if (!fixed_targets && !flags->names_targets)
        PF_WORDS_ADD(options, "skip-unavailable", "");
    PF_WORDS_ADD(options, "define", "PFAT_CUDA_PROGRAM", "output", "", "quiet", "");
    if (!defines_cuda_arch(flags)) {
        PF_WORDS_ADD(options, "define");
        pf_words_add(options, "PFAT_CUDA_ARCH=%u0", oldest);
    }
    options->pointers.failed |= targets.pointers.failed;
    pf_words_free(&targets);
    return status == PFAT_OK ? pf_words_status(options) : status;
}

pfat_status plan_device_code(const invocation *call, const cc_flags *flags, const char *source,
                             const pf_words *targets, device_code *code) {
    PF_TRY(gather_options(flags, targets, code));
    invocation *build = &code->build;
    *build = (invocation){.program = call->program,
                          .arguments = calloc(code->options.count / 2 + 1, sizeof(argument))};
    if (!build->arguments)
        return pf_out_of_memory();
    if (source)
        build->arguments[build->count++] = (argument){NULL, source};
    for (const char *const *option = pf_words_list(&code->options); *option; option += 2)
        build->arguments[build->count++] = (argument){option[0], option[1]};
    PF_TRY(open_build(build, &code->plan));
    code->plan.ptx_for_cubins = code->without_nvcc;
    return source ? plan_build(&code->plan) : PFAT_OK;
}

static pfat_status compile(device_code *code, const cc_flags *flags) {
    build_plan *plan = &code->plan;
    for (build_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        step->job.skip_types = true;
        step->job.relocatable = flags->relocatable && !step->job.object_count;
        step->job.unit_id = code->unit_id;
        /* SPIR-V can express less of CUDA than the other targets, which cover the common GPUs. */
        step->optional = !flags->names_targets && step->job.target.class == PF_TARGET_SPIRV64;
    }
    const pfat_status status = run_build(plan, flags->threads);
    for (const build_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (step->failed && step > plan->steps && step->job.compiler != plan->steps->job.compiler &&
            !flags->names_targets)
            return pf_fail(status,
                           "%s. To build without that target, name the others with --for, as in --for nvidia",
                           pfat_last_error());
    return status;
}

pfat_status build_device_code(device_code *code, const cc_flags *flags, pfat_bytes *out_fatbin) {
    pfat_fatbin *fatbin = NULL;
    PF_TRY(compile(code, flags));
    PF_TRY(pfat_fatbin_create(&fatbin));
    pfat_status status = gather_images(&code->plan, fatbin);
    if (status == PFAT_OK)
        status = warn_if_kernels_differ(code->plan.call, fatbin, 0,
                                        "Look for a kernel or a type that depends on the target.");
    if (status == PFAT_OK)
        status = pfat_fatbin_write(fatbin, NULL, out_fatbin);
    pfat_fatbin_release(fatbin);
    return status;
}

void free_device_code(device_code *code) {
    if (code->plan.call)
        free_build(&code->plan);
    free(code->build.arguments);
    pf_words_free(&code->options);
}
