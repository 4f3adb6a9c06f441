/* One function's control-flow graph, and which blocks a branch decides on. */
#ifndef POLYFAT_BACKENDS_SPIRV_FLOW_H
#define POLYFAT_BACKENDS_SPIRV_FLOW_H

#include "common/error.h"

typedef struct pf_flow_edge {
    uint32_t from, to;
} pf_flow_edge;

typedef struct pf_flow_block {
    bool splits;  /* the threads that reach its end may go different ways */
    bool watched; /* the caller asks about it */
} pf_flow_block;

/* Block 0 is the function's exit. Edges in program order take the least time. */
typedef struct pf_flow {
    const pf_flow_block *blocks;
    uint32_t block_count;
    const pf_flow_edge *edges;
    size_t edge_count;
} pf_flow;

/* Whether a watched block can be reached after a split and before its ways have all met again. */
pfat_status pf_flow_reaches_while_split(const pf_flow *flow, bool *out_reaches);

#endif
