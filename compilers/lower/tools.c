#include "compilers/lower/tools.h"

#include "common/elf_query.h"
#include "common/environment.h"
#include "common/identity.h"
#include "compilers/math_libraries.h"

#include <string.h>

/* Gives each variable and then its configured path. A script that wraps the program lists nothing. */
static void read_list(const char *path, pf_words *list) {
    pf_buffer section = {0};
    pf_read_section(path, PF_LOWER_TOOLS_SECTION, &section);
    const char *text = pf_buffer_text(&section);
    for (size_t at = 0; at < section.size; at += strlen(text + at) + 1) {
        const char *equals = strchr(text + at, '=');
        if (equals) {
            pf_words_add(list, "%.*s", (int)(equals - (text + at)), text + at);
            pf_words_add(list, "%s", equals + 1);
        }
    }
    pf_buffer_free(&section);
}

pfat_status pf_lower_require(const char *path, const pf_lower_program *wanted) {
    pf_words list = {0};
    read_list(path, &list);
    pfat_status status = pf_words_status(&list);
    char found[PATH_MAX];
    for (const char *const *tool = pf_words_list(&list); status == PFAT_OK && tool[0]; tool += 2)
        if (strcmp(tool[0], wanted->variable) == 0)
            status = pf_lower_find_program(wanted, path, tool[1], found);
    pf_words_free(&list);
    return status == PFAT_OK ? PFAT_OK : pf_fail_within(status, "%s needs %s", path, wanted->name);
}

static pf_digest identify_tool(pf_digest so_far, const char *lower, const char *variable,
                               const char *configured) {
    const pf_lower_program *const programs[] = {&pf_lower_translator, &pf_lower_linker, NULL};
    for (const pf_lower_program *const *program = programs; *program; program++) {
        char found[PATH_MAX];
        if (strcmp(variable, (*program)->variable) == 0)
            return pf_lower_find_program(*program, lower, configured, found) == PFAT_OK
                       ? pf_identify_program(so_far, found)
                       : so_far;
    }
    const char *named = pf_environment(variable);
    return pf_identify_file(so_far, named ? named : configured);
}

/* clang's recipes link the same ones. */
static pf_digest identify_math_libraries(pf_digest so_far) {
    char path[PATH_MAX];
    so_far = pf_identify_file(so_far, pf_locate_libdevice(path) ? path : "");
    so_far = pf_identify_file(so_far, pf_locate_rocm_library("ocml.bc", path) ? path : "");
    so_far = pf_identify_file(so_far, pf_locate_rocm_library("ockl.bc", path) ? path : "");
    return pf_identify_file(so_far, pf_locate_libclc(PF_LIBCLC_NVPTX, path) ? path : "");
}

pf_digest pf_lower_identify(pf_digest so_far, const char *path) {
    pf_words list = {0};
    read_list(path, &list);
    so_far = identify_math_libraries(pf_identify_program(so_far, path));
    for (const char *const *tool = pf_words_list(&list); tool[0] && tool[1]; tool += 2)
        so_far = identify_tool(so_far, path, tool[0], tool[1]);
    pf_words_free(&list);
    return so_far;
}
