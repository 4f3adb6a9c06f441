/* The one rule by which a target that a user names picks out images. */
#ifndef POLYFAT_COMMON_TARGET_MATCH_H
#define POLYFAT_COMMON_TARGET_MATCH_H

#include <stdbool.h>
#include <string.h>

/* Both are in their usual spelling. A feature that `named` leaves out matches any: "gfx90a" stands for
 * "gfx90a:xnack-" too. */
static inline bool pf_target_matches(const char *named, const char *target) {
    const size_t processor = strcspn(named, ":");
    if (strcspn(target, ":") != processor || strncmp(named, target, processor) != 0)
        return false;
    for (const char *feature = named + processor; *feature;) {
        const size_t length = 1 + strcspn(feature + 1, ":");
        if (!memmem(target, strlen(target), feature, length))
            return false;
        feature += length;
    }
    return true;
}

#endif
