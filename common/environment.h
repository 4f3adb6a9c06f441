/* Reading environment variables. docs/environment.md lists them. */
#ifndef POLYFAT_COMMON_ENVIRONMENT_H
#define POLYFAT_COMMON_ENVIRONMENT_H

#include <stdlib.h>

/* NULL if it is unset or empty, and always in a set-uid program: many of them name code to run. */
static inline const char *pf_environment(const char *variable) {
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}

#endif
