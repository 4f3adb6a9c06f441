/* Graphs as a program builds or captures them: operations, and which follows which. */
#ifndef POLYFAT_COMPAT_CUDART_GRAPHS_H
#define POLYFAT_COMPAT_CUDART_GRAPHS_H

#include "compat/cudart/errors.h"

#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace cudart {

/* Puts work in one of polyfat's streams. It never waits, so that polyfat can capture it. */
using Enqueue = std::function<void(pfat_stream *)>;

class SavedLaunch;
using Graph = CUgraph_st;

struct Operation {
    cudaGraphNodeType type;
    Enqueue enqueue;
    std::shared_ptr<SavedLaunch> launch; /* of a kernel's node */
};

Enqueue host_call(const cudaHostNodeParams &function);

/* Each runs the operations one after another: now, or when the result is called. */
void enqueue_all(const std::vector<Operation> &operations, pfat_stream *stream);
Enqueue in_sequence(std::vector<Operation> operations);

} // namespace cudart

struct CUgraphNode_st {
    CUgraph_st *graph;
    size_t number; /* its place in the graph's list */
    cudart::Operation operation;
    std::vector<cudaGraphNode_t> after;
};

struct CUgraph_st {
    cudaGraphNode_t add(cudart::Operation operation, std::vector<cudaGraphNode_t> after);

    /* The nodes' numbers, each after those that it follows. Fails if they form a cycle. */
    std::vector<size_t> order() const;

    std::deque<CUgraphNode_st> nodes;
};

#endif
