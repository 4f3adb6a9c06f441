#include "tools/polyfat/advice.h"

#include "fatbin/names.h"
#include "tools/polyfat/images.h"
#include "tools/polyfat/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct named_kernel {
    pf_buffer name; /* as every compiler has it */
    const pfat_signature *signature;
} named_kernel;

typedef struct alternative {
    const char *target;
    named_kernel *kernels; /* sorted by name */
    size_t count;
} alternative;

enum {
    DIFFERENCES_TO_NAME = 3
};

static int compare_names(const void *a, const void *b) {
    return strcmp(pf_buffer_text(&((const named_kernel *)a)->name),
                  pf_buffer_text(&((const named_kernel *)b)->name));
}

static pfat_status read_alternative(pfat_fatbin *fatbin, size_t image, alternative *out) {
    const pfat_signature *const *signatures = NULL;
    size_t count = 0;
    PF_TRY(pfat_fatbin_image_kernels(fatbin, image, &signatures, &count));
    *out = (alternative){image_at(fatbin, image).target, calloc(count + 1, sizeof *out->kernels), 0};
    if (!out->kernels)
        return pf_out_of_memory();
    for (; out->count < count; out->count++) {
        named_kernel *kernel = &out->kernels[out->count];
        kernel->signature = signatures[out->count];
        pf_source_name(kernel->signature->name, &kernel->name);
    }
    qsort(out->kernels, count, sizeof *out->kernels, compare_names);
    return PFAT_OK;
}

static void free_alternative(alternative *image) {
    for (size_t i = 0; i < image->count; i++)
        pf_buffer_free(&image->kernels[i].name);
    free(image->kernels);
}

static void describe_signatures(pf_buffer *text, const alternative *a, size_t i, const alternative *b,
                                size_t j) {
    pf_buffer_printf(text, "\n  %s has ", a->target);
    append_signature(text, a->kernels[i].signature);
    pf_buffer_printf(text, " but %s has ", b->target);
    append_signature(text, b->kernels[j].signature);
}

static void describe_extra(pf_buffer *text, const alternative *image, size_t kernel) {
    pf_buffer_printf(text, "\n  %s is only in %s", pf_buffer_text(&image->kernels[kernel].name),
                     image->target);
}

static int name_order(const alternative *a, size_t i, const alternative *b, size_t j) {
    if (i == a->count || j == b->count)
        return i == a->count ? 1 : -1;
    return compare_names(&a->kernels[i], &b->kernels[j]);
}

static size_t find_differences(const alternative *a, const alternative *b, pf_buffer *text) {
    size_t differences = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        const int order = name_order(a, i, b, j);
        const bool differ = order != 0 || !same_arguments(a->kernels[i].signature, b->kernels[j].signature);
        if (differ && ++differences <= DIFFERENCES_TO_NAME) {
            if (order == 0)
                describe_signatures(text, a, i, b, j);
            else
                describe_extra(text, order < 0 ? a : b, order < 0 ? i : j);
        }
        i += order <= 0;
        j += order >= 0;
    }
    if (differences > DIFFERENCES_TO_NAME)
        pf_buffer_printf(text, "\n  and %zu more", differences - DIFFERENCES_TO_NAME);
    return differences;
}

pfat_status warn_if_kernels_differ(const invocation *call, pfat_fatbin *fatbin, size_t unit,
                                   const char *remedy) {
    const pfat_unit_info range = unit_at(fatbin, unit);
    alternative first = {0};
    pfat_status status = PFAT_OK;
    for (size_t image = range.first_image; image < range.first_image + range.image_count && status == PFAT_OK;
         image++) {
        const pfat_image_info info = image_at(fatbin, image);
        alternative next = {0};
        pf_buffer text = {0};
        if (has_signatures(&info))
            status = read_alternative(fatbin, image, first.target ? &next : &first);
        if (status == PFAT_OK && next.target && find_differences(&first, &next, &text))
            warn(call,
                 "the kernels of %s and %s differ in unit '%s':%s\n  A device uses one image of a unit. %s",
                 first.target, next.target, range.name, pf_buffer_text(&text), remedy);
        pf_buffer_free(&text);
        free_alternative(&next);
    }
    free_alternative(&first);
    return status;
}

/* PTX for a target that ends in 'a' or 'f' compiles for that chip or family only. */
static bool is_portable(const pfat_image_info *image) {
    const size_t length = strlen(image->target);
    const bool plain = length > 0 && isdigit((unsigned char)image->target[length - 1]);
    return !(image->flags & PFAT_IMAGE_RELOCATABLE) &&
           (image->kind == PFAT_IMAGE_SPIRV || (image->kind == PFAT_IMAGE_PTX && plain));
}

void warn_unless_forward_compatible(const invocation *call, const pfat_fatbin *fatbin) {
    bool nvidia = false;
    bool amd = false;
    bool generic = false;
    for (size_t image = 0; image < pfat_fatbin_image_count(fatbin); image++) {
        const pfat_image_info info = image_at(fatbin, image);
        if (is_portable(&info))
            return;
        nvidia |= info.kind == PFAT_IMAGE_CUBIN || info.kind == PFAT_IMAGE_PTX;
        amd |= info.kind == PFAT_IMAGE_HSACO;
        generic |= strstr(info.target, "-generic") != NULL;
    }
    if (nvidia || (amd && !generic))
        warn(call, "nothing in this file is forward compatible, so newer GPUs cannot run it; add %s",
             nvidia ? "PTX without an 'a' or 'f' suffix, such as compute_80, or spirv64"
                    : "a generic target, such as gfx11-generic, or SPIR-V");
}
