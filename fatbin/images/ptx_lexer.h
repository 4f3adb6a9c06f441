/* The tokens of PTX: a name, a number, a .directive, a string, or one other character. */
#ifndef POLYFAT_FATBIN_IMAGES_PTX_LEXER_H
#define POLYFAT_FATBIN_IMAGES_PTX_LEXER_H

#include "fatbin/util/cursor.h"

#define PF_BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct pf_ptx_lexer {
    const uint8_t *start;
    const uint8_t *at; /* just past the token */
    const uint8_t *end;
    pf_slice token;  /* empty at the end */
    bool in_comment; /* the text ended within one */
} pf_ptx_lexer;

static inline bool pf_ptx_is_blank(uint8_t c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool pf_ptx_is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static inline bool pf_ptx_is_word(uint8_t c) {
    return pf_ptx_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || c == '%';
}

/* At the first token of the text, which ends at any NUL. */
pf_ptx_lexer pf_ptx_lexer_of(pf_slice bytes);
void pf_ptx_advance(pf_ptx_lexer *lex);

/* Advances if this is the token. */
bool pf_ptx_accept(pf_ptx_lexer *lex, const char *token);

/* From a "{" to the token after its "}". */
pfat_status pf_ptx_skip_body(pf_ptx_lexer *lex);

/* Passes a directive that ends with no ";" or "}", if the token starts one. */
bool pf_ptx_skip_line_directive(pf_ptx_lexer *lex);

/* These move `at` alone. A line that starts with '#' is the preprocessor's, and counts as a comment. */
void pf_ptx_skip_line(pf_ptx_lexer *lex);
bool pf_ptx_skip_comment(pf_ptx_lexer *lex);
void pf_ptx_skip_string(pf_ptx_lexer *lex);

#endif
