#include "compat/relocatable.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum {
    ENTRY_RELOCATABLE_PTX = 0x40
};

/* The name that nvcc gave the translation unit, or NULL. It lasts as long as `elf`. */
static const char *module_id(Elf *elf) {
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name && strcmp(name, "__nv_module_id") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf && memchr(data->d_buf, 0, data->d_size))
            return data->d_buf;
    }
    return NULL;
}

static pfat_status keep_relocatable_ptx(pfat_fatbin *contents) {
    pfat_status status = PFAT_OK;
    for (size_t image = pfat_fatbin_image_count(contents); image-- > 0 && status == PFAT_OK;) {
        const pfat_image_info info = pf_image_info_of(contents, image);
        if (info.kind != PFAT_IMAGE_PTX || !(info.flags & PFAT_IMAGE_RELOCATABLE))
            status = pfat_fatbin_remove_images(contents, &image, 1);
    }
    return status;
}

static pfat_status add_contents(pf_builder *builder, const void *object, size_t size,
                                const char *identifier) {
    pfat_fatbin *contents = NULL;
    pfat_status status = pfat_fatbin_open(object, size, NULL, &contents);
    if (status == PFAT_ERROR_FORMAT)
        return PFAT_OK; /* an object with no device code has nothing to give */
    if (status == PFAT_OK)
        status = keep_relocatable_ptx(contents);
    if (status == PFAT_OK)
        status = pf_builder_merge(
            builder, contents, (pfat_add_options){.label = identifier, .nvidia_kind = ENTRY_RELOCATABLE_PTX});
    pfat_fatbin_release(contents);
    return status;
}

pfat_status pf_add_relocatable_ptx(pf_builder *builder, const void *object, size_t size) {
    /* libelf wants bytes that are aligned, and that it may write to. */
    char *copy = malloc(size);
    if (!copy)
        return pfat_set_error(PFAT_ERROR_OUT_OF_MEMORY, "out of host memory");
    memcpy(copy, object, size);
    (void)elf_version(EV_CURRENT);
    Elf *elf = elf_memory(copy, size);
    const pfat_status status =
        elf_kind(elf) == ELF_K_ELF
            ? add_contents(builder, object, size, module_id(elf))
            : pfat_set_error(PFAT_ERROR_FORMAT,
                             "the input is not a host object; compile one with nvcc -rdc=true -c");
    elf_end(elf);
    free(copy);
    return status;
}
