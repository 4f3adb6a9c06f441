/* A device's UUID as text. */
#ifndef POLYFAT_BACKENDS_UUID_H
#define POLYFAT_BACKENDS_UUID_H

#include <stdint.h>
#include <stdio.h>

/* Writes 8-4-4-4-12 hexadecimal digits and a NUL: 37 bytes. */
static inline void pf_uuid_text(const uint8_t uuid[16], char *out_text) {
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out_text++ = '-';
        out_text += snprintf(out_text, 3, "%02x", uuid[i]);
    }
}

#endif
