/* To stay short, the examples end the program at the first failure. */
#ifndef POLYFAT_EXAMPLES_CHECK_H
#define POLYFAT_EXAMPLES_CHECK_H

#include <polyfat.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(pfat_status status) {
    if (status != PFAT_OK) {
        fprintf(stderr, "%s\n", pfat_last_error());
        exit(1);
    }
}

#endif
