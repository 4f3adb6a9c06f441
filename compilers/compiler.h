/* The functions of a JIT compiler. fatbin/select/compilers.def declares what each takes and makes. */
#ifndef POLYFAT_COMPILERS_COMPILER_H
#define POLYFAT_COMPILERS_COMPILER_H

#include "common/buffer.h"

#include <polyfat.h>

typedef struct pf_compiler_facts {
    /* Covers every program and library that shapes the output. Part of the cache key. */
    char identity[512];
    uint32_t version; /* 1000 * major + 10 * minor, where selection needs it */
} pf_compiler_facts;

typedef struct pf_compile_input {
    const void *bytes; /* checked by structure; a NUL follows them */
    size_t size;
    /* PFAT_IMAGE_OTHER: a vendor's container with an image that only the vendor can decode. */
    pfat_image_kind kind;
} pf_compile_input;

/* Several inputs are relocatable code, to be linked. */
typedef struct pf_compile_job {
    const pf_compile_input *inputs;
    size_t input_count;
    const char *target;  /* the choice's build_target */
    const char *options; /* the image's own, for the first compiler of a chain; never NULL */
    bool use_all_cores;  /* false for a job that is small, or is one of many */
} pf_compile_job;

/* Divides an image into parts that can be compiled and loaded apart. Each kernel and each variable is in one
 * part. */
typedef struct pf_splitter {
    const char *version; /* changes whenever the parts could */

    /* `source` outlives the split. Fails only for lack of memory. */
    pfat_status (*open)(const pf_compile_input *source, void **out_split);
    void (*close)(void *split);

    /* Appends a line for each part, the largest first, with a space after the name of each kernel and
     * variable. An image that must stay whole has none. */
    void (*list)(const void *split, pf_buffer *lines);

    /* Appends an image with one part. May run on several threads at once. */
    pfat_status (*cut)(const void *split, size_t part, pf_buffer *image);
} pf_splitter;

typedef struct pf_compiler {
    const pf_splitter *splitter; /* NULL if it compiles only whole images */

    /* Finds the compiler, starting no process. `device` is the driver's handle, or NULL if it needs none. A
     * failure says why the compiler is absent and how to get it. */
    pfat_status (*open)(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                        void **out_compiler);
    void (*close)(void *compiler); /* may be NULL */

    /* Gives the identity in place of `facts`, for a compiler whose identity is slow to find: a load of native
     * code never asks. The text lasts as long as the compiler. May be NULL. */
    const char *(*identify)(void *compiler);

    /* Appends the result to `code`, and what the compiler said to `log`. May run on several threads at once.
     * A refusal is PFAT_ERROR_COMPILE, with the log in the message too. */
    pfat_status (*compile)(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log);
} pf_compiler;

#endif
