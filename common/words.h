/* A growing list of strings, such as a command line. Zero-initialise it. As with a buffer, add freely and
 * then check once. */
#ifndef POLYFAT_COMMON_WORDS_H
#define POLYFAT_COMMON_WORDS_H

#include "common/buffer.h"

typedef struct pf_words {
    pf_buffer pointers;
    size_t count;
} pf_words;

void pf_words_add(pf_words *words, const char *format, ...) PF_PRINTF(2);

/* Adds each string of a list that ends with NULL, after `prefix`. A NULL list is empty. */
void pf_words_add_list(pf_words *words, const char *prefix, const char *const *list);

#define PF_WORDS_ADD(words, ...) pf_words_add_list(words, "", (const char *const[]){__VA_ARGS__, NULL})

/* Adds the parts of `text` that lie between any of the separators. */
void pf_words_split(pf_words *words, const char *text, const char *separators);

/* Ends with NULL, and is never NULL. Valid until the next change. */
const char *const *pf_words_list(const pf_words *words);

bool pf_words_have(const pf_words *words, const char *word);
pfat_status pf_words_status(const pf_words *words);
void pf_words_free(pf_words *words);

/* Whether `word` stands in `text` with white space, or an end of the text, on both sides. */
bool pf_has_word(const char *text, const char *word);

#endif
