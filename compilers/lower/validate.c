#include "compilers/lower/validate.h"

#include "fatbin/image.h"

#include <string.h>

typedef struct kernel_list {
    pfat_fatbin *image;
    const pfat_signature *const *kernels; /* sorted by name */
    size_t count;
} kernel_list;

static pfat_status list_kernels(const void *bytes, size_t size, kernel_list *list) {
    const pfat_open_options options = {.struct_size = sizeof options, .flags = PFAT_OPEN_BORROW};
    PF_TRY(pfat_fatbin_open(bytes, size, &options, &list->image));
    return pfat_fatbin_image_kernels(list->image, 0, &list->kernels, &list->count);
}

static pfat_status compare_arguments(const pfat_signature *source, const pfat_signature *lowered) {
    if (source->param_count != lowered->param_count)
        return pf_fail(PFAT_ERROR_COMPILE, "kernel %s takes %u arguments, not %u", source->name,
                       lowered->param_count, source->param_count);
    for (uint32_t i = 0; i < source->param_count; i++) {
        const uint32_t size =
            source->params[i].kind == PFAT_PARAM_LOCAL ? sizeof(uint64_t) : source->params[i].size;
        if (lowered->params[i].size != size)
            return pf_fail(PFAT_ERROR_COMPILE, "argument %u of kernel %s has %u bytes, not %u", i + 1,
                           source->name, lowered->params[i].size, size);
    }
    return PFAT_OK;
}

static pfat_status compare_kernels(const kernel_list *source, const kernel_list *lowered) {
    for (size_t i = 0; i < source->count; i++) {
        if (i == lowered->count || strcmp(source->kernels[i]->name, lowered->kernels[i]->name) != 0)
            return pf_fail(PFAT_ERROR_COMPILE, "it lacks the kernel %s", source->kernels[i]->name);
        PF_TRY(compare_arguments(source->kernels[i], lowered->kernels[i]));
    }
    return PFAT_OK;
}

pfat_status pf_lower_validate(const pf_compile_job *job, const pf_buffer *code, pfat_image_kind kind) {
    PF_TRY(pf_image_check(pf_buffer_text(code), code->size, kind));
    kernel_list source = {0};
    kernel_list lowered = {0};
    pfat_status status = list_kernels(job->inputs->bytes, job->inputs->size, &source);
    if (status == PFAT_OK)
        status = list_kernels(code->data, code->size, &lowered);
    if (status == PFAT_OK)
        status = compare_kernels(&source, &lowered);
    pfat_fatbin_release(lowered.image);
    pfat_fatbin_release(source.image);
    return status;
}
