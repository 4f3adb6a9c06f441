/* One function's control-flow graph, and which of its blocks are control-dependent on a divergent branch. */
#ifndef POLYFAT_BACKENDS_SPIRV_FLOW_H
#define POLYFAT_BACKENDS_SPIRV_FLOW_H

#include "common/error.h"

typedef struct pf_flow_edge {
    uint32_t from, to;
} pf_flow_edge;

typedef struct pf_flow_block {
    bool diverges;      /* the threads that reach its end may go different ways */
    bool is_convergent; /* it has an operation that all threads must reach */
} pf_flow_block;

/* Block 0 is the function's exit. Edges in program order take the least time. */
typedef struct pf_flow {
    const pf_flow_block *blocks;
    uint32_t block_count;
    const pf_flow_edge *edges;
    size_t edge_count;
} pf_flow;

/* Whether a convergent block can be reached after a divergent branch, and before its paths reconverge. */
pfat_status pf_flow_reaches_while_divergent(const pf_flow *flow, bool *out_reaches);

#endif
