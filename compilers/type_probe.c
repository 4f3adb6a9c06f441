#include "compilers/type_probe.h"

#include "common/file.h"
#include "common/prefix.h"
#include "compilers/recipe.h"
#include "fatbin/image.h"
#include "fatbin/types.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BATCH = 48 /* nvcc stops after 100 errors, and a kernel that it does not find makes two */
};

/* Every name starts with pfat_, because the user's macros are still defined here. */
static const char templates[] =
    "\ntemplate <int...> struct pfat_answer {};\n"
    "template <class pfat_T, bool = __is_enum(pfat_T)> struct pfat_code {\n"
    "  enum { pfat_value = PFAT_STRUCT_CODE, pfat_element = 0 }; };\n"
    "template <class pfat_T> struct pfat_code<pfat_T, true> : pfat_code<__underlying_type(pfat_T)> {};\n"
    "template <class pfat_T> struct pfat_pointee : pfat_code<pfat_T> {};\n"
    "template <class pfat_T> struct pfat_pointee<const volatile pfat_T> : pfat_code<pfat_T> {};\n"
    "template <class pfat_T> struct pfat_code<pfat_T *, false> { enum { pfat_element = 0,\n"
    "  pfat_value = PFAT_POINTER_CODE + (int)pfat_pointee<const volatile pfat_T>::pfat_element }; };\n"
    "template <int, class> struct pfat_question;\n"
    "template <int pfat_N, class... pfat_T> struct pfat_question<pfat_N, void(pfat_T...)> {\n"
    "  typedef pfat_answer<pfat_N, (int)pfat_code<pfat_T>::pfat_value...> pfat_reply; };\n";

static void write_templates(pf_buffer *text) {
    pf_buffer_printf(text, "\n#define PFAT_STRUCT_CODE %d\n#define PFAT_POINTER_CODE %d%s", PFAT_TYPE_STRUCT,
                     PFAT_TYPE_POINTER, templates);
    for (const pf_cxx_type *known = pf_cxx_types; known->name; known++) {
        const bool clang_only = strcmp(known->name, "_Float16") == 0;
        pf_buffer_printf(text,
                         "#if %s\ntemplate <> struct pfat_code<%s%s, false> {\n"
                         "  enum { pfat_value = %u, pfat_element = %u }; };\n#endif\n",
                         clang_only ? "__clang__ && !__NVCC__" : "1", known->is_struct ? "struct " : "",
                         known->name, known->is_vector ? PFAT_TYPE_STRUCT : known->type, known->type);
    }
}

/* A larger parameter is a struct, which its size describes. */
static bool needs_probe(const pfat_signature *kernel) {
    for (uint32_t i = 0; i < kernel->param_count; i++)
        if (kernel->params[i].size <= sizeof(uint64_t))
            return !pf_starts_with(kernel->name, "_Z");
    return false;
}

/* Turns ", 268, 12, 6>" into a list of types. False unless it suits the kernel. */
static bool read_list(const char *numbers, const pfat_signature *kernel, pf_buffer *list) {
    uint32_t count = 0;
    for (char *end = NULL; *numbers == ','; numbers = end, count++) {
        const unsigned long type = strtoul(numbers + 1, &end, 10);
        if (count == kernel->param_count || !pf_type_is_valid(type))
            return false;
        pf_buffer_printf(list, "%s", count ? ", " : "");
        pf_append_type(list, (pfat_type)type, &kernel->params[count]);
    }
    pfat_type *types = calloc(kernel->param_count, sizeof *types);
    list->failed |= !types;
    const bool suits =
        types && *numbers == '>' && pf_check_types(kernel, pf_slice_of_buffer(list), types) == PFAT_OK;
    free(types);
    return suits;
}

static void read_answers(const char *log, const pf_kernels *kernels, pf_buffer *types) {
    static const char mark[] = "pfat_answer<";
    for (const char *at = strstr(log, mark); at; at = strstr(at + 1, mark)) {
        char *end = NULL;
        const size_t index = strtoul(at + strlen(mark), &end, 10);
        pf_buffer list = {0};
        if (end > at + strlen(mark) && index < kernels->count &&
            read_list(end, kernels->signatures[index], &list))
            pf_buffer_printf(types, "%s(%s)\n", kernels->signatures[index]->name, pf_buffer_text(&list));
        types->failed |= list.failed;
        pf_buffer_free(&list);
    }
}

static void ask(pf_source_job *job, const pf_kernels *kernels, pf_type_prober *prober, const void *context,
                const pfat_compile_options *options) {
    for (size_t next = 0; next < kernels->count;) {
        pf_buffer questions = {0};
        write_templates(&questions);
        size_t asked = 0;
        for (; next < kernels->count && asked < BATCH; next++) {
            if (!needs_probe(kernels->signatures[next]))
                continue;
            /* The error must be on this line: nvcc reports only the first at any one place. */
            pf_buffer_printf(&questions,
                             "typedef pfat_question<%zu, decltype(::%s)>::pfat_reply::pfat_none pfat_%zu;\n",
                             next, kernels->signatures[next]->name, next);
            asked++;
        }
        pf_source_job probe = {
            .tools = job->tools, .options = options, .sources = job->sources, .target = job->target};
        memcpy(probe.scratch, job->scratch, sizeof probe.scratch);
        if (asked && !questions.failed)
            prober(context, pf_buffer_text(&questions), &probe);
        read_answers(pf_buffer_text(&probe.log), kernels, &job->types);
        job->types.failed |= questions.failed || probe.log.failed;
        pf_source_job_free(&probe);
        pf_buffer_free(&questions);
    }
}

pfat_status pf_probe_types(pf_source_job *job, pf_type_prober *prober, const void *context) {
    if (job->skip_types)
        return PFAT_OK;
    pf_words clang_options = {0};
    pf_words_add_list(&clang_options, "", job->options->clang_options);
    /* Left to correct spelling, clang would answer for another kernel. */
    PF_WORDS_ADD(&clang_options, "-w", "-Wno-fatal-errors", "-ferror-limit=0", "-fno-spell-checking");
    pfat_compile_options options = *job->options;
    options.clang_options = pf_words_list(&clang_options);

    pf_facts facts;
    pf_buffer table = {0};
    pf_kernels *kernels = NULL;
    pfat_status status = pf_words_status(&clang_options);
    if (status == PFAT_OK)
        status = pf_image_inspect(pf_slice_of_buffer(&job->image), PFAT_IMAGE_ANY, &facts, &table);
    if (status == PFAT_OK)
        status = pf_kernels_parse(pf_slice_of_buffer(&table), &kernels);
    if (status == PFAT_OK)
        ask(job, kernels, prober, context, &options);
    free(kernels);
    pf_buffer_free(&table);
    pf_words_free(&clang_options);
    return status == PFAT_OK ? pf_buffer_status(&job->types) : status;
}

typedef struct file_prober {
    pfat_status (*recipe)(pf_source_job *job);
} file_prober;

/* For SPIR-V, a kernel's type has a calling convention that no template can name. */
static const char plain_kernels[] =
    "#if PFAT_TARGET_SPIRV\n#undef __global__\n#define __global__ __device__\n#endif\n";

static void probe_files(const void *context, const char *questions, pf_source_job *probe) {
    const pf_path path = pf_job_file(probe, "types.cu");
    const char *const *sources = probe->sources;
    const char *const wrapper[] = {path.text, NULL};
    char *folder = getcwd(NULL, 0);
    for (; *sources; sources++) {
        pf_buffer text = {0};
        pf_buffer_printf(&text, "%s#include \"%s/%s\"\n%s", plain_kernels,
                         **sources == '/' || !folder ? "" : folder, *sources, questions);
        probe->sources = wrapper;
        (void)unlink(path.text);
        if (!text.failed && pf_scratch_write(path.text, text.data, text.size) == PFAT_OK)
            (void)((const file_prober *)context)->recipe(probe);
        probe->sources = NULL;
        probe->log.failed |= text.failed;
        pf_buffer_free(&text);
    }
    free(folder);
}

pfat_status pf_probe_types_of_files(pf_source_job *job, pfat_status (*recipe)(pf_source_job *job)) {
    return pf_is_opencl_name(job->sources[0]) ? PFAT_OK
                                              : pf_probe_types(job, probe_files, &(file_prober){recipe});
}
