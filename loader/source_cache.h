/* Compiling source through the cache. The key has the source and the options; an entry lists the headers that
 * were read, and counts only while they are as they were. */
#ifndef POLYFAT_LOADER_SOURCE_CACHE_H
#define POLYFAT_LOADER_SOURCE_CACHE_H

#include "compilers/for_device.h"
#include "loader/runtime.h"

/* Leaves the image, the log and the compiler in the source's job, and what it cost in `costs`. */
pfat_status pf_compile_through_cache(pfat_runtime *runtime, const char *device_id, pf_device_source *source,
                                     pfat_unit_report *costs);

#endif
