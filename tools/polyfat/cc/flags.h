/* nvcc's command line, in the terms of `polyfat build` and of the host's compiler. */
#ifndef POLYFAT_TOOLS_POLYFAT_CC_FLAGS_H
#define POLYFAT_TOOLS_POLYFAT_CC_FLAGS_H

#include "tools/polyfat/command.h"

typedef enum cc_phase {
    CC_LINK,
    CC_COMPILE,
    CC_DEVICE_LINK,
    CC_ARCHIVE,
    CC_DEPENDENCIES,
    CC_VERSION
} cc_phase;

/* Zero-initialise it. The strings point into the command line. */
typedef struct cc_flags {
    cc_phase phase;
    const char *output;
    const char *language; /* of -x */
    const char *compiler; /* of -ccbin */
    const char *runtime;  /* of -cudart */
    uint64_t threads;     /* 0: all cores */
    bool relocatable;
    bool shared;
    bool names_targets;
    bool forwards_unknown;
    const char *awaits_value; /* a flag of -Xcompiler whose value is still to come */

    bool writes_depfile;
    const char *depfile;
    const char *depfile_target;

    pf_words build;         /* options of `polyfat build`: each name, then its value */
    pf_words architectures; /* of -arch, -code and -gencode */
    pf_words host;          /* for every compile on the host, and the link */
    pf_words host_language; /* for C++ alone */
    pf_words inputs;        /* files, and the linker's flags, in order */
} cc_flags;

pfat_status read_cc_flags(invocation *call, cc_flags *flags);
void free_cc_flags(cc_flags *flags);

#endif
