#include "common/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pf_words_add(pf_words *words, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *word = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!word || !pf_buffer_extend(&words->pointers, (words->count ? 1 : 2) * sizeof word)) {
        words->pointers.failed = true;
        free(word);
        return;
    }
    va_start(args, format);
    (void)vsnprintf(word, (size_t)length + 1, format, args);
    va_end(args);
    char **list = (char **)words->pointers.data;
    list[words->count++] = word;
    list[words->count] = NULL;
}

void pf_words_add_list(pf_words *words, const char *prefix, const char *const *list) {
    for (; list && *list; list++)
        pf_words_add(words, "%s%s", prefix, *list);
}

void pf_words_split(pf_words *words, const char *text, const char *separators) {
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        pf_words_add(words, "%.*s", (int)length, text);
        text += length;
    }
}

const char *const *pf_words_list(const pf_words *words) {
    static const char *const none[] = {NULL};
    return words->count ? (const char *const *)words->pointers.data : none;
}

bool pf_words_have(const pf_words *words, const char *word) {
    for (const char *const *each = pf_words_list(words); *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

pfat_status pf_words_status(const pf_words *words) {
    return pf_buffer_status(&words->pointers);
}

void pf_words_free(pf_words *words) {
    for (const char *const *each = pf_words_list(words); *each; each++)
        free((void *)*each);
    pf_buffer_free(&words->pointers);
    words->count = 0;
}

bool pf_has_word(const char *text, const char *word) {
    static const char spaces[] = " \t\n";
    const size_t length = strlen(word);
    for (const char *at = strstr(text, word); length > 0 && at; at = strstr(at + 1, word))
        if ((at == text || strchr(spaces, at[-1])) && (!at[length] || strchr(spaces, at[length])))
            return true;
    return false;
}
