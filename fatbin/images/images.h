/* The reader of each kind of image. Each checks the structure, fills in the facts and adds the kernels. */
#ifndef POLYFAT_FATBIN_IMAGES_IMAGES_H
#define POLYFAT_FATBIN_IMAGES_IMAGES_H

#include "fatbin/image.h"
#include "fatbin/util/source.h"

enum {
    PF_LTOIR_MAGIC = 0x7F4E43ED
};

pfat_status pf_cubin_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels);
pfat_status pf_ptx_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels);
pfat_status pf_hsaco_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels);
pfat_status pf_host_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels);
pfat_status pf_spirv_inspect(pf_slice bytes, pf_facts *facts, pf_table_builder *kernels);

/* The contents of a cubin's .nv.compat section; empty if it has none. */
pfat_status pf_cubin_compat(pf_slice bytes, pf_slice *out_section);

/* The major version of CUDA that a cubin's driver needs at least, from as much of its start as
 * PF_CUBIN_HEAD_SIZE. */
enum {
    PF_CUBIN_HEAD_SIZE = 256
};
uint32_t pf_cubin_cuda_major(pf_slice head);

/* A code object's facts from its ELF header alone. False if its processor is newer than this release. */
bool pf_hsaco_header_facts(const uint8_t header[PF_HEAD_SIZE], pf_facts *facts);

/* NVIDIA's fatbins pad a cubin or PTX to 8 bytes, and may not store its length. This shortens the span to the
 * image. Damage is left for the image's reader to report. */
pfat_status pf_trim_padding(pfat_image_kind kind, pf_span *payload);

/* Whether text that starts so may be PTX. */
bool pf_ptx_sniff(pf_slice head);

/* Removes, in place, what editors and packers add: a byte-order mark, carriage returns and final NULs. In
 * comments, bytes past ASCII become '?'. */
void pf_ptx_clean(pfat_bytes *text);

#endif
