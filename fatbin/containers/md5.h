/* MD5 (RFC 1321), which the header of a compressed bundle has and none of polyfat's dependencies offers. */
#ifndef POLYFAT_FATBIN_CONTAINERS_MD5_H
#define POLYFAT_FATBIN_CONTAINERS_MD5_H

#include "fatbin/util/cursor.h"

/* The first 8 bytes of the digest, as a little-endian number. */
uint64_t pf_md5_start(pf_slice bytes);

#endif
