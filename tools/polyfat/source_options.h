/* The options of the commands that compile source code. */
#ifndef POLYFAT_TOOLS_POLYFAT_SOURCE_OPTIONS_H
#define POLYFAT_TOOLS_POLYFAT_SOURCE_OPTIONS_H

#include "common/words.h"
#include "tools/polyfat/command.h"

#include <polyfat.h>

#define SOURCE_OPTIONS                                                                                       \
    {.name = "define", .letter = 'D', .value = "NAME[=VALUE]", .help = "define a macro; may repeat"},        \
        {.name = "include", .letter = 'I', .value = "DIR", .help = "look for headers here; may repeat"},     \
        {.name = "dialect", .value = "DIALECT", .help = "cuda (the default) or portable"},                   \
        {.name = "fast-math", .help = "trade accuracy for speed, as nvcc's fast math does"},                 \
        {.name = "debug", .letter = 'g', .help = "keep the source's lines, for debuggers and profilers"},    \
        {.name = "coarse-grained-atomics", .help = "on AMD: faster atomics, for device memory alone"},       \
        {.name = "cpu-resumable", .help = "on the CPU: give no kernel the faster loop form"},                \
        {.name = "cpu-remarks", .help = "on the CPU: say which form each kernel got, and why"},              \
        {.name = "nvcc-option", .value = "FLAG", .help = "pass this to nvcc; may repeat"},                   \
        {.name = "clang-option", .value = "FLAG", .help = "pass this to clang; may repeat"}

/* `options` points into the lists. */
typedef struct source_options {
    pfat_compile_options options;
    pf_words defines;
    pf_words include_dirs;
    pf_words nvcc_options;
    pf_words clang_options;
} source_options;

/* Free them even after a failure. */
pfat_status read_source_options(invocation *call, source_options *source);
void free_source_options(source_options *source);

/* Wrong usage if any was given: for an input that is no source. */
pfat_status refuse_source_options(invocation *call, const char *path);

#endif
