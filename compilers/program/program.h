/* The recipes for the host's side of a whole CUDA program: its objects, and their link with
 * libpolyfat-cudart. Each runs in the scratch folder of `job`, and leaves messages and dependencies there. */
#ifndef POLYFAT_COMPILERS_PROGRAM_PROGRAM_H
#define POLYFAT_COMPILERS_PROGRAM_PROGRAM_H

#include "compilers/source.h"

typedef struct pf_host_options {
    const char *compiler;        /* for C and C++ files and the link; NULL for the system's */
    const char *const *flags;    /* for every compile, and the link. Ends with NULL */
    const char *const *language; /* the flags for C++ alone, such as its version. Ends with NULL */
    bool relocatable;            /* the fatbin holds relocatable code */
} pf_host_options;

/* A digest of the source's path and flags, which is clang's ID for the unit: it names symbols after it. */
pf_digest_text pf_unit_id(const pf_source_job *job, const pf_host_options *host);

/* Compiles the host code of the job's .cu file, and tells whether the type of a lambda is part of a kernel's
 * name. `fatbin` names the file that will have its kernels by the time of pf_assemble_host_code. */
pfat_status pf_compile_host_code(pf_source_job *job, const pf_host_options *host, const char *fatbin,
                                 bool *out_has_lambdas);
pfat_status pf_assemble_host_code(pf_source_job *job, const char *object);

/* Compiles the job's C or C++ file, which may include the runtime's headers. `language` is "c" or "c++". */
pfat_status pf_compile_plain_source(pf_source_job *job, const pf_host_options *host, const char *language,
                                    const char *object);

typedef enum pf_runtime_linkage {
    PF_RUNTIME_STATIC,
    PF_RUNTIME_SHARED,
    PF_RUNTIME_NONE
} pf_runtime_linkage;

/* `inputs` are the objects, libraries and flags for the linker's driver. */
pfat_status pf_link_program(pf_source_job *job, const pf_host_options *host, const char *const *inputs,
                            pf_runtime_linkage runtime, const char *output);

/* Makes a static library. */
pfat_status pf_archive_objects(pf_source_job *job, const char *const *objects, const char *output);

#endif
