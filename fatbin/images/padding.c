/* Finding where an image ends within its padded entry of an NVIDIA fatbin. */
#include "fatbin/images/elf_file.h"
#include "fatbin/images/images.h"
#include "fatbin/util/damage.h"

enum {
    ALIGNMENT = 8
};

/* Where a cubin's tables end, and, if that is short of `enough`, its sections too. */
static pfat_status measure_cubin(pf_span cubin, uint64_t enough, uint64_t *out_end) {
    GElf_Ehdr header;
    PF_TRY(pf_span_read(cubin, 0, &header, sizeof header, "a cubin's header"));
    *out_end = pf_max(header.e_shoff + header.e_shnum * sizeof(GElf_Shdr),
                      header.e_phoff + header.e_phnum * sizeof(GElf_Phdr));
    for (size_t i = header.e_shnum; i-- && *out_end < enough;) {
        GElf_Shdr section;
        PF_TRY(pf_span_read(cubin, header.e_shoff + i * sizeof section, &section, sizeof section,
                            "a cubin's table"));
        if (pf_elf_has_contents(&header, &section))
            *out_end = pf_max(*out_end, section.sh_offset + section.sh_size);
    }
    return PFAT_OK;
}

pfat_status pf_trim_padding(pfat_image_kind kind, pf_span *payload) {
    uint8_t tail[2 * ALIGNMENT];
    if (payload->size < sizeof(GElf_Ehdr) || (kind != PFAT_IMAGE_CUBIN && kind != PFAT_IMAGE_PTX))
        return PFAT_OK;
    PF_TRY(pf_span_read(*payload, payload->size - sizeof tail, tail, sizeof tail, "padding"));
    uint64_t end = payload->size;
    for (size_t i = sizeof tail; i && !tail[i - 1]; i--)
        end--;
    if (kind == PFAT_IMAGE_CUBIN) {
        const uint64_t least = end;
        const pfat_status status = measure_cubin(*payload, payload->size, &end);
        if (status != PFAT_OK || end < least || end + ALIGNMENT <= payload->size)
            return pf_blames_input(status) ? PFAT_OK : status;
    }
    *payload = pf_span_first(*payload, end);
    return PFAT_OK;
}
