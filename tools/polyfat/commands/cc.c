#include "common/file.h"
#include "common/prefix.h"
#include "common/search.h"
#include "common/util.h"
#include "compilers/depfile.h"
#include "compilers/program/program.h"
#include "compilers/recipe.h"
#include "tools/polyfat/cc/device_code.h"
#include "tools/polyfat/cc/relocatable.h"
#include "tools/polyfat/files.h"
#include "tools/polyfat/interrupts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct compilation {
    invocation *call;
    cc_flags flags;
    pf_host_options host;
    device_code settings; /* the compilers and their options, with no source */
    pf_source_job job;    /* of the host's steps */
    pf_words objects;     /* the inputs, with each source replaced by its object */
} compilation;

static const char *extension_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

/* "cu", "c" or "c++"; NULL for what goes to the linker. */
static const char *language_of(const cc_flags *flags, const char *input) {
    static const char *const extensions[][2] = {
        {".cu", "cu"},   {".CU", "cu"}, {".c", "c"},  {".cc", "c++"}, {".cpp", "c++"},
        {".cxx", "c++"}, {".C", "c++"}, {".o", NULL}, {".a", NULL},   {".so", NULL}};
    if (*input == '-')
        return NULL;
    for (size_t i = 0; i < PF_COUNT(extensions); i++)
        if (strcmp(extension_of(input), extensions[i][0]) == 0)
            return extensions[i][1] && flags->language ? flags->language : extensions[i][1];
    return flags->language;
}

static bool has_output_per_source(const cc_flags *flags) {
    return flags->phase == CC_COMPILE || flags->phase == CC_DEPENDENCIES;
}

static pf_path with_extension(const char *path, const char *extension) {
    pf_path changed;
    (void)snprintf(changed.text, sizeof changed.text, "%.*s%s", (int)(extension_of(path) - path), path,
                   extension);
    return changed;
}

/* Passes on what the host's compiler said. */
static pfat_status finish_step(compilation *run, pfat_status status) {
    relay(pf_buffer_text(&run->job.log));
    pf_buffer_truncate(&run->job.log, 0);
    return status;
}

/* The recipes tell a language by the file's name, so -x cu gives them a .cu file that includes it. */
static pfat_status name_as_cuda(compilation *run, const char *source, pf_path *out_path) {
    (void)snprintf(out_path->text, sizeof out_path->text, "%s", source);
    if (strcmp(extension_of(source), ".cu") == 0)
        return PFAT_OK;
    char whole[PATH_MAX];
    if (!realpath(source, whole))
        return pf_fail_errno("cannot open %s", source);
    char text[PATH_MAX + 16];
    *out_path = pf_job_file(&run->job, "%s", with_extension(basename(source), ".cu").text);
    (void)unlink(out_path->text);
    return pf_scratch_write(out_path->text, text,
                            (size_t)snprintf(text, sizeof text, "#include \"%s\"\n", whole));
}

static pfat_status compile_cuda(compilation *run, const char *source, const char *object) {
    const pf_path fatbin = pf_job_file(&run->job, "%zu.pfat", run->objects.count);
    pf_path cuda_source;
    pfat_bytes bytes = {0};
    bool has_lambdas = false;
    PF_TRY(name_as_cuda(run, source, &cuda_source));
    PF_TRY(pf_compile_host_code(&run->job, &run->host, fatbin.text, &has_lambdas));
    /* The host's code is clang's. nvcc would lay out a lambda's captures in another way, and with -rdc give
     * other names to what is static. */
    const bool has_nvcc = run->settings.plan.tools.nvcc[0];
    device_code code = {.without_nvcc = has_nvcc && (has_lambdas || run->flags.relocatable),
                        .unit_id = pf_unit_id(&run->job, &run->host)};
    pfat_status status = plan_device_code(run->call, &run->flags, cuda_source.text, NULL, &code);
    if (status == PFAT_OK)
        status = build_device_code(&code, &run->flags, &bytes);
    if (status == PFAT_OK)
        status = pf_scratch_write(fatbin.text, bytes.data, bytes.size);
    if (status == PFAT_OK)
        status = pf_assemble_host_code(&run->job, object);
    gather_dependencies(&code.plan, &run->job.dependencies);
    pfat_bytes_free(&bytes);
    free_device_code(&code);
    return status;
}

static pfat_status write_dependencies(const compilation *run, const char *object) {
    const cc_flags *flags = &run->flags;
    pf_words files = {0};
    for (const char *const *file = pf_words_list(&run->job.dependencies); *file; file++)
        if (!pf_starts_with(*file, run->job.scratch) && strcmp(*file, "/dev/null") != 0)
            PF_WORDS_ADD(&files, *file);
    pf_buffer text = {0};
    pf_depfile_format(flags->depfile_target ? flags->depfile_target : object, &files, &text);
    const pf_path beside = with_extension(object, ".d");
    const char *path = flags->depfile                    ? flags->depfile
                       : flags->phase == CC_DEPENDENCIES ? flags->output
                                                         : beside.text;
    pfat_status status = text.failed ? pf_out_of_memory() : pf_words_status(&files);
    if (status == PFAT_OK)
        status = path ? pf_replace_file(path, text.data, text.size)
                      : pf_write_all(STDOUT_FILENO, text.data, text.size);
    pf_buffer_free(&text);
    pf_words_free(&files);
    return status;
}

static pfat_status compile_source(compilation *run, const char *source, const char *language) {
    const cc_flags *flags = &run->flags;
    const pf_path named = with_extension(basename(source), ".o");
    const char *target = flags->output && flags->phase != CC_DEPENDENCIES ? flags->output : named.text;
    const pf_path temporary = pf_job_file(&run->job, "%zu_%s", run->objects.count, named.text);
    const char *object = flags->phase == CC_COMPILE ? target : temporary.text;
    const char *const sources[] = {source, NULL};
    run->job.sources = sources;
    const pfat_status status = strcmp(language, "cu") == 0
                                   ? compile_cuda(run, source, object)
                                   : pf_compile_plain_source(&run->job, &run->host, language, object);
    run->job.sources = NULL;
    PF_TRY(finish_step(run, status));
    PF_WORDS_ADD(&run->objects, object);
    if (flags->writes_depfile || flags->phase == CC_DEPENDENCIES)
        PF_TRY(write_dependencies(run, target));
    if (has_output_per_source(flags)) /* otherwise the one output depends on what all the sources read */
        pf_words_free(&run->job.dependencies);
    return PFAT_OK;
}

/* A process must have one runtime, to have one default stream. So a shared library links it dynamically, and
 * uses the copy in its program if there is one. */
static pfat_status read_linkage(compilation *run, pf_runtime_linkage *out_linkage) {
    static const char *const names[] = {
        [PF_RUNTIME_STATIC] = "static", [PF_RUNTIME_SHARED] = "shared", [PF_RUNTIME_NONE] = "none"};
    const char *name = run->flags.runtime ? run->flags.runtime : "static";
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *out_linkage =
                run->flags.shared && i == PF_RUNTIME_STATIC ? PF_RUNTIME_SHARED : (pf_runtime_linkage)i;
            return PFAT_OK;
        }
    }
    return usage_error(run->call, "-cudart takes static, shared or none, not '%s'", name);
}

static pfat_status link_program(compilation *run, pf_runtime_linkage linkage) {
    const cc_flags *flags = &run->flags;
    const pf_path linked = pf_job_file(&run->job, "linked.o");
    bool written = false;
    PF_TRY(link_device_code(run->call, flags, pf_words_list(&run->objects), run->job.scratch, linked.text,
                            &written));
    PF_WORDS_ADD(&run->objects, written ? linked.text : NULL);
    PF_WORDS_ADD(&run->objects, flags->shared ? "-shared" : NULL);
    PF_TRY(pf_words_status(&run->objects));
    return finish_step(run, pf_link_program(&run->job, &run->host, pf_words_list(&run->objects), linkage,
                                            flags->output ? flags->output : "a.out"));
}

/* With nothing to link, the object is still made, since a Makefile goes on to use it. */
static pfat_status link_device_code_alone(compilation *run) {
    const char *object = run->flags.output ? run->flags.output : "a_dlink.o";
    bool written = false;
    PF_TRY(link_device_code(run->call, &run->flags, pf_words_list(&run->objects), run->job.scratch, object,
                            &written));
    const char *const nothing[] = {"/dev/null", NULL};
    run->job.sources = nothing;
    const pfat_status status =
        written ? PFAT_OK : pf_compile_plain_source(&run->job, &run->host, "c", object);
    run->job.sources = NULL;
    return finish_step(run, status);
}

static pfat_status check_inputs(compilation *run) {
    const cc_flags *flags = &run->flags;
    size_t files = 0;
    size_t sources = 0;
    if (flags->language && strcmp(flags->language, "cu") != 0 && strcmp(flags->language, "c") != 0 &&
        strcmp(flags->language, "c++") != 0)
        return usage_error(run->call, "-x takes cu, c or c++, not '%s'", flags->language);
    for (const char *const *input = pf_words_list(&flags->inputs); *input; input++) {
        if (**input == '-')
            continue;
        if (access(*input, R_OK) != 0)
            return pf_fail_errno("cannot open %s", *input);
        if (flags->output && same_file(*input, flags->output))
            return usage_error(
                run->call, "%s is an input, and writing over it would lose it; give -o another name", *input);
        files++;
        sources += language_of(flags, *input) != NULL;
    }
    const bool one_by_one = has_output_per_source(flags);
    if (!(one_by_one ? sources : files))
        return usage_error(run->call, "a %s is missing", one_by_one ? ".cu, .c or .cpp file" : "FILE");
    if (one_by_one && sources > 1 && (flags->output || flags->depfile))
        return usage_error(run->call,
                           "each source makes a file of its own here, so -o or -MF takes only one");
    if (flags->output && pf_is_source_name(flags->output))
        return usage_error(run->call, "the output has the name of a source: %s", flags->output);
    return PFAT_OK;
}

static pfat_status run_steps(compilation *run) {
    const cc_flags *flags = &run->flags;
    pf_runtime_linkage linkage = PF_RUNTIME_STATIC;
    PF_TRY(read_linkage(run, &linkage));
    for (const char *const *input = pf_words_list(&flags->inputs); *input; input++) {
        const char *language = language_of(flags, *input);
        if (language)
            PF_TRY(compile_source(run, *input, language));
        else if (**input != '-' || flags->phase != CC_ARCHIVE)
            PF_WORDS_ADD(&run->objects, *input);
    }
    PF_TRY(pf_words_status(&run->objects));
    if (flags->phase == CC_ARCHIVE)
        return finish_step(run, pf_archive_objects(&run->job, pf_words_list(&run->objects),
                                                   flags->output ? flags->output : "a.a"));
    if (flags->phase == CC_DEVICE_LINK)
        return link_device_code_alone(run);
    return flags->phase == CC_LINK ? link_program(run, linkage) : PFAT_OK;
}

static pfat_status compile_and_link(compilation *run) {
    const cc_flags *flags = &run->flags;
    PF_TRY(check_inputs(run));
    PF_TRY(plan_device_code(run->call, flags, NULL, NULL, &run->settings));
    char compiler[PATH_MAX]; /* -ccbin may name its folder */
    run->host = (pf_host_options){pf_find_in(flags->compiler, "g++", compiler) ? compiler : flags->compiler,
                                  pf_words_list(&flags->host), pf_words_list(&flags->host_language),
                                  flags->relocatable};
    run->job =
        (pf_source_job){.tools = &run->settings.plan.tools, .options = &run->settings.plan.source.options};
    PF_TRY(pf_scratch_create(run->job.scratch));
    defer_interrupts();
    const pfat_status status = run_steps(run);
    pf_scratch_remove(run->job.scratch);
    resume_interrupts();
    return status;
}

static pfat_status cc(invocation *call) {
    compilation run = {.call = call};
    pfat_status status = read_cc_flags(call, &run.flags);
    if (status == PFAT_OK && run.flags.phase == CC_VERSION) {
        print_version();
        /* Makefiles look for the release in this line. */
        say("It stands for nvcc of Cuda compilation tools, release 13.0, V13.0.0\n");
    } else if (status == PFAT_OK) {
        status = compile_and_link(&run);
    }
    pf_source_job_free(&run.job);
    pf_words_free(&run.objects);
    free_device_code(&run.settings);
    free_cc_flags(&run.flags);
    return status;
}

const command cc_command = {
    .name = "cc",
    .synopsis = "[NVCC-FLAG...] FILE... [-o APP]",
    .summary = "Build a whole CUDA program as one binary for NVIDIA, AMD and the CPU",
    .details = "It stands for nvcc, and takes its common flags: -c, -o, -I, -D, -O, -g, -std, -l, -L,\n"
               "-Xcompiler, -arch, -gencode, -use_fast_math, -rdc and more. -arch and -gencode choose\n"
               "NVIDIA's targets, and the other vendors keep their defaults.\n\n"
               "  polyfat cc -O2 main.cu util.cpp -o app\n"
               "  make NVCC=\"polyfat cc\"",
    .options =
        (const option_spec[]){
            {.name = "for", .value = "TARGETS", .help = "build only for these, with commas between"}, {0}},
    .max_operands = SIZE_MAX,
    .reads_own_flags = true,
    .run = cc,
};
