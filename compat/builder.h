/* What both interfaces share: a fatbin being built, whose bytes are measured first and fetched later. */
#ifndef POLYFAT_COMPAT_BUILDER_H
#define POLYFAT_COMPAT_BUILDER_H

#include <polyfat/fatbin.h>

typedef struct pf_builder {
    pfat_fatbin *fatbin;
    pfat_write_options options;
    pfat_bytes measured;
} pf_builder;

/* Sets polyfat's message, and gives one of the interface's own codes. */
#define pf_refuse(code, ...) (pfat_set_error(PFAT_OK, __VA_ARGS__), (code))

void pf_builder_free(pf_builder *builder);
pfat_status pf_builder_measure(pf_builder *builder, size_t *out_size);

/* The caller's buffer comes with no length, so it gets just what was measured, whatever was added since. */
pfat_status pf_builder_fetch(const pf_builder *builder, void *buffer);

/* Puts all the images of `other` in the builder's one unit. `with` has any other options. */
pfat_status pf_builder_merge(pf_builder *builder, pfat_fatbin *other, pfat_add_options with);

/* For a number that is known to be in range. */
pfat_image_info pf_image_info_of(const pfat_fatbin *fatbin, size_t image);

#endif
