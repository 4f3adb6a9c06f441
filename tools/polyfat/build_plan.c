#include "tools/polyfat/build_plan.h"

#include "common/parallel.h"
#include "compilers/target_groups.h"
#include "tools/polyfat/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Of these, the targets that have no compiler here are left out. */
static bool is_optional_group(const char *word) {
    return strcasecmp(word, "default") == 0 || strcasecmp(word, "nvidia") == 0 ||
           strcasecmp(word, "amd") == 0;
}

static pfat_status add_targets(build_plan *plan, const char *list) {
    pf_words words = {0};
    pf_words_split(&words, list, ",");
    pfat_status status = pf_words_status(&words);
    for (const char *const *word = pf_words_list(&words); *word && status == PFAT_OK; word++) {
        status = pf_targets_add(&plan->targets, *word);
        if (status == PFAT_OK && !is_optional_group(*word))
            status = pf_targets_add(&plan->named_targets, *word);
    }
    pf_words_free(&words);
    plan->call->misused |= status == PFAT_ERROR_INVALID_ARGUMENT;
    return status;
}

/* The operands that follow --for are targets too, up to the next source. */
static pfat_status read_operands(build_plan *plan) {
    invocation *call = plan->call;
    bool after_for = false;
    for (const argument *given = call->arguments; given < call->arguments + call->count; given++) {
        after_for =
            is_option(given, "for") || (after_for && !given->option && !pf_is_source_name(given->value));
        if (after_for) {
            PF_TRY(add_targets(plan, given->value));
        } else if (!given->option) {
            pf_buffer text = {0};
            const pfat_status status = pf_source_read(given->value, &text);
            pf_buffer_free(&text);
            PF_TRY(status);
            if (same_file(given->value, option_value(call, "output")))
                return usage_error(call,
                                   "%s is a source, and writing over it would lose it; give -o another name",
                                   given->value);
            pf_words_add(&plan->sources, "%s", given->value);
        }
    }
    PF_TRY(pf_words_status(&plan->sources));
    if (!plan->sources.count)
        return usage_error(call, "a SOURCE is missing");
    return has_option(call, "for") ? PFAT_OK : add_targets(plan, "default");
}

static pfat_status replace_cubins_by_ptx(pf_words *targets) {
    pf_words given = *targets;
    pfat_status status = PFAT_OK;
    *targets = (pf_words){0};
    for (const char *const *old = pf_words_list(&given); *old && status == PFAT_OK; old++) {
        pf_target target;
        char name[PFAT_TARGET_SIZE];
        pf_target_try_parse(*old, &target);
        target.class = target.class == PF_TARGET_SM ? PF_TARGET_COMPUTE : target.class;
        pf_target_format(&target, name);
        status = pf_targets_add(targets, name);
    }
    pf_words_free(&given);
    return status;
}

/* Of two sources with one name, the second's unit is "NAME.2". */
static pfat_status name_units(build_plan *plan) {
    const size_t count = has_option(plan->call, "link") ? 1 : plan->sources.count;
    const char *given = option_value(plan->call, "unit");
    if (given && count > 1)
        return usage_error(
            plan->call,
            "--unit names one unit, and each source makes its own; add --link, or build them apart");
    for (size_t i = 0; i < count; i++) {
        pf_buffer name = {0};
        pf_source_unit_name(pf_words_list(&plan->sources)[i], &name);
        const size_t length = name.size;
        for (int number = 2; !name.failed && pf_words_have(&plan->units, pf_buffer_text(&name)); number++) {
            pf_buffer_truncate(&name, length);
            pf_buffer_printf(&name, ".%d", number);
        }
        pf_words_add(&plan->units, "%s", given ? given : pf_buffer_text(&name));
        plan->units.pointers.failed |= name.failed;
        pf_buffer_free(&name);
    }
    return pf_words_status(&plan->units);
}

static bool is_required(const build_plan *plan, const char *target) {
    return !has_option(plan->call, "skip-unavailable") && pf_words_have(&plan->named_targets, target);
}

static bool all_opencl(const build_plan *plan) {
    for (const char *const *source = pf_words_list(&plan->sources); *source; source++)
        if (!pf_is_opencl_name(*source))
            return false;
    return true;
}

/* The targets that are left out for one reason share a warning. */
typedef struct omission {
    pf_buffer targets;
    pf_saved_error reason;
} omission;

static void report_omission(const build_plan *plan, omission *left_out) {
    if (left_out->targets.size)
        warn(plan->call, "leaving out%s: %s", pf_buffer_text(&left_out->targets), left_out->reason.message);
    pf_buffer_free(&left_out->targets);
}

static pfat_status keep_buildable_targets(build_plan *plan) {
    pf_words kept = {0};
    omission left_out = {0};
    pfat_status status = PFAT_OK;
    for (const char *const *name = pf_words_list(&plan->targets); *name && status == PFAT_OK; name++) {
        pf_target target;
        pf_recipe recipe;
        pf_target_try_parse(*name, &target);
        const bool required = is_required(plan, *name);
        if ((all_opencl(plan) && target.class != PF_TARGET_SPIRV64) ||
            pf_toolchain_choose(&plan->tools, &target, !required, &recipe) == PFAT_OK) {
            pf_words_add(&kept, "%s", *name);
        } else if (required) {
            status = pf_fail_within(PFAT_ERROR_COMPILE, "cannot compile for %s", *name);
        } else {
            if (strcmp(left_out.reason.message, pfat_last_error()) != 0)
                report_omission(plan, &left_out);
            pf_save_error(&left_out.reason);
            pf_buffer_printf(&left_out.targets, " %s", *name);
        }
    }
    report_omission(plan, &left_out);
    pf_words_free(&plan->targets);
    plan->targets = kept;
    return status == PFAT_OK ? pf_words_status(&kept) : status;
}

static pfat_status add_steps(build_plan *plan, size_t unit) {
    const char *source = pf_words_list(&plan->sources)[unit];
    const size_t before = plan->step_count;
    for (size_t i = 0; i < plan->targets.count; i++) {
        const char *const *target = &pf_words_list(&plan->targets)[i];
        if (pf_is_opencl_name(source) && strcmp(*target, "spirv64") != 0)
            continue;
        build_step *step = &plan->steps[plan->step_count++];
        *step = (build_step){
            .unit = pf_words_list(&plan->units)[unit], .target = *target, .only_source = {source}};
        step->job.tools = &plan->tools;
        step->job.options = &plan->source.options;
        step->job.sources =
            has_option(plan->call, "link") ? pf_words_list(&plan->sources) : step->only_source;
        pf_target_try_parse(*target, &step->job.target);
    }
    if (plan->step_count > before)
        return PFAT_OK;
    if (pf_is_opencl_name(source))
        return pf_fail(PFAT_ERROR_COMPILE, "%s is OpenCL C, which compiles only for spirv64, with clang 22",
                       source);
    return pf_fail(PFAT_ERROR_COMPILE,
                   "no compiler was found for %s; install clang-22 and lld-22, or the CUDA toolkit", source);
}

pfat_status open_build(invocation *call, build_plan *plan) {
    *plan = (build_plan){.call = call};
    pf_words launcher = {0};
    const pf_toolchain_options tools = {.nvcc = option_value(call, "nvcc"),
                                        .clang = option_value(call, "clang"),
                                        .lower = option_value(call, "lower"),
                                        .headers = option_value(call, "headers"),
                                        .launcher = option_values(call, "launcher", &launcher)};
    const pfat_status opened = pf_toolchain_open(&tools, &plan->tools);
    pf_words_free(&launcher);
    PF_TRY(opened);
    return read_source_options(call, &plan->source);
}

pfat_status plan_build(build_plan *plan) {
    PF_TRY(read_operands(plan));
    if (plan->ptx_for_cubins) {
        PF_TRY(replace_cubins_by_ptx(&plan->targets));
        PF_TRY(replace_cubins_by_ptx(&plan->named_targets));
    }
    PF_TRY(name_units(plan));
    PF_TRY(keep_buildable_targets(plan));
    plan->steps = calloc(plan->units.count * plan->targets.count + 1, sizeof *plan->steps);
    if (!plan->steps)
        return pf_out_of_memory();
    for (size_t unit = 0; unit < plan->units.count; unit++)
        PF_TRY(add_steps(plan, unit));
    return PFAT_OK;
}

/* A compiler's own fault with one of the default targets does not cost the user the others. */
static pfat_status run_step(void *context, size_t index, size_t thread) {
    build_plan *plan = context;
    build_step *step = &plan->steps[index];
    const pfat_status status = pf_source_compile(&step->job);
    step->left_out = step->optional
                         ? status == PFAT_ERROR_COMPILE
                         : step->job.miscompiled && !pf_words_have(&plan->named_targets, step->target) &&
                               !pf_is_opencl_name(step->job.sources[0]);
    step->failed = status != PFAT_OK && !step->left_out;
    if (step->left_out) {
        char reason[PF_MESSAGE_SIZE];
        const char *error = step->job.miscompiled ? NULL : strstr(pf_buffer_text(&step->job.log), "error: ");
        (void)snprintf(reason, sizeof reason, "%.*s", error ? (int)strcspn(error, "\n") : INT_MAX,
                       error ? error + strlen("error: ") : pfat_last_error());
        pf_buffer_truncate(&step->job.log, 0);
        pf_buffer_printf(&step->job.log, "%s: warning: leaving out %s: %s\n", plan->call->program,
                         step->target, reason);
    }
    const size_t done = ++plan->steps_done;
    if (thread == 0)
        progress_update(&plan->bar, done, plan->step_count);
    return step->failed ? status : PFAT_OK;
}

/* The length of a log without clang's count of warnings, which names the target. */
static int length_without_count(const pf_buffer *log) {
    const char *text = pf_buffer_text(log);
    const char *count = strstr(text, " generated when compiling for ");
    while (count && count > text && count[-1] != '\n')
        count--;
    return (int)(count ? (size_t)(count - text) : log->size);
}

static void print_logs(const build_plan *plan) {
    for (const build_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const pf_buffer *log = &step->job.log;
        const int length = length_without_count(log);
        bool is_new = log->size > 0;
        for (const build_step *earlier = plan->steps; is_new && !step->failed && earlier < step; earlier++)
            is_new = length != length_without_count(&earlier->job.log) ||
                     memcmp(log->data, earlier->job.log.data, (size_t)length) != 0;
        if (is_new)
            relay(pf_buffer_text(log));
        if (step->failed)
            return;
    }
}

pfat_status run_build(build_plan *plan, size_t threads) {
    plan->bar = progress_start(plan->call, "Compiling");
    const pfat_status status = pf_parallel_for(plan->step_count, threads, run_step, plan);
    progress_clear(&plan->bar);
    print_logs(plan);
    return status;
}

/* Relocatable code is no image, so it is stored as of another kind, with its target as its label. */
pfat_status gather_images(const build_plan *plan, pfat_fatbin *fatbin) {
    for (const build_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const bool relocatable = step->job.relocatable;
        const pfat_add_options options = {.struct_size = sizeof options,
                                          .unit = step->unit,
                                          .label = relocatable ? step->target : NULL,
                                          .kind = relocatable ? PFAT_IMAGE_OTHER : PFAT_IMAGE_ANY,
                                          .types = pf_buffer_text(&step->job.types)};
        if (!step->left_out)
            PF_TRY(pfat_fatbin_add(fatbin, step->job.image.data, step->job.image.size, &options));
    }
    return pfat_fatbin_image_count(fatbin) ? PFAT_OK : pf_fail(PFAT_ERROR_COMPILE, "no target is left");
}

void gather_dependencies(const build_plan *plan, pf_words *files) {
    for (size_t i = 0; i < plan->step_count; i++)
        for (const char *const *file = pf_words_list(&plan->steps[i].job.dependencies); *file; file++)
            if (!pf_words_have(files, *file))
                pf_words_add(files, "%s", *file);
}

void free_build(build_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++)
        pf_source_job_free(&plan->steps[i].job);
    free(plan->steps);
    pf_words_free(&plan->sources);
    pf_words_free(&plan->units);
    pf_words_free(&plan->targets);
    pf_words_free(&plan->named_targets);
    pf_toolchain_close(&plan->tools);
    free_source_options(&plan->source);
}
