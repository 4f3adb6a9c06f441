/* The compilers at hand: a device has its driver's own, and a runtime has those that need no device. */
#ifndef POLYFAT_LOADER_TOOLSET_H
#define POLYFAT_LOADER_TOOLSET_H

#include "loader/registry.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct pf_tool {
    const pf_compiler *compiler;
    const pf_compiler_info *info;
    bool available;
    void *state;
    pf_compiler_facts facts;
    char *problem; /* why it is not available */
} pf_tool;

/* Slots are numbered as pf_compiler_list is. One does not change once its bit is in `tried`. */
typedef struct pf_toolset {
    uint32_t members; /* PFAT_COMPILER_* */
    _Atomic uint32_t tried;
    pthread_mutex_t lock;
    pf_tool tools[PF_COMPILER_COUNT];
} pf_toolset;

/* The members are the compilers of one driver, or with NULL those that need none. */
void pf_toolset_init(pf_toolset *set, const char *driver);
void pf_toolset_close(pf_toolset *set);

/* Looks for those of the `wanted` compilers that are members, once each. An absent one is no error. */
pfat_status pf_toolset_open(pf_toolset *set, const pfat_runtime_options *settings, void *device,
                            uint32_t wanted);

/* Adds those of the `wanted` compilers that have been found to a profile. */
void pf_toolset_describe(const pf_toolset *set, uint32_t wanted, pfat_profile *profile);

/* Adds a line for each of them that has been found absent. */
void pf_toolset_explain_absent(const pf_toolset *set, uint32_t wanted, pf_buffer *text);

#endif
