#include "compilers/ptx/linker.h"

#include "fatbin/images/ptx_lexer.h"

#include <string.h>

typedef struct editor {
    pf_ptx_lexer lex;
    const uint8_t *copied; /* all before this is in `out` */
    pf_buffer *out;
} editor;

static void replace(editor *edit, const uint8_t *from, const uint8_t *to, const char *text) {
    pf_buffer_append(edit->out, edit->copied, (size_t)(from - edit->copied));
    pf_buffer_append(edit->out, text, strlen(text));
    edit->copied = to;
}

/* At the token after ".shared" in a declaration. Small arrays stay, since padding them could pass the size
 * limit. */
static void align_shared_array(editor *edit) {
    enum {
        WORTHWHILE_DIGITS = 3
    };
    pf_ptx_lexer ahead = edit->lex;
    if (!pf_ptx_accept(&ahead, ".align"))
        return;
    const pf_slice alignment = ahead.token;
    while (ahead.token.size && !pf_slice_is(ahead.token, ";") && !pf_slice_is(ahead.token, ",") &&
           !pf_slice_is(ahead.token, ")") && !pf_slice_is(ahead.token, "["))
        pf_ptx_advance(&ahead);
    if (alignment.size == 1 && pf_ptx_accept(&ahead, "[") && ahead.token.size >= WORTHWHILE_DIGITS)
        replace(edit, alignment.data, alignment.data + 1, "16");
}

/* Says whether there was a `setmaxnreg`. */
static bool edit_for_linker(pf_slice ptx, pf_buffer *out) {
    editor edit = {pf_ptx_lexer_of(ptx), ptx.data, out};
    pf_ptx_lexer *lex = &edit.lex;
    bool had_setmaxnreg = false;
    const uint8_t *statement = NULL; /* where the current one starts, with any predicate */
    while (lex->token.size) {
        const pf_slice token = lex->token;
        statement = statement ? statement : token.data;
        pf_ptx_advance(lex);
        if ((pf_slice_is(token, ".visible") || pf_slice_is(token, ".weak")) &&
            pf_slice_is(lex->token, ".func")) {
            replace(&edit, token.data, token.data + token.size, "");
        } else if (pf_slice_is(token, ".shared")) {
            align_shared_array(&edit);
        } else if (pf_slice_is(token, "setmaxnreg") && (statement == token.data || *statement == '@')) {
            while (lex->token.size && !pf_slice_is(lex->token, ";"))
                pf_ptx_advance(lex);
            replace(&edit, statement, lex->at, "");
            had_setmaxnreg = true;
        } else if (token.size == 1 && strchr(";{}:", token.data[0])) {
            statement = NULL;
        } else if (pf_slice_is(token, ".loc")) {
            lex->at = token.data;
            pf_ptx_skip_line(lex);
            pf_ptx_advance(lex);
            statement = NULL;
        }
    }
    replace(&edit, ptx.data + ptx.size, NULL, "");
    return had_setmaxnreg;
}

pfat_status pf_ptx_through_linker(pf_linker *link, const void *compiler, const pf_compile_job *job,
                                  pf_buffer *code, pf_buffer *log) {
    if (!pf_is_whole_ptx(job))
        return link(compiler, job, code, log);
    pf_buffer ptx = {0};
    if (edit_for_linker((pf_slice){job->inputs->bytes, job->inputs->size}, &ptx))
        pf_buffer_printf(log,
                         "the linker ignores setmaxnreg, so these kernels may be slow: pack a cubin for %s\n",
                         job->target);
    pf_compile_job edited = *job;
    edited.inputs = &(pf_compile_input){ptx.data, ptx.size, PFAT_IMAGE_PTX};
    const pfat_status status = ptx.failed ? pf_out_of_memory() : link(compiler, &edited, code, log);
    pf_buffer_free(&ptx);
    return status;
}
