/* An image's kernels. A kernel table is their signatures in the byte form that docs/format.md gives. */
#ifndef POLYFAT_FATBIN_KERNEL_TABLE_H
#define POLYFAT_FATBIN_KERNEL_TABLE_H

#include "fatbin/util/cursor.h"

enum {
    PF_MAX_TABLE_SIZE = 1 << 28,
    PF_MAX_PARAM_BYTES = 1 << 24 /* far above what any device takes; keeps offsets from overflowing */
};

/* Collects kernels in any order. Zero-initialise it. */
typedef struct pf_table_builder {
    pf_buffer entries;
    size_t count;
    pf_buffer params; /* the pfat_param of the kernel being built */
} pf_table_builder;

void pf_table_add_param(pf_table_builder *builder, pfat_param param);

/* Adds a parameter at the first offset after the previous one that suits its alignment. */
pfat_status pf_table_place_param(pf_table_builder *builder, uint64_t size, uint64_t alignment,
                                 pfat_param_kind kind);

/* Gives the latest parameter a type. */
void pf_table_set_type(pf_table_builder *builder, pfat_type type);

/* The type that a kernel table has for a parameter. */
static inline pfat_type pf_stored_type(const pfat_param *param) {
    return param->reserved;
}

/* Ends a kernel, which takes the parameters added since the last. `shape` has its block and cluster sizes. */
pfat_status pf_table_add_kernel(pf_table_builder *builder, pf_slice name, const pfat_signature *shape);

/* Sorts the kernels by name. Of those with one name, the first stays. */
pfat_status pf_table_finish(const pf_table_builder *builder, pf_buffer *out_table);
void pf_table_builder_free(pf_table_builder *builder);

/* Steps to a table's next kernel, and gives its name. */
pf_slice pf_table_next_name(pf_cursor *table);

/* A parsed table, in one allocation: free() it. */
typedef struct pf_kernels {
    size_t count;
    const pfat_signature *signatures[];
} pf_kernels;

pfat_status pf_kernels_parse(pf_slice table, pf_kernels **out_kernels);

/* NULL if there is none. */
const pfat_signature *pf_kernels_find(const pf_kernels *kernels, pf_slice name);

#endif
