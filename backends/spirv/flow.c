#include "backends/spirv/flow.h"

#include <stdlib.h>

enum {
    EXIT = 0
};

typedef struct node {
    uint32_t rank; /* in the order of discovery backwards from the exit, from 1; 0 if it never gets there */
    uint32_t meeting; /* the immediate post-dominator: where every way on from here passes first */
    bool is_split;    /* only some of the threads may get here */
} node;

/* Every post-dominator of a block is ranked before it, as any way back from the exit passes them first. */
static void rank_nodes(const pf_flow *flow, node *nodes) {
    uint32_t ranked = nodes[EXIT].rank = 1;
    for (uint32_t before = 0; before != ranked;) {
        before = ranked;
        for (size_t i = flow->edge_count; i-- > 0;) {
            const pf_flow_edge edge = flow->edges[i];
            if (nodes[edge.to].rank && !nodes[edge.from].rank)
                nodes[edge.from] = (node){.rank = ++ranked, .meeting = edge.to};
        }
    }
}

static uint32_t common_ancestor(const node *nodes, uint32_t first, uint32_t second) {
    while (first != second) {
        if (nodes[first].rank > nodes[second].rank)
            first = nodes[first].meeting;
        else
            second = nodes[second].meeting;
    }
    return first;
}

/* Cooper, Harvey and Kennedy's iteration, starting from the tree that the ranking made. */
static void find_meetings(const pf_flow *flow, node *nodes) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->edge_count; i-- > 0;) {
            const pf_flow_edge edge = flow->edges[i];
            if (!nodes[edge.to].rank)
                continue;
            const uint32_t meeting = common_ancestor(nodes, nodes[edge.from].meeting, edge.to);
            changed = changed || meeting != nodes[edge.from].meeting;
            nodes[edge.from].meeting = meeting;
        }
    }
}

/* An edge decides on the blocks from its target up to its source's meeting. What those decide on is split
 * too. */
static void spread_splits(const pf_flow *flow, node *nodes) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flow->edge_count; i++) {
            const pf_flow_edge edge = flow->edges[i];
            if (!nodes[edge.to].rank || !(flow->blocks[edge.from].splits || nodes[edge.from].is_split))
                continue;
            for (uint32_t at = edge.to; at != nodes[edge.from].meeting && at != EXIT;
                 at = nodes[at].meeting) {
                changed = changed || !nodes[at].is_split;
                nodes[at].is_split = true;
            }
        }
    }
}

pfat_status pf_flow_reaches_while_split(const pf_flow *flow, bool *out_reaches) {
    node *nodes = calloc((size_t)flow->block_count + 1, sizeof *nodes);
    if (!nodes)
        return pf_out_of_memory();
    rank_nodes(flow, nodes);
    find_meetings(flow, nodes);
    spread_splits(flow, nodes);
    *out_reaches = false;
    for (uint32_t i = 0; i < flow->block_count; i++)
        *out_reaches = *out_reaches || (flow->blocks[i].watched && nodes[i].is_split);
    free(nodes);
    return PFAT_OK;
}
