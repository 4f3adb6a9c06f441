#include "fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void lower_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("polyfat-lower: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* LLVM may be in the middle of a pass, where its destructors are not safe to run. */
    _Exit(EXIT_FAILURE);
}

void lower_check(pfat_status status) {
    if (status != PFAT_OK)
        lower_fail("%s", pfat_last_error());
}

void *lower_allocate(size_t count, size_t item_size) {
    void *memory = calloc(count ? count : 1, item_size);
    if (!memory)
        lower_fail("out of memory");
    return memory;
}
