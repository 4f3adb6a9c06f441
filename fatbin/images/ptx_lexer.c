#include "fatbin/images/ptx_lexer.h"

#include "fatbin/util/damage.h"

#include <string.h>

static bool ends_line(uint8_t c) {
    return c == '\n' || c == '\r';
}

void pf_ptx_skip_line(pf_ptx_lexer *lex) {
    while (lex->at < lex->end && !ends_line(*lex->at))
        lex->at++;
}

static void skip_block_comment(pf_ptx_lexer *lex) {
    const uint8_t *ending = memmem(lex->at + 2, (size_t)(lex->end - lex->at - 2), "*/", 2);
    lex->at = ending ? ending + 2 : lex->end;
    lex->in_comment = !ending;
}

bool pf_ptx_skip_comment(pf_ptx_lexer *lex) {
    const bool slash = lex->at[0] == '/' && lex->at + 1 < lex->end;
    if (slash && lex->at[1] == '*')
        skip_block_comment(lex);
    else if ((slash && lex->at[1] == '/') || lex->at[0] == '#')
        pf_ptx_skip_line(lex);
    else
        return false;
    return true;
}

void pf_ptx_skip_string(pf_ptx_lexer *lex) {
    while (lex->at < lex->end && *lex->at != '"' && !ends_line(*lex->at))
        lex->at += *lex->at == '\\' && lex->at + 1 < lex->end ? 2 : 1;
    lex->at += lex->at < lex->end;
}

void pf_ptx_advance(pf_ptx_lexer *lex) {
    while (lex->at < lex->end) {
        if (pf_ptx_is_blank(*lex->at))
            lex->at++;
        else if (!pf_ptx_skip_comment(lex))
            break;
    }
    const uint8_t *first = lex->at;
    if (first < lex->end) {
        lex->at++;
        if (*first == '"')
            pf_ptx_skip_string(lex);
        else if (*first == '.' || pf_ptx_is_word(*first))
            while (lex->at < lex->end && pf_ptx_is_word(*lex->at))
                lex->at++;
    }
    lex->token = (pf_slice){first, (size_t)(lex->at - first)};
}

bool pf_ptx_accept(pf_ptx_lexer *lex, const char *token) {
    if (!pf_slice_is(lex->token, token))
        return false;
    pf_ptx_advance(lex);
    return true;
}

pf_ptx_lexer pf_ptx_lexer_of(pf_slice bytes) {
    const pf_slice text = pf_slice_until_nul(bytes);
    pf_ptx_lexer lex = {.start = text.data, .at = text.data, .end = text.data + text.size};
    if (pf_slice_starts_with(text, PF_BYTE_ORDER_MARK))
        lex.at += strlen(PF_BYTE_ORDER_MARK);
    pf_ptx_advance(&lex);
    return lex;
}

/* Bodies are nearly all of the text, so they are skipped without making tokens. */
pfat_status pf_ptx_skip_body(pf_ptx_lexer *lex) {
    static const bool matters[256] = {['{'] = true, ['}'] = true, ['"'] = true, ['/'] = true};
    for (size_t depth = 1; depth;) {
        const uint8_t *at = lex->at;
        while (at < lex->end && !matters[*at])
            at++;
        lex->at = at;
        if (at == lex->end)
            return pf_damaged("the PTX ends before a \"{\" is closed");
        if (pf_ptx_skip_comment(lex))
            continue;
        lex->at++;
        if (*at == '"')
            pf_ptx_skip_string(lex);
        depth += *at == '{';
        depth -= *at == '}';
    }
    pf_ptx_advance(lex);
    return PFAT_OK;
}

/* A name, a number, a string, or a list of them with commas between. */
static void skip_operands(pf_ptx_lexer *lex) {
    do
        pf_ptx_advance(lex);
    while (pf_ptx_accept(lex, ","));
}

bool pf_ptx_skip_line_directive(pf_ptx_lexer *lex) {
    if (pf_ptx_accept(lex, ".address_size") || pf_ptx_accept(lex, ".target")) {
        skip_operands(lex);
    } else if (pf_ptx_accept(lex, ".file")) { /* its number, its name, and perhaps a time and a size */
        pf_ptx_advance(lex);
        while (pf_slice_starts_with(lex->token, "\""))
            skip_operands(lex);
    } else if (pf_slice_is(lex->token, "@")) {
        pf_ptx_skip_line(lex);
        pf_ptx_advance(lex);
    } else {
        return false;
    }
    return true;
}
