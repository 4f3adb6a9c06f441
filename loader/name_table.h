/* Which units may have a kernel, so that a lookup does not visit them all. */
#ifndef POLYFAT_LOADER_NAME_TABLE_H
#define POLYFAT_LOADER_NAME_TABLE_H

#include "common/buffer.h"

#include <polyfat.h>

#include <pthread.h>

typedef enum pf_name_form {
    PF_BY_SYMBOL,
    PF_BY_WRITTEN_NAME,
    PF_NAME_FORM_COUNT
} pf_name_form;

/* Each is built on first use, by reading every unit's kernel table. A .pfat's own index makes the first
 * needless. */
typedef struct pf_name_tables {
    pthread_mutex_t lock;
    bool built[PF_NAME_FORM_COUNT];
    pf_buffer entries[PF_NAME_FORM_COUNT];
} pf_name_tables;

/* Appends the units as size_t, each once. Some may not have the kernel. */
pfat_status pf_find_candidate_units(pfat_module *module, pf_name_form form, const char *name,
                                    pf_buffer *units);

void pf_name_tables_destroy(pf_name_tables *tables);

#endif
