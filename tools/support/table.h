/* A table for people, with its columns lined up. */
#ifndef POLYFAT_TOOLS_TABLE_H
#define POLYFAT_TOOLS_TABLE_H

#include "common/buffer.h"

#include <stdio.h>

enum {
    PF_TABLE_MAX_COLUMNS = 12
};

typedef struct pf_table {
    pf_buffer cells; /* one after another, each with its NUL */
    size_t columns;
    size_t cell_count;
    size_t widths[PF_TABLE_MAX_COLUMNS];
    bool right_aligned[PF_TABLE_MAX_COLUMNS];
} pf_table;

/* `headings` are like "UNIT|KIND|>SIZE", where '>' aligns a column to the right. If all are empty, as in "|",
 * there is no line of headings. */
pf_table pf_table_start(const char *headings);

/* Fills the next cell, row after row. Control characters are escaped. */
void pf_table_cell(pf_table *table, const char *format, ...) PF_PRINTF(2);

/* Prints each row after `indent`, and frees the table. A column with no text below its heading is left out.
 */
pfat_status pf_table_print(pf_table *table, FILE *out, const char *indent);

/* For a table that will not be printed. */
void pf_table_free(pf_table *table);

#endif
