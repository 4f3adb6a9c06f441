/* Looking at a fatbin's images: one by one, through a filter, and as JSON. */
#ifndef POLYFAT_TOOLS_IMAGES_H
#define POLYFAT_TOOLS_IMAGES_H

#include "tools/polyfat/command.h"
#include "tools/support/json.h"

#include <polyfat.h>

/* For numbers that are known to be in range. */
pfat_image_info image_at(const pfat_fatbin *fatbin, size_t image);
pfat_unit_info unit_at(const pfat_fatbin *fatbin, size_t unit);

/* False past the image's last tuning. */
bool tuning_at(const pfat_fatbin *fatbin, size_t image, size_t index, pfat_tuning *tuning);
bool is_tuned(const pfat_fatbin *fatbin, size_t image);

/* PFAT_ERROR_NOT_FOUND, naming the units that there are. */
pfat_status find_unit(const pfat_fatbin *fatbin, const char *name, size_t *out_unit);

/* The members of IMAGE, into an object that is open: those that name it, or all. */
void json_image_identity(pf_json *json, const pfat_fatbin *fatbin, size_t image);
void json_image_members(pf_json *json, const pfat_fatbin *fatbin, size_t image);

/* IMAGE, or null for PFAT_NO_INDEX. */
void json_image(pf_json *json, const char *key, const pfat_fatbin *fatbin, size_t image);

#define FILTER_OPTIONS                                                                                       \
    {.name = "unit", .value = "NAME", .help = "only this unit"},                                             \
        {.name = "target", .value = "TARGET", .help = "only images for this target"},                        \
        {.name = "kind", .value = "KIND", .help = "only cubin, ptx, hsaco, spirv, ltoir, other or host"}

typedef struct image_filter {
    size_t unit; /* PFAT_NO_INDEX: any */
    pfat_image_kind kind;
    char target[PFAT_TARGET_SIZE];
} image_filter;

/* From the FILTER_OPTIONS that were given: all but --target, or all. */
pfat_status read_unit_and_kind(invocation *call, const pfat_fatbin *fatbin, image_filter *filter);
pfat_status read_filter(invocation *call, const pfat_fatbin *fatbin, image_filter *filter);
bool filter_passes(const image_filter *filter, const pfat_image_info *image);

/* Removes the images that `mark` sets in an array with a flag for each. */
typedef pfat_status image_marker(invocation *call, const pfat_fatbin *fatbin, bool *marks);
pfat_status remove_marked(invocation *call, pfat_fatbin *fatbin, image_marker *mark, size_t *out_removed);

/* Whether polyfat can tell the image's kernels. */
bool has_signatures(const pfat_image_info *image);

#endif
