#include "compilers/ptx/text.h"

#include <string.h>

static const char spaces[] = " \t\r\n";

const char *pf_ptx_find_setmaxnreg(const char *ptx) {
    static const char opcode[] = "setmaxnreg.";
    for (const char *found = strstr(ptx, opcode); found; found = strstr(found + 1, opcode)) {
        const char *start = found;
        while (start > ptx && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        if (start == ptx || strchr("\n{;", start[-1]))
            return found;
    }
    return NULL;
}

const char *pf_ptx_next_option(const char **cursor, size_t *out_length) {
    const char *word = *cursor + strspn(*cursor, spaces);
    *out_length = strcspn(word, spaces);
    *cursor = word + *out_length;
    return *out_length ? word : NULL;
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
