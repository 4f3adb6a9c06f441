/* The layout of an NVIDIA fatbin: a header, then entries back to back. An entry is a fixed header, its
 * identifier and options, and its payload, each padded to 8 bytes. */
#ifndef POLYFAT_FATBIN_CONTAINERS_NVFATBIN_H
#define POLYFAT_FATBIN_CONTAINERS_NVFATBIN_H

#include "fatbin/containers/containers.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these structs are read and written in place");

typedef struct pf_nv_header {
    char magic[4];
    uint16_t version;
    uint16_t header_size;
    uint64_t entries_size;
} pf_nv_header;

typedef struct pf_nv_entry {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size; /* zero if it is raw */
    uint32_t options_at;      /* of a pf_nv_options; zero for none */
    uint16_t code_minor;
    uint16_t code_major;
    uint32_t sm;
    uint32_t identifier_at;
    uint32_t identifier_size;
    uint64_t flags;
    uint64_t scrambling_key;
    uint64_t decompressed_size;
} pf_nv_entry;

typedef struct pf_nv_options {
    uint32_t at;
    uint32_t size;
} pf_nv_options;

enum {
    /* A group (nvcc --concat) is an entry whose payload is several images, compressed as one. In place of
     * options it has a table: a u32 count, the table's own size as a u32, and each member's header. There,
     * `header_size` is where the image starts in the decoded payload, and a header ends with its texts. */
    PF_NV_GROUP = 0x100,
    PF_NV_GROUP_VERSION = 1, /* its `code_minor` */

    PF_NV_ALIGNMENT = 8,
    PF_NV_ENTRY_VERSION = 0x0101,

    PF_NV_64_BIT = 0x1,
    PF_NV_DEBUG = 0x2,
    PF_NV_CUDA = 0x4,
    PF_NV_OPENCL = 0x8,
    PF_NV_LINUX = 0x10,
    PF_NV_MAC = 0x20,
    PF_NV_WINDOWS = 0x40,
    PF_NV_LZ4 = 0x2000,
    PF_NV_ZSTD = 0x8000,
    PF_NV_SCRAMBLED = 0x10000,
    PF_NV_SUFFIX_A = 0x100000,
    PF_NV_SUFFIX_F = 0x200000,
    PF_NV_BLACKWELL_CUBIN = 0x1000000,

    PF_NV_USUAL_FLAGS = PF_NV_64_BIT | PF_NV_LINUX,
    /* The writer works these out from the image and the codec. */
    PF_NV_DERIVED_FLAGS = PF_NV_LZ4 | PF_NV_ZSTD | PF_NV_SUFFIX_A | PF_NV_SUFFIX_F | PF_NV_BLACKWELL_CUBIN
};

#endif
