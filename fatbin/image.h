/* Recognising and checking bare images. */
#ifndef POLYFAT_FATBIN_IMAGE_H
#define POLYFAT_FATBIN_IMAGE_H

#include <polyfat/base.h>

/* Checks that the bytes are a well-formed image of the `expected` kind, or of any with PFAT_IMAGE_ANY. */
pfat_status pf_image_check(const void *bytes, size_t size, pfat_image_kind expected);

#endif
