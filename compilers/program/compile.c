#include "common/file.h"
#include "common/util.h"
#include "compilers/clang/dialect.h"
#include "compilers/program/program.h"
#include "compilers/recipe.h"
#include "fatbin/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pfat_status run_compiler(pf_source_job *job, pf_words *command, const char *output) {
    const pf_path depfile = pf_job_file(job, "host.d");
    PF_WORDS_ADD(command, "-MD", "-MF", depfile.text, "-MT", "object", "-o", output);
    pf_job_add_source(command, job->sources[0]);
    PF_TRY(pf_job_run(job, command));
    return pf_job_read_depfile(job, depfile.text);
}

pf_digest_text pf_unit_id(const pf_source_job *job, const pf_host_options *host) {
    char path[PATH_MAX];
    pf_digest id = pf_digest_chain_text((pf_digest){0}, realpath(job->sources[0], path));
    const char *const *const lists[] = {job->options->defines, job->options->include_dirs, host->flags};
    for (size_t i = 0; i < PF_COUNT(lists); i++)
        for (const char *const *word = lists[i]; word && *word; word++)
            id = pf_digest_chain_text(id, *word);
    return pf_digest_text_of(id);
}

static bool names_lambda(const char *symbol) {
    pf_buffer name = {0};
    pf_source_name(symbol, &name);
    const char *text = pf_buffer_text(&name);
    const bool found = name.failed || strstr(text, pf_is_mangled(text) ? "Ul" : "{lambda");
    pf_buffer_free(&name);
    return found;
}

/* Each kernel has a stub, whose label is the kernel's symbol with __device_stub__ in it. */
static bool has_kernel_with_lambda(char *assembly) {
    while (assembly) {
        char *line = strsep(&assembly, "\n");
        const char *label = strsep(&line, ":");
        if (*label == '_' && strstr(label, "__device_stub__") && names_lambda(label))
            return true;
    }
    return false;
}

/* Relocatable code leaves this variable for HIP's linker to define. */
static pfat_status define_handle(pf_buffer *assembly, const char *path) {
    char name[64];
    const char *found = strstr(pf_buffer_text(assembly), ".hidden\t__hip_gpubin_handle_");
    if (!found || sscanf(found, ".hidden %63s", name) != 1)
        return PFAT_OK;
    pf_buffer_printf(assembly, ".comm %s, 8, 8\n", name);
    PF_TRY(pf_buffer_status(assembly));
    return pf_replace_file(path, assembly->data, assembly->size);
}

static pfat_status finish_assembly(const char *path, bool *out_has_lambdas) {
    pf_buffer assembly = {0};
    pfat_status status = pf_read_file(path, PFAT_MAX_IMAGE_SIZE, &assembly);
    if (status == PFAT_OK)
        status = define_handle(&assembly, path);
    *out_has_lambdas = status == PFAT_OK && has_kernel_with_lambda((char *)assembly.data);
    pf_buffer_free(&assembly);
    return status;
}

/* It is compiled as HIP, because only there does clang know managed variables. kernel/host_pass.h has the
 * rest. clang registers kernels only if it is given a fatbin, so it gets an empty one. */
pfat_status pf_compile_host_code(pf_source_job *job, const pf_host_options *host, const char *fatbin,
                                 bool *out_has_lambdas) {
    if (pf_clang_check(job->tools, &(pf_target){.class = PF_TARGET_GFX}, false) != PFAT_OK)
        return pf_fail_within(PFAT_ERROR_COMPILE, "cannot compile the host code of %s", job->sources[0]);
    pf_words command = {0};
    PF_WORDS_ADD(&command, job->tools->clang, "-fno-crash-diagnostics", "-Wno-unknown-warning-option",
                 "-Wno-ignored-optimization-argument", "-Qunused-arguments");
    pf_clang_add_dialect_flags(job, &command);
    pf_job_add_preprocessor_flags(job, &command);
    PF_WORDS_ADD(&command, "-x", "hip", "--offload-host-only", "--offload-arch=gfx942", "-nogpulib",
                 "-nogpuinc", "-Xclang=-fcuda-include-gpubinary", "-Xclang=/dev/null", "-DPFAT_HOST_PASS",
                 "-include", "polyfat/kernel.h", pf_default_standard(host->language));
    pf_words_add(&command, "-cuid=%s", pf_unit_id(job, host).text);
    pf_words_add(&command, "-DPFAT_FATBIN_FILE=\"%s\"", fatbin);
    if (host->relocatable)
        PF_WORDS_ADD(&command, "-DPFAT_FATBIN_IS_RELOCATABLE", "-Xclang=-fgpu-rdc");
    pf_words_add_list(&command, "", host->language);
    pf_words_add_list(&command, "", host->flags);
    PF_WORDS_ADD(&command, "-S", "-fno-lto", "-fno-integrated-as"); /* so that the fatbin is not read yet */
    const pf_path assembly = pf_job_file(job, "host.s");
    const pfat_status status = run_compiler(job, &command, assembly.text);
    if (status != PFAT_OK)
        pf_clang_explain(job);
    return status == PFAT_OK ? finish_assembly(assembly.text, out_has_lambdas) : status;
}

pfat_status pf_assemble_host_code(pf_source_job *job, const char *object) {
    pf_words command = {0};
    /* It would warn that only some of the files in the debug information have checksums. */
    PF_WORDS_ADD(&command, job->tools->clang, "-c", "-Wa,--no-warn", pf_job_file(job, "host.s").text, "-o",
                 object);
    return pf_job_run(job, &command);
}

pfat_status pf_compile_plain_source(pf_source_job *job, const pf_host_options *host, const char *language,
                                    const char *object) {
    pf_words command = {0};
    PF_WORDS_ADD(&command, host->compiler ? host->compiler : "c++", "-c", "-x", language);
    pf_words_add(&command, "-I%s/polyfat/cuda", job->tools->headers);
    pf_job_add_preprocessor_flags(job, &command);
    if (strcmp(language, "c++") == 0)
        pf_words_add_list(&command, "", host->language);
    pf_words_add_list(&command, "", host->flags);
    return run_compiler(job, &command, object);
}
