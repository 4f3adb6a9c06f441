/* The recipe for cubins and PTX. */
#include "common/environment.h"
#include "common/file.h"
#include "compilers/nvjitlink/nvjitlink.h"
#include "compilers/ptx/version.h"
#include "compilers/recipe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct target_name {
    char text[PFAT_TARGET_SIZE];
} target_name;

static target_name name_as(const pf_source_job *job, pf_target_class class) {
    target_name name;
    pf_target_format(&(pf_target){.class = class, .sm = job->target.sm, .suffix = job->target.suffix},
                     name.text);
    return name;
}

/* `mode` says what to make of the source. */
static pfat_status compile_source(pf_source_job *job, const char *source, const char *const *mode,
                                  const char *output) {
    const pf_path depfile = pf_job_file(job, "source.d");
    pf_words command = {0};
    pf_words_add_list(&command, "", pf_words_list(&job->tools->launcher));
    PF_WORDS_ADD(&command, job->tools->nvcc);
    pf_job_add_preprocessor_flags(job, &command);
    /* -c changes nothing for nvcc, but tells ccache that this is no link. */
    PF_WORDS_ADD(&command, "-x", "cu", "-c", "-include", "polyfat/kernel.h",
                 pf_default_standard(job->options->nvcc_options));
    pf_words_add_list(&command, "", mode);
    if (job->options->dialect == PFAT_DIALECT_CUDA) /* which clang always allows */
        PF_WORDS_ADD(&command, "--expt-relaxed-constexpr", "--extended-lambda");
    if (job->options->flags & PFAT_COMPILE_FAST_MATH)
        PF_WORDS_ADD(&command, "--use_fast_math");
    if (job->options->flags & PFAT_COMPILE_DEBUG)
        PF_WORDS_ADD(&command, "-lineinfo");
    pf_words_add_list(&command, "", job->options->nvcc_options);
    PF_WORDS_ADD(&command, "-MD", "-MF", depfile.text, "-MT", "image", "-o", output);
    pf_job_add_source(&command, source);
    PF_TRY(pf_job_run(job, &command));
    return pf_job_read_depfile(job, depfile.text);
}

static pfat_status link_lto(pf_source_job *job, const pf_compile_input *inputs, size_t count) {
    const pfat_runtime_options settings = {.nvjitlink_library = pf_environment("POLYFAT_NVJITLINK_LIBRARY")};
    const target_name target = name_as(job, PF_TARGET_COMPUTE);
    const bool fast = job->options->flags & PFAT_COMPILE_FAST_MATH;
    const pf_compile_job link = {inputs, count, target.text, fast ? "-ftz=1 -prec_div=0 -prec_sqrt=0" : "",
                                 false};
    pf_compiler_facts facts;
    void *linker = NULL;
    PF_TRY(pf_nvjitlink_open_near(job->tools->nvcc, &settings, &facts, &linker));
    pf_buffer log = {0}; /* a failure's message has it */
    const pfat_status status = pf_nvjitlink_compiler.compile(linker, &link, &job->image, &log);
    pf_nvjitlink_compiler.close(linker);
    pf_buffer_free(&log);
    pf_buffer_truncate(&job->image, strlen(pf_buffer_text(&job->image)));
    return status;
}

/* Links through LTO-IR, which is the only way to one PTX module, and inlines across the sources. nvJitLink
 * does it because nvlink finds no NVVM in the toolkits from PyPI. */
static pfat_status link_to_ptx(pf_source_job *job) {
    char gencode[3 * PFAT_TARGET_SIZE];
    (void)snprintf(gencode, sizeof gencode, "-gencode=arch=%s,code=%s", name_as(job, PF_TARGET_COMPUTE).text,
                   name_as(job, PF_TARGET_LTO).text);
    const pf_path object = pf_job_file(job, "source.fatbin");
    pf_buffer inputs = {0};
    pfat_status status = PFAT_OK;
    for (const char *const *source = job->sources; *source && status == PFAT_OK; source++) {
        pf_buffer bytes = {0};
        status = compile_source(job, *source, (const char *const[]){gencode, "-rdc=true", "--fatbin", NULL},
                                object.text);
        if (status == PFAT_OK)
            status = pf_read_file(object.text, PFAT_MAX_IMAGE_SIZE, &bytes);
        pf_buffer_append(&inputs, &(pf_compile_input){bytes.data, bytes.size, PFAT_IMAGE_OTHER},
                         sizeof(pf_compile_input));
        if (inputs.failed) {
            pf_buffer_free(&bytes);
            status = pf_out_of_memory();
        }
    }
    const pf_compile_input *list = (const pf_compile_input *)inputs.data;
    const size_t count = inputs.size / sizeof *list;
    if (status == PFAT_OK)
        status = link_lto(job, list, count);
    for (size_t i = 0; i < count; i++)
        free((void *)list[i].bytes);
    pf_buffer_free(&inputs);
    return status;
}

/* Has nvcc run ptxas on the job's image. It always makes a cubin: asked for less, ptxas checks no versions.
 */
static pfat_status assemble(pf_source_job *job, const char *output) {
    const pf_path input = pf_job_file(job, "image.ptx");
    PF_TRY(pf_scratch_write(input.text, job->image.data, job->image.size));
    pf_words command = {0};
    PF_WORDS_ADD(&command, job->tools->nvcc, "--cubin", input.text, "-o", output);
    /* -arch=compute_90a would ask for compute_90 too. */
    pf_words_add(&command, "-gencode=arch=%s,code=%s", name_as(job, PF_TARGET_COMPUTE).text,
                 name_as(job, PF_TARGET_SM).text);
    pf_words_add_list(&command, "", job->options->nvcc_options);
    return pf_job_run(job, &command);
}

/* The highest version that ptxas asks for in its messages; zero if it asks for none. */
static uint32_t version_asked_for(const char *messages) {
    static const char phrase[] = "requires PTX ISA .version ";
    uint32_t highest = 0;
    for (const char *found = strstr(messages, phrase); found; found = strstr(found + 1, phrase)) {
        char *dot = NULL;
        const unsigned long major = strtoul(found + strlen(phrase), &dot, 10);
        const uint32_t version = (uint32_t)(10 * major + (*dot == '.' ? strtoul(dot + 1, NULL, 10) : 0));
        highest = version > highest ? version : highest;
    }
    return highest;
}

/* The pragma used_bytes_mask is only a hint to ptxas, and would keep the version from going below 8.3. */
static void blank_used_bytes_hints(char *ptx) {
    static const char hint[] = ".pragma \"used_bytes_mask";
    for (char *found = strstr(ptx, hint); found; found = strstr(found, hint))
        memset(found, ' ', strcspn(found, "\n"));
}

/* nvcc marks PTX with its own version whatever the code uses, which shuts out every older driver. ptxas knows
 * the version that each feature needs, so this tries the oldest, and raises it until ptxas is content. */
static void lower_ptx_version(pf_source_job *job) {
    static const char directive[] = "\n.version ";
    char *found = job->image.data ? strstr((char *)job->image.data, directive) : NULL;
    char *digits = found ? found + strlen(directive) : NULL;
    if (!digits || strcspn(digits, "\n") != 3 || digits[1] != '.')
        return;
    blank_used_bytes_hints((char *)job->image.data);
    const uint32_t written = (uint32_t)(10 * (digits[0] - '0') + digits[2] - '0');
    const size_t log_size = job->log.size;
    for (uint32_t version = pf_oldest_ptx_version(&job->target);;) {
        version = version < written ? version : written;
        digits[0] = (char)('0' + version / 10);
        digits[2] = (char)('0' + version % 10);
        if (version == written)
            return;
        const pf_path checked = pf_job_file(job, "checked"); /* a host may hide the exit status */
        const bool taken = assemble(job, checked.text) == PFAT_OK && access(checked.text, F_OK) == 0;
        const uint32_t asked = version_asked_for(pf_buffer_text(&job->log) + log_size);
        pf_buffer_truncate(&job->log, log_size);
        if (taken)
            return;
        version = asked > version ? asked : written;
    }
}

pfat_status pf_nvcc_compile(pf_source_job *job) {
    const bool to_ptx = job->target.class == PF_TARGET_COMPUTE;
    const pf_path output = pf_job_file(job, "image");
    if (job->sources[1]) {
        PF_TRY(link_to_ptx(job));
        if (!to_ptx)
            PF_TRY(assemble(job, output.text));
    } else {
        const target_name target = name_as(job, job->target.class);
        PF_TRY(compile_source(job, job->sources[0],
                              (const char *const[]){"-arch", target.text, to_ptx ? "--ptx" : "--cubin", NULL},
                              output.text));
    }
    if (!job->sources[1] || !to_ptx)
        PF_TRY(pf_job_read_image(job, output.text));
    if (to_ptx)
        lower_ptx_version(job);
    return PFAT_OK;
}
