/* Structs that start with their size, from callers built against older or newer headers. */
#ifndef POLYFAT_COMMON_SIZED_H
#define POLYFAT_COMMON_SIZED_H

#include <polyfat/base.h>

/* Copies the caller's options into `*ours`. NULL, and fields that the caller lacks, give zeros. Fields that
 * only the caller knows must be zero. */
#define PF_READ_SIZED(ours, theirs) pf_read_sized(ours, sizeof *(ours), theirs, __func__)
pfat_status pf_read_sized(void *ours, size_t size, const void *theirs, const char *function);

/* Copies as much of `*ours` as the caller's info struct has room for, and zeroes the rest of it. */
#define PF_WRITE_SIZED(theirs, ours) pf_write_sized(theirs, ours, sizeof *(ours), __func__)
pfat_status pf_write_sized(void *theirs, const void *ours, size_t size, const char *function);

#endif
