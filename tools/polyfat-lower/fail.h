/* How polyfat-lower ends early. It does one job and exits, so no failure unwinds. */
#ifndef POLYFAT_LOWER_FAIL_H
#define POLYFAT_LOWER_FAIL_H

#include <polyfat/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints the message to stderr and exits with status 1. */
void lower_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Fails with the library's message, unless the status is PFAT_OK. */
void lower_check(pfat_status status);

/* Zeroed memory for `count` items; never NULL. */
void *lower_allocate(size_t count, size_t item_size);

#ifdef __cplusplus
}
#endif

#endif
