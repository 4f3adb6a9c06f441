/* Bringing PTX into the one form that is stored and given to compilers. */
#include "fatbin/images/images.h"
#include "fatbin/images/ptx_lexer.h"

#include <string.h>

static bool is_ascii(pf_slice text) {
    uint64_t bits = 0;
    size_t at = 0;
    for (; at + sizeof bits <= text.size; at += sizeof bits)
        bits |= pf_u64(text.data + at);
    for (; at < text.size; at++)
        bits |= text.data[at];
    return !(bits & UINT64_C(0x8080808080808080));
}

/* NVIDIA's compilers refuse a byte past ASCII even in a comment. Its packers hide that by dropping comments.
 */
static void make_comments_ascii(uint8_t *text, size_t size) {
    pf_ptx_lexer lex = {.start = text, .at = text, .end = text + size};
    while (lex.at < lex.end) {
        uint8_t *first = text + (lex.at - text);
        if (pf_ptx_skip_comment(&lex))
            for (; first < lex.at; first++)
                *first = *first < 0x80 ? *first : '?';
        else if (*lex.at++ == '"')
            pf_ptx_skip_string(&lex);
    }
}

void pf_ptx_clean(pfat_bytes *text) {
    char *start = text->data;
    const char *from = start;
    const char *end = start + strnlen(start, text->size);
    if (pf_slice_starts_with(pf_slice_of_bytes(*text), PF_BYTE_ORDER_MARK))
        from += strlen(PF_BYTE_ORDER_MARK);
    char *to = start;
    while (from < end) {
        const char *stop = memchr(from, '\r', (size_t)(end - from));
        const size_t length = (size_t)((stop ? stop : end) - from);
        if (to != from)
            memmove(to, from, length);
        to += length;
        from += length + (stop != NULL);
        if (stop && (from == end || *from != '\n'))
            *to++ = '\n';
    }
    *to = 0;
    text->size = (size_t)(to - start);
    if (!is_ascii(pf_slice_of_bytes(*text)))
        make_comments_ascii(text->data, text->size);
}
