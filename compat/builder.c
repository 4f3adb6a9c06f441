#include "compat/builder.h"

#include <string.h>

void pf_builder_free(pf_builder *builder) {
    pfat_fatbin_release(builder->fatbin);
    pfat_bytes_free(&builder->measured);
}

pfat_status pf_builder_measure(pf_builder *builder, size_t *out_size) {
    pfat_bytes_free(&builder->measured);
    const pfat_status status = pfat_fatbin_write(builder->fatbin, &builder->options, &builder->measured);
    *out_size = builder->measured.size;
    return status;
}

pfat_status pf_builder_fetch(const pf_builder *builder, void *buffer) {
    if (!builder->measured.data)
        return pfat_set_error(PFAT_ERROR_INVALID_ARGUMENT,
                              "the fatbin has not been measured: ask for its size first");
    memcpy(buffer, builder->measured.data, builder->measured.size);
    return PFAT_OK;
}

pfat_status pf_builder_merge(pf_builder *builder, pfat_fatbin *other, pfat_add_options with) {
    with.struct_size = sizeof with;
    with.flags |= PFAT_ADD_MERGE_UNITS;
    with.unit = "default";
    return pfat_fatbin_add_fatbin(builder->fatbin, other, &with);
}

pfat_image_info pf_image_info_of(const pfat_fatbin *fatbin, size_t image) {
    pfat_image_info info = {.struct_size = sizeof info, .target = "", .label = "", .options = ""};
    (void)pfat_fatbin_image_info(fatbin, image, &info);
    return info;
}
