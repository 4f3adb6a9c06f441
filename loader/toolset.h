/* The compilers at hand: a device has its driver's own, and a runtime has those that need no device. */
#ifndef POLYFAT_LOADER_TOOLSET_H
#define POLYFAT_LOADER_TOOLSET_H

#include "loader/registry.h"

typedef struct pf_tool {
    const pf_compiler *compiler; /* NULL if this slot belongs to another toolset */
    const pf_compiler_info *info;
    bool available;
    void *state;
    pf_compiler_facts facts;
    char *problem; /* why it is not available */
} pf_tool;

/* Slots are numbered as pf_compilers is. It does not change once it is open. */
typedef struct pf_toolset {
    pf_tool tools[PF_COMPILER_COUNT];
} pf_toolset;

/* Looks for the compilers of one driver, or with NULL for those that need none. An absent one is no error. */
pfat_status pf_toolset_open(pf_toolset *set, const pfat_runtime_options *settings, const char *driver,
                            void *device);
void pf_toolset_close(pf_toolset *set);

/* Adds the available compilers to a profile. */
void pf_toolset_describe(const pf_toolset *set, pfat_profile *profile);

/* Adds a line for each of these compilers that is absent. */
void pf_toolset_explain_absent(const pf_toolset *set, uint32_t compilers, pf_buffer *text);

/* The PFAT_COMPILER_* bits of all that belong to the set, available or not. */
uint32_t pf_toolset_members(const pf_toolset *set);

#endif
