/* An image in parts that are compiled, cached and loaded apart. The list of parts is cached too, so that a
 * hit need not decode the image. */
#ifndef POLYFAT_LOADER_PARTITION_H
#define POLYFAT_LOADER_PARTITION_H

#include "loader/build.h"

/* Sets the build's partition, unless the image must stay whole. `key` is that of the whole image's code. */
pfat_status pf_partition_open(pf_build *build, size_t image, const pf_splitter *splitter,
                              const pf_cache_key *key);
void pf_partition_close(pf_partition *self);

size_t pf_partition_size(const pf_partition *self);

/* The part that has a kernel or a variable; PFAT_NO_INDEX if none does. Larger parts come first. */
size_t pf_partition_find(const pf_partition *self, const char *name);

/* The key of a part's code; with PFAT_NO_INDEX, that of the whole image's. */
pf_cache_key pf_partition_key(const pf_partition *self, size_t part);

/* Gives an image with only the build's part. May run on several threads at once. */
pfat_status pf_partition_cut(pf_build *build, pf_buffer *out_image);

/* Frees the decoded image, once no thread will cut it again. */
void pf_partition_drop_source(pf_partition *self);

#endif
