#include "compat/cudart/graphs.h"

#include "compat/cudart/copies.h"
#include "compat/cudart/fills.h"
#include "compat/cudart/handles.h"
#include "compat/cudart/kernels.h"
#include "compat/cudart/memory.h"

#include <algorithm>
#include <set>

namespace cudart {
namespace {

void check_member(const Graph *graph, cudaGraphNode_t node) {
    require(at(node).graph == graph, "the node belongs to another graph");
}

/* `make` gives the operation. */
template <typename Make>
cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                     Make make) {
    return call([&] {
        require(after || !count, "the list of dependencies is NULL");
        at(node) = singleton<Handles<Graph>>().find(graph)->add(make(), {after, after + count});
    });
}

template <typename Wanted>
cudaError_t list_nodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count, Wanted wanted) {
    return call([&] {
        const size_t room = nodes ? at(count) : SIZE_MAX;
        at(count) = 0;
        if (nodes)
            std::fill_n(nodes, room, nullptr);
        for (CUgraphNode_st &node : singleton<Handles<Graph>>().find(graph)->nodes) {
            if (!wanted(node) || *count == room)
                continue;
            if (nodes)
                nodes[*count] = &node;
            ++*count;
        }
    });
}

Operation &kernel_node(cudaGraphNode_t node) {
    require(at(node).operation.type == cudaGraphNodeTypeKernel, "the node is not a kernel's");
    return node->operation;
}

} // namespace

Enqueue host_call(const cudaHostNodeParams &function) {
    require(function.fn != nullptr, "the host function is NULL");
    return [function](pfat_stream *stream) {
        check(pfat_stream_callback(stream, function.fn, function.userData));
    };
}

void enqueue_all(const std::vector<Operation> &operations, pfat_stream *stream) {
    for (const Operation &operation : operations)
        operation.enqueue(stream);
}

Enqueue in_sequence(std::vector<Operation> operations) {
    return [operations = std::move(operations)](pfat_stream *stream) { enqueue_all(operations, stream); };
}

} // namespace cudart

using namespace cudart;

cudaGraphNode_t CUgraph_st::add(Operation operation, std::vector<cudaGraphNode_t> after) {
    for (cudaGraphNode_t earlier : after)
        check_member(this, earlier);
    return &nodes.emplace_back(CUgraphNode_st{this, nodes.size(), std::move(operation), std::move(after)});
}

std::vector<size_t> CUgraph_st::order() const {
    std::vector<size_t> waits_for(nodes.size());
    std::vector<std::vector<size_t>> followers(nodes.size());
    std::set<size_t> ready; /* the oldest goes first, so a capture keeps its order */
    for (const CUgraphNode_st &node : nodes) {
        waits_for[node.number] = node.after.size();
        for (cudaGraphNode_t earlier : node.after)
            followers[earlier->number].push_back(node.number);
        if (node.after.empty())
            ready.insert(node.number);
    }
    std::vector<size_t> numbers;
    while (!ready.empty()) {
        numbers.push_back(ready.extract(ready.begin()).value());
        for (const size_t follower : followers[numbers.back()])
            if (--waits_for[follower] == 0)
                ready.insert(follower);
    }
    require(numbers.size() == nodes.size(), "the graph has a cycle");
    return numbers;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    return call([&] {
        require(!flags, "a graph takes no flags");
        at(graph) = singleton<Handles<Graph>>().add(std::make_shared<Graph>());
    });
}

cudaError_t cudaGraphClone(cudaGraph_t *copy, cudaGraph_t graph) {
    return call([&] {
        const auto clone = std::make_shared<Graph>(*singleton<Handles<Graph>>().find(graph));
        for (CUgraphNode_st &node : clone->nodes) {
            node.graph = clone.get();
            for (cudaGraphNode_t &earlier : node.after)
                earlier = &clone->nodes[earlier->number];
        }
        at(copy) = singleton<Handles<Graph>>().add(clone);
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return call([&] { singleton<Handles<Graph>>().remove(graph); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t count, const cudaKernelNodeParams *launch) {
    return add_node(node, graph, after, count, [&] { return saved_launch(current_device(), at(launch), 0); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t count, const cudaMemcpy3DParms *copy) {
    return add_node(node, graph, after, count,
                    [&] { return Operation{cudaGraphNodeTypeMemcpy, saved_copy(at(copy)), {}}; });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                     size_t count, void *to, const void *from, size_t size,
                                     cudaMemcpyKind kind) {
    const cudaMemcpy3DParms copy = rows_to_copy(to, size, from, size, size, 1, kind);
    return cudaGraphAddMemcpyNode(node, graph, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                   size_t count, const cudaMemsetParams *fill) {
    return add_node(node, graph, after, count,
                    [&] { return Operation{cudaGraphNodeTypeMemset, saved_fill(at(fill)), {}}; });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                 size_t count, const cudaHostNodeParams *call) {
    return add_node(node, graph, after, count,
                    [&] { return Operation{cudaGraphNodeTypeHost, host_call(at(call)), {}}; });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                  size_t count) {
    return add_node(node, graph, after, count,
                    [] { return Operation{cudaGraphNodeTypeEmpty, in_sequence({}), {}}; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                       size_t count, cudaGraph_t child) {
    return add_node(node, graph, after, count, [&] {
        const std::shared_ptr<Graph> inner = singleton<Handles<Graph>>().find(child);
        std::vector<Operation> operations;
        for (const size_t number : inner->order())
            operations.push_back(inner->nodes[number].operation);
        return Operation{cudaGraphNodeTypeGraph, in_sequence(std::move(operations)), {}};
    });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                     size_t count, cudaMemAllocNodeParams *allocation) {
    return add_node(node, graph, after, count, [&] {
        return saved_allocation(device_at(at(allocation).poolProps.location.id), allocation->bytesize,
                                &allocation->dptr);
    });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                                    size_t count, void *address) {
    return add_node(node, graph, after, count, [&] { return saved_free(address); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                     size_t count) {
    return call([&] {
        require(!edges, "polyfat has only plain dependencies");
        require((from && to) || !count, "a list of nodes is NULL");
        for (size_t i = 0; i < count; i++) {
            check_member(graph, from[i]);
            check_member(graph, to[i]);
            to[i]->after.push_back(from[i]);
        }
    });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, [](const CUgraphNode_st &) { return true; });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, [](const CUgraphNode_st &node) { return node.after.empty(); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType *type) {
    return call([&] { at(type) = at(node).operation.type; });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams *launch) {
    return call([&] { at(launch) = kernel_node(node).launch->parameters; });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams *launch) {
    return call([&] { change_launch(kernel_node(node), at(launch)); });
}
