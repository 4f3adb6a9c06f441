/* The vendors' containers, and the host files that hold them. */
#ifndef POLYFAT_FATBIN_CONTAINERS_CONTAINERS_H
#define POLYFAT_FATBIN_CONTAINERS_CONTAINERS_H

#include "fatbin/scan.h"

#define PF_NVFATBIN_MAGIC "\x50\xED\x55\xBA"
#define PF_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define PF_COMPRESSED_BUNDLE_MAGIC "CCOB"
#define PF_OFFLOAD_MAGIC "\x10\xFF\x10\xAD"

pf_container_reader pf_nvfatbin_read;
pf_container_reader pf_bundle_read;
pf_container_reader pf_compressed_bundle_read;
pf_container_reader pf_offload_read;
pf_container_reader pf_host_read;
pf_container_reader pf_archive_read;

/* Reads one entry of a bundle. The host's entry, if it is only a placeholder, adds nothing. */
pfat_status pf_bundle_read_entry(pf_scan *scan, pf_span payload, pf_slice id);

/* Reads an entry whose ID starts with "sycl-", which may hold many modules. */
pfat_status pf_sycl_read_entry(pf_scan *scan, pf_span payload, pf_slice id, pf_slice target);

enum {
    PF_BUNDLE_ENTRY_SIZE = 24, /* before its ID: the offset, the size and the length of the ID */

    /* How a compressed bundle names its codec. */
    PF_BUNDLE_ZLIB = 0,
    PF_BUNDLE_ZSTD = 1
};

#endif
