/* Sizes, times and foreign names, as text for people. */
#ifndef POLYFAT_TOOLS_TEXT_H
#define POLYFAT_TOOLS_TEXT_H

#include "common/buffer.h"

/* Returned by value, so that it can be an argument: printf("%s", pf_size_text(bytes).text). */
typedef struct pf_phrase {
    char text[64];
} pf_phrase;

/* "912 B", "1.50 KiB", "142 MiB" */
pf_phrase pf_size_text(uint64_t bytes);

/* "3.52 us", "16.0 ms", "7.40 s" */
pf_phrase pf_time_text(double ms);

/* "1 image", "2 images" */
pf_phrase pf_count_text(uint64_t count, const char *noun);

/* The length of the well-formed UTF-8 character at `text`, or 0. */
size_t pf_utf8_length(const char *text);

/* Appends `text` with control characters and malformed bytes as \xNN, so that a name from a file cannot
 * steer a terminal. Those in `allowed`, such as "\n", stay. */
void pf_append_printable(pf_buffer *out, const char *text, const char *allowed);

#endif
