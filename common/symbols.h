/* Filling a table of function pointers from a vendor's library. */
#ifndef POLYFAT_COMMON_SYMBOLS_H
#define POLYFAT_COMMON_SYMBOLS_H

#include "common/buffer.h"

typedef enum pf_symbol_need {
    PF_SYMBOL_REQUIRED,
    PF_SYMBOL_OPTIONAL /* its slot is NULL where the library is too old */
} pf_symbol_need;

/* A list of these ends with a NULL name. */
typedef struct pf_symbol {
    const char *name;
    size_t offset; /* of its slot in the table */
    pf_symbol_need need;
} pf_symbol;

#define PF_SYMBOL(table, need, slot, name) {#name, offsetof(table, slot), PF_SYMBOL_##need},

/* For a list of X(the vendor's name, value), which tests compare with the vendor's header. */
#define PF_DEFINE_VENDOR_CONSTANT(name, value) PF_##name = (value),

/* Gives the first required symbol that the library lacks, or NULL. */
const char *pf_symbols_bind(void *library, const pf_symbol *symbols, void *table);

/* The symbol that fills a slot of the table. Never NULL. */
const char *pf_symbol_name(const pf_symbol *symbols, const void *table, const void *slot);

#endif
