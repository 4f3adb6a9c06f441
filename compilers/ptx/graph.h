/* The top-level statements of a PTX module, and which names refer to which. */
#ifndef POLYFAT_COMPILERS_PTX_GRAPH_H
#define POLYFAT_COMPILERS_PTX_GRAPH_H

#include "fatbin/util/map.h"

typedef enum pf_ptx_kind {
    PF_PTX_KERNEL,
    PF_PTX_VARIABLE, /* in global or constant memory, so there must be one copy of it */
    PF_PTX_FUNCTION,
    PF_PTX_STATELESS, /* shared memory, or a table of the compiler's */
    PF_PTX_MESSAGE,   /* a literal that only code that prints or asserts refers to */
    /* Symbol 0, which has no text. Whatever takes a function's address, or calls through one, refers to it.
     */
    PF_PTX_INDIRECT
} pf_ptx_kind;

typedef struct pf_ptx_symbol {
    pf_slice name;
    pf_ptx_kind kind;
    size_t size;       /* of its statements */
    size_t first_edge; /* PF_PTX_NONE for none */
} pf_ptx_symbol;

typedef struct pf_ptx_edge {
    size_t to;
    size_t next; /* of the same symbol */
} pf_ptx_edge;

typedef struct pf_ptx_statement {
    pf_slice text;
    size_t symbol; /* PF_PTX_NONE for one that every part needs */
} pf_ptx_statement;

#define PF_PTX_NONE SIZE_MAX

typedef struct pf_ptx_graph {
    pf_buffer statements; /* of pf_ptx_statement, in order */
    pf_buffer symbols;    /* of pf_ptx_symbol */
    pf_buffer edges;      /* of pf_ptx_edge */
    pf_map numbers;       /* of the symbols, by the hash of the name */
    bool in_doubt; /* the module has something whose references are not known, such as debug information */
} pf_ptx_graph;

/* Fails only for lack of memory. Free the graph either way. */
pfat_status pf_ptx_graph_read(pf_slice ptx, pf_ptx_graph *graph);
void pf_ptx_graph_free(pf_ptx_graph *graph);

static inline size_t pf_ptx_symbol_count(const pf_ptx_graph *graph) {
    return graph->symbols.size / sizeof(pf_ptx_symbol);
}

static inline pf_ptx_symbol *pf_ptx_symbol_at(const pf_ptx_graph *graph, size_t number) {
    return (pf_ptx_symbol *)graph->symbols.data + number;
}

#endif
