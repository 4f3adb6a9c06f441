/* A second, minimal reader of .pfat files, written from docs/format.md. */
#ifndef POLYFAT_TESTS_FUZZ_RESEAL_H
#define POLYFAT_TESTS_FUZZ_RESEAL_H

#include <polyfat/base.h>

/* Corrects the magic number, the file size, every checksum and the digests of raw images, as far as the index
 * can be followed, so that a change to a file gets past them. */
void reseal_pfat(uint8_t *bytes, size_t size);

#endif
