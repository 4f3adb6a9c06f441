#include "common/target_match.h"
#include "common/util.h"
#include "compat/builder.h"
#include "compat/exports.h"

#include <stdlib.h>

struct hipFatbin {
    pf_builder builder;
};

#define null_pointer() pf_refuse(HIPFATBIN_ERROR_NULL_POINTER, "%s: an argument is NULL", __func__)

static hipFatbinResult result_of(pfat_status status) {
    switch (status) {
    case PFAT_OK:
        return HIPFATBIN_SUCCESS;
    case PFAT_ERROR_FORMAT:
    case PFAT_ERROR_CORRUPT:
    case PFAT_ERROR_VERSION:
    case PFAT_ERROR_UNSUPPORTED:
    case PFAT_ERROR_LIMIT:
        return HIPFATBIN_ERROR_INVALID_INPUT;
    case PFAT_ERROR_EXISTS:
        return HIPFATBIN_ERROR_ARCH_EXISTS;
    case PFAT_ERROR_NOT_FOUND:
        return HIPFATBIN_ERROR_ARCH_NOT_FOUND;
    default:
        return HIPFATBIN_ERROR_INTERNAL;
    }
}

hipFatbinResult hipFatbinCreate(hipFatbinHandle *out_handle, const void *options) {
    (void)options;
    if (!out_handle)
        return null_pointer();
    *out_handle = calloc(1, sizeof **out_handle);
    if (!*out_handle)
        return pf_refuse(HIPFATBIN_ERROR_INTERNAL, "out of host memory");
    pf_builder *builder = &(*out_handle)->builder;
    builder->options =
        (pfat_write_options){.struct_size = sizeof builder->options, .format = PFAT_FORMAT_BUNDLE};
    const pfat_status status = pfat_fatbin_create(&builder->fatbin);
    if (status != PFAT_OK) {
        free(*out_handle);
        *out_handle = NULL;
    }
    return result_of(status);
}

hipFatbinResult hipFatbinDestroy(hipFatbinHandle handle) {
    if (!handle)
        return null_pointer();
    pf_builder_free(&handle->builder);
    free(handle);
    return HIPFATBIN_SUCCESS;
}

/* Callers often name the processor alone; the entry then gets the code's own features. */
static hipFatbinResult check_images(pfat_fatbin *input, const char *stated_target) {
    if (pfat_fatbin_unit_count(input) > 1)
        return pf_refuse(HIPFATBIN_ERROR_INVALID_INPUT, "the input holds several bundles; add one at a time");
    for (size_t image = 0; image < pfat_fatbin_image_count(input); image++) {
        const char *target = pf_image_info_of(input, image).target;
        if (!pfat_fatbin_can_write(input, image, PFAT_FORMAT_BUNDLE))
            return pf_refuse(HIPFATBIN_ERROR_INVALID_INPUT, "a HIP bundle has no place for %s", target);
        if (stated_target && !pf_target_matches(stated_target, target))
            return pf_refuse(HIPFATBIN_ERROR_ARCH_MISMATCH, "the code is for %s, not for %s", target,
                             stated_target);
    }
    return result_of(pfat_fatbin_verify(input, NULL));
}

static hipFatbinResult add(hipFatbinHandle handle, const void *bytes, size_t size,
                           const char *stated_target) {
    if (size == 0)
        return pf_refuse(HIPFATBIN_ERROR_EMPTY_INPUT, "the input's size is zero");
    pfat_fatbin *input = NULL;
    hipFatbinResult result = result_of(pfat_fatbin_open(bytes, size, NULL, &input));
    if (result == HIPFATBIN_SUCCESS)
        result = check_images(input, stated_target);
    if (result == HIPFATBIN_SUCCESS)
        result = result_of(pf_builder_merge(&handle->builder, input, (pfat_add_options){.label = ""}));
    pfat_fatbin_release(input);
    return result;
}

hipFatbinResult hipFatbinAddCubin(hipFatbinHandle handle, const void *code, size_t size, const char *arch,
                                  const char *identifier) {
    (void)identifier;
    char target[PFAT_TARGET_SIZE];
    if (!handle || !code || !arch)
        return null_pointer();
    return pfat_target_normalize(arch, target) ? HIPFATBIN_ERROR_INVALID_ARCH
                                               : add(handle, code, size, target);
}

hipFatbinResult hipFatbinAddFatbin(hipFatbinHandle handle, const void *fatbin, size_t size) {
    return handle && fatbin ? add(handle, fatbin, size, NULL) : null_pointer();
}

hipFatbinResult hipFatbinRemoveArch(hipFatbinHandle handle, const char *arch) {
    char target[PFAT_TARGET_SIZE];
    if (!handle || !arch)
        return null_pointer();
    if (pfat_target_normalize(arch, target) != PFAT_OK)
        return HIPFATBIN_ERROR_INVALID_ARCH;
    return result_of(pfat_fatbin_remove_target(handle->builder.fatbin, NULL, target, NULL));
}

hipFatbinResult hipFatbinSize(hipFatbinHandle handle, size_t *out_size) {
    return handle && out_size ? result_of(pf_builder_measure(&handle->builder, out_size)) : null_pointer();
}

hipFatbinResult hipFatbinGet(hipFatbinHandle handle, void *buffer) {
    return handle && buffer ? result_of(pf_builder_fetch(&handle->builder, buffer)) : null_pointer();
}

const char *hipFatbinGetErrorString(hipFatbinResult result) {
    static const char *const texts[] = {
        [HIPFATBIN_SUCCESS] = "success",
        [HIPFATBIN_ERROR_INTERNAL] = "the call failed",
        [HIPFATBIN_ERROR_NULL_POINTER] = "an argument is NULL",
        [HIPFATBIN_ERROR_EMPTY_INPUT] = "the input is empty",
        [HIPFATBIN_ERROR_INVALID_INPUT] = "the input is damaged, or is not code for AMD",
        [HIPFATBIN_ERROR_INVALID_ARCH] = "the architecture is not written like gfx1030",
        [HIPFATBIN_ERROR_ARCH_MISMATCH] = "the code is not for the stated architecture",
        [HIPFATBIN_ERROR_ARCH_EXISTS] = "the bundle already has code for this architecture",
        [HIPFATBIN_ERROR_ARCH_NOT_FOUND] = "the bundle has no code for this architecture",
    };
    return (size_t)result < PF_COUNT(texts) ? texts[result] : "not a hipFatbin result";
}
