/* The table that each JIT compiler fills. Selection names the compilers that an image goes through; the
 * loader chains them by kind and caches the last one's output. */
#ifndef POLYFAT_LOADER_COMPILER_H
#define POLYFAT_LOADER_COMPILER_H

#include "common/buffer.h"

#include <polyfat.h>

typedef struct pf_compiler_facts {
    /* Differs between any two builds that might give different code. Part of the cache key. */
    char identity[512];
    uint32_t version; /* 1000 * major + 10 * minor, where selection needs it */
} pf_compiler_facts;

typedef struct pf_compile_job {
    const void *source; /* checked by structure; a NUL follows it */
    size_t source_size;
    const char *target;   /* the choice's build_target */
    const char *options;  /* the image's own, for the first compiler of a chain; never NULL */
    uint32_t ptx_version; /* the choice's ptx_version */
} pf_compile_job;

typedef struct pf_compiler {
    uint32_t id; /* its PFAT_COMPILER_* bit */
    pfat_image_kind from;
    pfat_image_kind to; /* PFAT_IMAGE_OTHER for a binary that only its own driver reads */
    const char *driver; /* the name of the driver whose open device it needs; NULL if it needs none */

    /* Finds the compiler, starting no process. `device` is the driver's handle, or NULL if it needs none. A
     * failure says why the compiler is absent and how to get it. */
    pfat_status (*open)(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                        void **out_compiler);
    void (*close)(void *compiler); /* may be NULL */

    /* Appends the result to `code`, and what the compiler said to `log`. May run on several threads at once.
     * A refusal is PFAT_ERROR_COMPILE, with the log in the message too. */
    pfat_status (*compile)(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log);
} pf_compiler;

#endif
