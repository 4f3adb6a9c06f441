/* Host images: the facts and the kernels of one that common/host_image.h has checked. */
#include "common/host_image.h"
#include "fatbin/images/images.h"

#include <stdio.h>

pfat_status pf_host_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels) {
    pf_host_image image;
    PF_TRY(pf_host_image_open(bytes.data, bytes.size, &image));
    facts->version = PF_HOST_VERSION;
    (void)snprintf(facts->target, sizeof facts->target, "%s", image.target->name);
    for (size_t i = 0; i < image.table.kernel_count; i++) {
        const pf_host_kernel kernel = pf_host_image_kernel(&image, i);
        for (size_t k = 0; k < kernel.param_count; k++) {
            const pf_host_param param = pf_host_image_param(&image, &kernel, k);
            pf_table_add_param(
                kernels, (pfat_param){.offset = param.offset,
                                      .size = param.size,
                                      .kind = param.is_pointer ? PFAT_PARAM_POINTER : PFAT_PARAM_VALUE});
        }
        const char *name = pf_host_image_name(&image, kernel.name);
        PF_TRY(pf_table_add_kernel(kernels, pf_slice_of_text(name),
                                   &(pfat_signature){.max_block_threads = kernel.max_threads}));
    }
    return PFAT_OK;
}
