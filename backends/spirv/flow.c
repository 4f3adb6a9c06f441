#include "backends/spirv/flow.h"

#include <stdlib.h>

enum {
    EXIT = 0
};

typedef struct node {
    uint32_t rank; /* in the order of discovery backwards from the exit, from 1; 0 if it never gets there */
    uint32_t post_dominator; /* the immediate one */
    bool is_divergent;       /* only some of the threads may get here */
} node;

/* Every post-dominator of a block is ranked before it, as any way back from the exit passes them first. */
static void rank_nodes(const pf_flow *flow, node *nodes) {
    uint32_t ranked = nodes[EXIT].rank = 1;
    for (uint32_t before = 0; before != ranked;) {
        before = ranked;
        for (size_t i = flow->edge_count; i-- > 0;) {
            const pf_flow_edge edge = flow->edges[i];
            if (nodes[edge.to].rank && !nodes[edge.from].rank)
                nodes[edge.from] = (node){.rank = ++ranked, .post_dominator = edge.to};
        }
    }
}

static uint32_t common_ancestor(const node *nodes, uint32_t first, uint32_t second) {
    while (first != second) {
        if (nodes[first].rank > nodes[second].rank)
            first = nodes[first].post_dominator;
        else
            second = nodes[second].post_dominator;
    }
    return first;
}

/* Cooper, Harvey and Kennedy's iteration, starting from the tree that the ranking made. */
static void find_post_dominators(const pf_flow *flow, node *nodes) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->edge_count; i-- > 0;) {
            const pf_flow_edge edge = flow->edges[i];
            if (!nodes[edge.to].rank)
                continue;
            const uint32_t post_dominator = common_ancestor(nodes, nodes[edge.from].post_dominator, edge.to);
            changed = changed || post_dominator != nodes[edge.from].post_dominator;
            nodes[edge.from].post_dominator = post_dominator;
        }
    }
}

/* The blocks from an edge's target up to its source's post-dominator are control-dependent on the edge. They
 * are divergent if the source diverges, or is divergent itself. */
static void propagate_divergence(const pf_flow *flow, node *nodes) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flow->edge_count; i++) {
            const pf_flow_edge edge = flow->edges[i];
            if (!nodes[edge.to].rank || !(flow->blocks[edge.from].diverges || nodes[edge.from].is_divergent))
                continue;
            for (uint32_t at = edge.to; at != nodes[edge.from].post_dominator && at != EXIT;
                 at = nodes[at].post_dominator) {
                changed = changed || !nodes[at].is_divergent;
                nodes[at].is_divergent = true;
            }
        }
    }
}

pfat_status pf_flow_reaches_while_divergent(const pf_flow *flow, bool *out_reaches) {
    node *nodes = calloc((size_t)flow->block_count + 1, sizeof *nodes);
    if (!nodes)
        return pf_out_of_memory();
    rank_nodes(flow, nodes);
    find_post_dominators(flow, nodes);
    propagate_divergence(flow, nodes);
    *out_reaches = false;
    for (uint32_t i = 0; i < flow->block_count; i++)
        *out_reaches = *out_reaches || (flow->blocks[i].is_convergent && nodes[i].is_divergent);
    free(nodes);
    return PFAT_OK;
}
