#include "compilers/ptx/log.h"

#include <stdlib.h>
#include <string.h>

void pf_ptx_append_log(pf_buffer *log, const char *text) {
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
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
