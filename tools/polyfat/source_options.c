#include "tools/polyfat/source_options.h"

#include "tools/polyfat/values.h"

pfat_status read_source_options(invocation *call, source_options *source) {
    static const char *const dialects[] = {
        [PFAT_DIALECT_CUDA] = "cuda", [PFAT_DIALECT_PORTABLE] = "portable", NULL};
    *source = (source_options){.options = PFAT_SIZED(pfat_compile_options)};
    pfat_compile_options *options = &source->options;
    size_t dialect = PFAT_DIALECT_CUDA;
    PF_TRY(choice_option(call, "dialect", dialects, &dialect));
    options->dialect = (pfat_dialect)dialect;
    options->flags = (has_option(call, "fast-math") ? PFAT_COMPILE_FAST_MATH : 0) |
                     (has_option(call, "debug") ? PFAT_COMPILE_DEBUG : 0) |
                     (has_option(call, "cpu-resumable") ? PFAT_COMPILE_CPU_RESUMABLE : 0) |
                     (has_option(call, "cpu-remarks") ? PFAT_COMPILE_CPU_REMARKS : 0) |
                     (has_option(call, "coarse-grained-atomics") ? PFAT_COMPILE_COARSE_GRAINED_ATOMICS : 0);
    options->defines = option_values(call, "define", &source->defines);
    options->include_dirs = option_values(call, "include", &source->include_dirs);
    options->nvcc_options = option_values(call, "nvcc-option", &source->nvcc_options);
    options->clang_options = option_values(call, "clang-option", &source->clang_options);
    return options->defines && options->include_dirs && options->nvcc_options && options->clang_options
               ? PFAT_OK
               : pf_out_of_memory();
}

void free_source_options(source_options *source) {
    pf_words_free(&source->defines);
    pf_words_free(&source->include_dirs);
    pf_words_free(&source->nvcc_options);
    pf_words_free(&source->clang_options);
}

pfat_status refuse_source_options(invocation *call, const char *path) {
    static const option_spec options[] = {SOURCE_OPTIONS, {0}};
    for (const option_spec *option = options; option->name; option++)
        if (has_option(call, option->name))
            return usage_error(call, "--%s is for a .cu, .hip or .cl file, and %s is compiled already",
                               option->name, path);
    return PFAT_OK;
}
