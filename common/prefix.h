/* Testing how a string starts. */
#ifndef POLYFAT_COMMON_PREFIX_H
#define POLYFAT_COMMON_PREFIX_H

#include <stdbool.h>
#include <string.h>

static inline bool pf_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Moves `*text` past the prefix, if it starts with it. */
static inline bool pf_skip_prefix(const char **text, const char *prefix) {
    const bool found = pf_starts_with(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

#endif
