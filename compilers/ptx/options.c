#include "compilers/ptx/options.h"

#include "fatbin/util/cursor.h"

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
