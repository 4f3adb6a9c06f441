/* Lists of function names, as tests give them to the fakes. */
#ifndef POLYFAT_TESTS_FAKES_NAMES_H
#define POLYFAT_TESTS_FAKES_NAMES_H

#include <stdbool.h>
#include <string.h>

static inline bool fake_is_named(const char *function, const char *names) {
    const size_t length = strcspn(function, "_");
    while (*names) {
        const size_t name_length = strcspn(names, " ");
        if (name_length == length && strncmp(names, function, length) == 0)
            return true;
        names += name_length + (names[name_length] == ' ');
    }
    return false;
}

#endif
