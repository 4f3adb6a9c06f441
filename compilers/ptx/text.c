#include "compilers/ptx/text.h"

#include "fatbin/images/ptx_lexer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SPLITTING_VERSION = 12080
};

static const char spaces[] = " \t\r\n";

const char *pf_ptx_next_option(const char **cursor, size_t *out_length) {
    const char *word = *cursor + strspn(*cursor, spaces);
    *out_length = strcspn(word, spaces);
    *cursor = word + *out_length;
    if (pf_slice_is((pf_slice){(const uint8_t *)word, *out_length}, "--compile-only"))
        return pf_ptx_next_option(cursor, out_length);
    return *out_length ? word : NULL;
}

void pf_ptxas_add_options(const pf_compile_job *job, uint32_t version, pf_words *options) {
    pf_words_add(options, "--gpu-name=%s", job->target);
    if (job->use_all_cores && version >= FIRST_SPLITTING_VERSION)
        PF_WORDS_ADD(options, "--split-compile=0");
    const char *cursor = job->options;
    size_t length = 0;
    for (const char *word; (word = pf_ptx_next_option(&cursor, &length));)
        pf_words_add(options, "%.*s", (int)length, word);
}

void pf_ptx_append_log(pf_buffer *log, const char *text) {
    size_t length = strlen(text);
    while (length && strchr(spaces, text[length - 1]))
        length--;
    if (length) {
        pf_buffer_append(log, text, length);
        pf_buffer_append(log, "\n", 1);
    }
}

void pf_ptx_read_log(void *handle, int (*get_size)(void *, size_t *), int (*get_text)(void *, char *),
                     pf_buffer *log) {
    size_t size = 0;
    if (!handle || get_size(handle, &size) != 0 || size == 0)
        return;
    char *text = calloc(size + 1, 1);
    if (text && get_text(handle, text) == 0)
        pf_ptx_append_log(log, text);
    free(text);
}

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
