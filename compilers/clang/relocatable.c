/* Repairs the names of static variables in relocatable code. clang renames such a variable after its file
 * once it sees host code use it, but the kernels that came before keep the plain name, which nothing then
 * defines. */
#include "compilers/clang/relocatable.h"
#include "common/prefix.h"

#include "common/file.h"
#include "compilers/recipe.h"

#include <stdio.h>
#include <string.h>

static const char name_characters[] = "0123456789_$.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* Where the module defines the new name for the plain one at `name`; NULL if it has none. */
static const char *find_renamed(const char *module, const char *name, size_t length) {
    const char *start = module;
    while ((start = strstr(start + 1, "\n@_Z"))) {
        const char *candidate = start + strlen("\n@");
        if (strncmp(candidate, name, length) == 0 && (pf_starts_with(candidate + length, ".static.") ||
                                                      pf_starts_with(candidate + length, "__static__")))
            return candidate;
    }
    return NULL;
}

/* Drops the declaration of `name`, and puts `renamed` for each use. */
static void rename_uses(pf_buffer *module, const char *name, const char *renamed) {
    const size_t length = strspn(name, name_characters);
    pf_buffer out = {0};
    const char *rest = pf_buffer_text(module);
    for (const char *at = rest; (at = strchr(at, '@'));) {
        at++;
        if (strspn(at, name_characters) != length || strncmp(at, name, length) != 0)
            continue;
        const bool declares = at == name;
        pf_buffer_append(&out, rest, (size_t)(at - rest) - declares);
        pf_buffer_append(&out, renamed, declares ? 0 : strspn(renamed, name_characters));
        rest = at += declares ? strcspn(at, "\n") : length;
    }
    pf_buffer_append(&out, rest, strlen(rest));
    pf_buffer_free(module);
    *module = out;
}

static bool rename_next(pf_buffer *module) {
    const char *text = pf_buffer_text(module);
    for (const char *line = text; (line = strstr(line + 1, "\n@_Z"));) {
        const char *name = line + strlen("\n@");
        const size_t length = strspn(name, name_characters);
        const char *renamed =
            pf_starts_with(name + length, " = external ") ? find_renamed(text, name, length) : NULL;
        if (renamed) {
            rename_uses(module, name, renamed);
            return !module->failed;
        }
    }
    return false;
}

pfat_status pf_clang_finish_relocatable(pf_source_job *job, const char *path) {
    char triple[64];
    PF_TRY(pf_job_read_image(job, path));
    const char *found = strstr(pf_buffer_text(&job->image), "\ntarget triple = ");
    if (!found || sscanf(found, " target triple = \"%63[^\"]", triple) != 1)
        return pf_fail(PFAT_ERROR_COMPILE, "clang wrote no module");
    while (rename_next(&job->image))
        continue;
    PF_TRY(pf_buffer_status(&job->image));
    PF_TRY(pf_replace_file(path, job->image.data, job->image.size));
    const pf_path bitcode = pf_job_file(job, "relocatable.bc");
    pf_words command = {0};
    PF_WORDS_ADD(&command, job->tools->clang, "-cc1", "-triple", triple, "-emit-llvm-bc",
                 "-disable-llvm-passes", "-x", "ir", path, "-o", bitcode.text);
    PF_TRY(pf_job_run(job, &command));
    return pf_job_read_image(job, bitcode.text);
}
