/* Reading a host image: an ELF shared object whose entry address is a pf_host_table. */
#ifndef POLYFAT_COMMON_HOST_IMAGE_H
#define POLYFAT_COMMON_HOST_IMAGE_H

#include "common/error.h"
#include "common/host_abi.h"
#include "common/host_target.h"

#include <elf.h>

enum {
    PF_HOST_MAX_SEGMENTS = 8,
    PF_HOST_PAGE_SIZE = 65536, /* the largest that a system may use; no two segments share one */
    PF_HOST_NO_IMPORT = -1
};

/* It borrows the bytes, which need no alignment. */
typedef struct pf_host_image {
    const uint8_t *bytes;
    const pf_host_target *target;
    Elf64_Phdr segments[PF_HOST_MAX_SEGMENTS]; /* those to load, in the order of their addresses */
    size_t segment_count;
    uint64_t span; /* the end of the last */
    uint64_t table_address;
    const uint8_t *table_bytes;
    pf_host_table table;
    uint64_t dynamic[DT_JMPREL + 1]; /* the dynamic section's values, by tag */
} pf_host_image;

/* Whether these bytes start a host image, of any version. */
bool pf_host_image_is(const void *bytes, size_t size);

/* Checks every offset and size that loading will use. The other functions take only an opened image. */
pfat_status pf_host_image_open(const void *bytes, size_t size, pf_host_image *image);

pf_host_kernel pf_host_image_kernel(const pf_host_image *image, size_t index);
pf_host_param pf_host_image_param(const pf_host_image *image, const pf_host_kernel *kernel, size_t index);
pf_host_variable pf_host_image_variable(const pf_host_image *image, size_t index);
const char *pf_host_image_name(const pf_host_image *image, int64_t name);

/* The word at `address` becomes `addend`, plus the address of an import or else that of the image. */
typedef struct pf_host_relocation {
    uint64_t address;
    uint64_t addend;
    int import; /* its place in PF_HOST_IMPORTS, or PF_HOST_NO_IMPORT */
} pf_host_relocation;

size_t pf_host_image_relocation_count(const pf_host_image *image);
pfat_status pf_host_image_relocation(const pf_host_image *image, size_t index, pf_host_relocation *out);

#endif
