/* How polyfat-lower ends early. It does one job and exits, so no failure unwinds. */
#ifndef POLYFAT_LOWER_FAIL_H
#define POLYFAT_LOWER_FAIL_H

#include <stddef.h>

/* Prints the message to stderr and exits with status 1. */
void lower_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Zeroed memory for `count` items; never NULL. */
void *lower_allocate(size_t count, size_t item_size);

#endif
