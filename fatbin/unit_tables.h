/* The distinct kernel tables of a unit, stored as one block and decoded on first use. */
#ifndef POLYFAT_FATBIN_UNIT_TABLES_H
#define POLYFAT_FATBIN_UNIT_TABLES_H

#include "fatbin/util/codec.h"

typedef struct pf_tables pf_tables;

pfat_status pf_tables_create(const pf_block *block, pf_tables **out_tables);

/* Copies one table, which gets the number 0. */
pfat_status pf_tables_of_one(pf_slice table, pf_tables **out_tables);

pf_tables *pf_tables_retain(pf_tables *tables);
void pf_tables_release(pf_tables *tables);

/* The table lives as long as `tables`. */
pfat_status pf_tables_get(pf_tables *tables, size_t number, pf_slice *out_table);

#endif
