/* A kernel's printf. Each call reaches the host's stdout whole. */
#include "backends/cpu/imports.h"
#include "common/util.h"

#include <stdio.h>
#include <string.h>

typedef struct arguments {
    const uint8_t *bytes;
    size_t offset;
    int count;
} arguments;

static uint64_t take(arguments *list, size_t size) {
    uint64_t value = 0;
    list->offset = pf_round_up(list->offset, size);
    if (list->bytes)
        memcpy(&value, list->bytes + list->offset, size);
    list->offset += size;
    list->count++;
    return value;
}

/* Reads a width or a precision. */
static int take_number(const char **text, arguments *list) {
    enum {
        MOST = 100000
    };
    int number = 0;
    if (**text == '*') {
        ++*text;
        return (int)take(list, sizeof(int));
    }
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number < MOST ? 10 * number + (**text - '0') : number;
    return number;
}

/* Prints the conversion that starts at the percent sign, and gives its end. One that CUDA lacks is printed as
 * it is. */
static const char *convert(const char *start, arguments *list) {
    const int flags = (int)strspn(start + 1, "#0- +");
    const char *text = start + 1 + flags;
    const int width = take_number(&text, list);
    int precision = -1;
    if (*text == '.') {
        text++;
        precision = take_number(&text, list);
    }
    const size_t shorts = strspn(text, "h");
    const size_t longs = strspn(text + shorts, "lzjtL");
    text += shorts + longs;
    const bool is_integer = *text && strchr("diouxX", *text);
    const char *size = !is_integer ? "" : longs ? "ll" : shorts > 1 ? "hh" : shorts ? "h" : "";
    char format[32];
    (void)snprintf(format, sizeof format, "%%%.*s*.*%s%c", flags < 8 ? flags : 8, start + 1, size, *text);
    if (is_integer && longs) {
        printf(format, width, precision, (long long)take(list, sizeof(long long)));
    } else if (is_integer || *text == 'c') {
        printf(format, width, precision, (int)take(list, sizeof(int)));
    } else if (*text && strchr("aAeEfFgG", *text)) {
        const uint64_t bits = take(list, sizeof bits);
        double value;
        memcpy(&value, &bits, sizeof value);
        printf(format, width, precision, value);
    } else if (*text == 's' || *text == 'p') {
        printf(format, width, precision, (void *)(uintptr_t)take(list, sizeof(void *)));
    } else if (*text == '%') {
        putchar('%');
    } else {
        fwrite(start, 1, (size_t)(text - start), stdout);
        return text;
    }
    return text + 1;
}

int pf_cpu_print(const char *format, const uint8_t *bytes) {
    if (!format)
        return -1;
    arguments list = {.bytes = bytes};
    flockfile(stdout);
    while (*format) {
        const size_t plain = strcspn(format, "%");
        fwrite(format, 1, plain, stdout);
        format = format[plain] ? convert(format + plain, &list) : format + plain;
    }
    funlockfile(stdout);
    return list.count;
}
