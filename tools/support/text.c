#include "tools/support/text.h"

#include "common/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static pf_phrase three_digits(double value, const char *unit) {
    pf_phrase phrase;
    const int decimals = (value < 99.95) + (value < 9.995);
    (void)snprintf(phrase.text, sizeof phrase.text, "%.*f %s", decimals, value, unit);
    return phrase;
}

pf_phrase pf_size_text(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        pf_phrase phrase;
        (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " B", bytes);
        return phrase;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1023.5 && unit + 1 < PF_COUNT(units); unit++)
        value /= 1024;
    return three_digits(value, units[unit]);
}

pf_phrase pf_time_text(double ms) {
    if (ms < 0.9995)
        return three_digits(ms * 1e3, "us");
    return ms < 999.5 ? three_digits(ms, "ms") : three_digits(ms / 1e3, "s");
}

pf_phrase pf_count_text(uint64_t count, const char *noun) {
    pf_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
    return phrase;
}

size_t pf_utf8_length(const char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    const size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(const unsigned char *character) {
    return character[0] < ' ' || character[0] == 0x7F || (character[0] == 0xC2 && character[1] < 0xA0);
}

void pf_append_printable(pf_buffer *out, const char *text, const char *allowed) {
    const char *clean = text;
    while (*text) {
        const size_t length = pf_utf8_length(text);
        if (length && (!is_control((const unsigned char *)text) || strchr(allowed, *text))) {
            text += length;
            continue;
        }
        pf_buffer_append(out, clean, (size_t)(text - clean));
        pf_buffer_printf(out, "\\x%02x", (unsigned char)*text);
        clean = ++text;
    }
    pf_buffer_append(out, clean, (size_t)(text - clean));
}
