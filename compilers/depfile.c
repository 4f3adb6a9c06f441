#include "compilers/depfile.h"

#include <string.h>

static void end_name(pf_buffer *name, pf_words *files) {
    if (name->size && !pf_words_have(files, pf_buffer_text(name)))
        pf_words_add(files, "%s", pf_buffer_text(name));
    pf_buffer_truncate(name, 0);
}

void pf_depfile_parse(const char *text, pf_words *files) {
    pf_buffer name = {0};
    const char *colon = strchr(text, ':');
    for (const char *at = colon ? colon + 1 : ""; *at && *at != '\n'; at++) {
        const bool escaped =
            (at[0] == '\\' && at[1] && strchr(" #:\n", at[1])) || (at[0] == '$' && at[1] == '$');
        at += escaped;
        if (*at == '\n' || (!escaped && (*at == ' ' || *at == '\t')))
            end_name(&name, files);
        else
            pf_buffer_append(&name, at, 1);
    }
    end_name(&name, files);
    files->pointers.failed |= name.failed;
    pf_buffer_free(&name);
}

static void append_name(pf_buffer *text, const char *name, const char *after) {
    for (; *name; name++)
        pf_buffer_printf(text, "%s%c", *name == '$' ? "$" : strchr(" #", *name) ? "\\" : "", *name);
    pf_buffer_printf(text, "%s", after);
}

void pf_depfile_format(const char *target, const pf_words *files, pf_buffer *text) {
    append_name(text, target, ":");
    for (const char *const *file = pf_words_list(files); *file; file++) {
        pf_buffer_printf(text, " \\\n  ");
        append_name(text, *file, "");
    }
    pf_buffer_printf(text, "\n");
    for (const char *const *file = pf_words_list(files); *file; file++)
        append_name(text, *file, ":\n");
}
