#include "compilers/ptx/negation.h"

#include <stdio.h>
#include <string.h>

static void append_line(pf_buffer *out, const char *line, size_t length) {
    char operation[4];
    char to[32];
    char from[32];
    char copy[96]; /* sscanf would measure all that follows */
    (void)snprintf(copy, sizeof copy, "%.*s", (int)length, line);
    const bool is_unary = sscanf(copy, " %3[a-z].s16 %31[%a-z0-9], %31[-%a-z0-9];", operation, to, from) == 3;
    if (is_unary && strcmp(operation, "neg") == 0)
        pf_buffer_printf(out, "\tmul.lo.s16 \t%s, %s, -1;", to, from);
    else if (is_unary && strcmp(operation, "abs") == 0)
        pf_buffer_printf(out, "\t{ .reg .b16 negated; mul.lo.s16 negated, %s, -1; max.s16 %s, %s, negated; }",
                         from, to, from);
    else
        pf_buffer_append(out, line, length);
}

pfat_status pf_ptx_mend_negations(pf_buffer *ptx) {
    pf_buffer out = {0};
    for (const char *line = pf_buffer_text(ptx); *line;) {
        const size_t length = strcspn(line, "\n");
        append_line(&out, line, length);
        pf_buffer_append(&out, "\n", 1);
        line += length + (line[length] != 0);
    }
    out.failed |= ptx->failed;
    pf_buffer_free(ptx);
    *ptx = out;
    return pf_buffer_status(ptx);
}
