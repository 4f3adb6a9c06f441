#include "compilers/locate.h"
#include "compilers/program/program.h"
#include "compilers/recipe.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool uses_openmp(const char *const *words) {
    for (; words && *words; words++)
        if (strcmp(*words, "-fopenmp") == 0 || strcmp(*words, "-lgomp") == 0)
            return true;
    return false;
}

/* The program needs neither polyfat's files nor those of the libraries that polyfat uses. It exports the
 * runtime, so that the libraries which it loads share its streams. */
static void add_static_runtime(pf_words *command, const char *folder) {
    pf_words_add(command, "%s/libpolyfat-cudart.a", folder);
    pf_words_add(command, "%s/libpolyfat.a", folder);
    PF_WORDS_ADD(
        command,
        "-Wl,--undefined=cudaMalloc,--export-dynamic-symbol=cuda*,--export-dynamic-symbol=pfat_cudart_*",
        "-l:libelf.a", "-l:libzstd.a", "-l:liblz4.a", "-l:liblzma.a", "-l:libz.a", "-l:libxxhash.a", "-lm",
        "-lpthread", "-ldl");
    pf_words_add(command, "-l:%s", PF_MSGPACK_LIBRARY);
}

pfat_status pf_link_program(pf_source_job *job, const pf_host_options *host, const char *const *inputs,
                            pf_runtime_linkage runtime, const char *output) {
    const char *library = runtime == PF_RUNTIME_STATIC ? "libpolyfat-cudart.a" : "libpolyfat-cudart.so";
    char folder[PATH_MAX];
    if (runtime != PF_RUNTIME_NONE && !pf_locate_library_folder(library, folder))
        return pf_fail(PFAT_ERROR_NOT_FOUND,
                       "%s is not installed beside this command; install polyfat's development files",
                       library);
    pf_words command = {0};
    PF_WORDS_ADD(&command, host->compiler ? host->compiler : "c++", "-o", output);
    pf_words_add_list(&command, "", host->flags);
    /* clang's code needs LLVM's OpenMP library. Ahead of GNU's, that serves gcc's code too. */
    if (uses_openmp(host->flags) || uses_openmp(inputs))
        PF_WORDS_ADD(&command, "-Wl,--push-state,--no-as-needed", "-l:libomp.so.5", "-Wl,--pop-state");
    pf_words_add_list(&command, "", inputs);
    if (runtime == PF_RUNTIME_STATIC) {
        add_static_runtime(&command, folder);
    } else if (runtime == PF_RUNTIME_SHARED) {
        pf_words_add(&command, "%s/%s", folder, library);
        PF_WORDS_ADD(&command, "-Xlinker", "-rpath", "-Xlinker", folder);
    }
    return pf_job_run(job, &command);
}

pfat_status pf_archive_objects(pf_source_job *job, const char *const *objects, const char *output) {
    if (unlink(output) != 0 && errno != ENOENT) /* ar would keep its other members */
        return pf_fail(PFAT_ERROR_IO, "cannot replace %s: %s", output, strerror(errno));
    pf_words command = {0};
    PF_WORDS_ADD(&command, "ar", "qcs", "--", output);
    pf_words_add_list(&command, "", objects);
    return pf_job_run(job, &command);
}
