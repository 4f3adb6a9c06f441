#include "tools/polyfat/precompile.h"

#include "tools/polyfat/images.h"
#include "tools/polyfat/progress.h"
#include "tools/polyfat/values.h"

#include <string.h>

void count_jit(jit_counts *counts, uint32_t compilers, bool cache_hit) {
    if (cache_hit)
        counts->cache_hits++;
    else if (compilers)
        counts->compiled++;
    else
        counts->native++;
}

void json_jit_counts(pf_json *json, const jit_counts *counts) {
    pf_json_uint(json, "compiled", counts->compiled);
    pf_json_uint(json, "cache_hits", counts->cache_hits);
    pf_json_uint(json, "native", counts->native);
    pf_json_uint(json, "no_image", counts->no_image);
}

void say_jit_counts(const jit_counts *counts) {
    say("%zu compiled, %zu found in the cache", counts->compiled, counts->cache_hits);
    if (counts->native)
        say(", %zu native already", counts->native);
    if (counts->no_image)
        say(", %zu with no image that fits", counts->no_image);
    say("\n");
}

typedef enum unit_need {
    NEEDS_NOTHING,
    NEEDS_COMPILER, /* perhaps one that is absent: the attempt then says which */
    CANNOT_FIT
} unit_need;

static pfat_status find_need(const pfat_fatbin *fatbin, size_t unit, const pfat_profile *profile,
                             unit_need *need) {
    pfat_selection *selection = NULL;
    PF_TRY(pfat_fatbin_select(fatbin, unit, profile, &selection));
    *need = CANNOT_FIT;
    for (size_t i = 0; *need == CANNOT_FIT && pfat_selection_choice(selection, i); i++) {
        const pfat_choice *choice = pfat_selection_choice(selection, i);
        if (choice->fits || choice->lacks_compiler)
            *need = choice->fits && !choice->compilers ? NEEDS_NOTHING : NEEDS_COMPILER;
    }
    pfat_selection_release(selection);
    return PFAT_OK;
}

/* --kind and --image can ask again for what an earlier run has added, and units that are linked share one
 * result. */
static pfat_status holds_code(pfat_fatbin *fatbin, size_t first_image, size_t count, pfat_bytes code,
                              bool *holds) {
    for (size_t image = first_image; !*holds && image < first_image + count; image++) {
        if (image_at(fatbin, image).size != code.size)
            continue;
        pfat_bytes bytes = {0};
        PF_TRY(pfat_fatbin_read_image(fatbin, image, &bytes));
        *holds = bytes.size == code.size && memcmp(bytes.data, code.data, code.size) == 0;
        pfat_bytes_free(&bytes);
    }
    return PFAT_OK;
}

static pfat_status keep_result(pfat_fatbin *fatbin, size_t unit, const pfat_compile_result *result,
                               pfat_fatbin *results) {
    bool held = false;
    const pfat_image_info source = image_at(fatbin, result->image);
    if (source.kind == PFAT_IMAGE_CUBIN || source.kind == PFAT_IMAGE_LTOIR ||
        source.flags & PFAT_IMAGE_RELOCATABLE) {
        PF_TRY(holds_code(results, 0, pfat_fatbin_image_count(results), result->code, &held));
        PF_TRY(holds_code(fatbin, 0, pfat_fatbin_image_count(fatbin), result->code, &held));
    }
    PF_TRY(holds_code(fatbin, unit_at(fatbin, unit).first_image, unit_at(fatbin, unit).image_count,
                      result->code, &held));
    const pfat_add_options options = {.struct_size = sizeof options,
                                      .flags = PFAT_ADD_REPLACE,
                                      .unit = unit_at(fatbin, unit).name,
                                      .label = image_at(fatbin, result->image).label};
    if (held)
        return PFAT_OK;
    pfat_fatbin *native = NULL;
    pfat_tuning tuning;
    pfat_status status = pfat_fatbin_open(result->code.data, result->code.size, NULL, &native);
    for (size_t i = 0; status == PFAT_OK && tuning_at(fatbin, result->image, i, &tuning); i++)
        status = pfat_fatbin_add_tuning(native, 0, &tuning);
    if (status == PFAT_OK)
        status = pfat_fatbin_add_fatbin(results, native, &options);
    pfat_fatbin_release(native);
    return status;
}

static pfat_status compile_unit(session *work, size_t unit, const pfat_profile *profile, pfat_fatbin *results,
                                jit_counts *counts) {
    unit_need need = CANNOT_FIT;
    PF_TRY(find_need(work->fatbin, unit, profile, &need));
    counts->native += need == NEEDS_NOTHING;
    counts->no_image += need == CANNOT_FIT;
    if (need != NEEDS_COMPILER)
        return PFAT_OK;

    pfat_compile_result result = PFAT_SIZED(pfat_compile_result);
    pfat_status status = pfat_runtime_compile(work->runtime, work->fatbin, unit, profile, &result);
    if (status == PFAT_OK)
        count_jit(counts, result.compilers, result.cache_hit);
    if (status == PFAT_OK && results)
        status = keep_result(work->fatbin, unit, &result, results);
    pfat_bytes_free(&result.code);
    pfat_bytes_free(&result.log);
    return status;
}

static pfat_status compile_target(session *work, const target_list *targets, size_t index, progress_bar *bar,
                                  pfat_fatbin *results, jit_counts *counts) {
    const char *target = targets->names[index];
    if (strcmp(target, "spirv64") == 0)
        return pf_fail(PFAT_ERROR_UNSUPPORTED, "OpenCL compiles only for a device that is present; use "
                                               "'polyfat cache warm FILE --device opencl'");
    pfat_profile profile = PFAT_SIZED(pfat_profile);
    PF_TRY(pfat_runtime_profile(work->runtime, target, &profile));
    PF_TRY(kind_option(work->call, &profile.force_kind));
    profile.force_image = option_value(work->call, "image");
    profile.driver_version = targets->driver_version;

    const size_t units = pfat_fatbin_unit_count(work->fatbin);
    const size_t unfit_before = counts->no_image;
    for (size_t unit = 0; unit < units; unit++) {
        PF_TRY(compile_unit(work, unit, &profile, results, counts));
        progress_update(bar, (index * units) + unit + 1, targets->count * units);
    }
    if (counts->no_image - unfit_before == units)
        return pf_fail(PFAT_ERROR_NO_IMAGE, "no image fits %s; 'polyfat explain FILE --for %s' says why",
                       target, target);
    return PFAT_OK;
}

pfat_status precompile(session *work, const target_list *targets, pfat_fatbin *results, jit_counts *counts) {
    progress_bar bar = progress_start(work->call, "Compiling");
    pfat_status status = PFAT_OK;
    for (size_t i = 0; i < targets->count && status == PFAT_OK; i++)
        status = compile_target(work, targets, i, &bar, results, counts);
    progress_clear(&bar);
    return status;
}
