/* Instantiated graphs. Their operations run one after another, as one of polyfat's graphs. */
#include "compat/cudart/kernels.h"
#include "compat/cudart/streams.h"

#include <algorithm>

using namespace cudart;

struct CUgraphExec_st {
  public:
    explicit CUgraphExec_st(const Graph &graph) : original(&graph) {
        take(graph);
    }

    /* Whether `graph` can replace its operations. */
    cudaGraphExecUpdateResult compare(const Graph &graph) const {
        if (graph.order() != numbers)
            return cudaGraphExecUpdateErrorTopologyChanged;
        for (size_t i = 0; i < numbers.size(); i++)
            if (graph.nodes[numbers[i]].operation.type != operations[i].type)
                return cudaGraphExecUpdateErrorNodeTypeChanged;
        return cudaGraphExecUpdateSuccess;
    }

    void take(const Graph &graph) {
        numbers = graph.order();
        std::vector<Operation> taken;
        taken.reserve(numbers.size());
        for (const size_t number : numbers)
            taken.push_back(graph.nodes[number].operation);
        operations.swap(taken);
        stale = true;
    }

    void change(cudaGraphNode_t node, const cudaKernelNodeParams &launch) {
        const auto found = std::find(numbers.begin(), numbers.end(), at(node).number);
        require(node->graph == original && found != numbers.end(),
                "the node was not in the graph when that was instantiated");
        Operation &operation = operations[static_cast<size_t>(found - numbers.begin())];
        require(operation.type == cudaGraphNodeTypeKernel, "the node is not a kernel's");
        change_launch(operation, launch);
        stale = true;
    }

    void prepare(Device &device) {
        if (!stale && prepared_for == &device)
            return;
        native = {};
        if (device.can(PFAT_CAN_GRAPHS) && !operations.empty())
            native = record(device);
        prepared_for = &device;
        stale = false;
    }

    /* As in CUDA, each launch waits for the one before. */
    void launch(const std::shared_ptr<Stream> &stream) {
        if (stream->capture) {
            stream->record({cudaGraphNodeTypeGraph, in_sequence(operations), {}});
            return;
        }
        prepare(stream->device);
        const std::shared_ptr<Stream> earlier = latest_stream.lock();
        if (earlier && earlier != stream)
            stream->wait_for(*earlier);
        latest_stream = stream;
        stream->run([&](pfat_stream *queue) {
            if (native)
                check(pfat_graph_launch(native.get(), queue));
            else
                enqueue_all(operations, queue);
        });
    }

  private:
    using OwnedGraph = Owned<pfat_graph, pfat_graph_release>;

    /* After a failure, releasing the stream ends its capture. */
    OwnedGraph record(Device &device) {
        const OwnedStream stream(pfat_stream_create, device.handle());
        check(pfat_capture_begin(stream.get()));
        enqueue_all(operations, stream.get());
        return OwnedGraph(pfat_capture_end, stream.get());
    }

    const Graph *const original; /* only to know its nodes by: it may be gone */
    std::vector<size_t> numbers; /* of the nodes that the operations came from */
    std::vector<Operation> operations;
    OwnedGraph native;
    const Device *prepared_for = nullptr;
    bool stale = true;
    std::weak_ptr<Stream> latest_stream;
};

using Executable = CUgraphExec_st;

/* The flags are hints here: a graph's allocations keep their memory between launches in any case. */
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long) {
    return call([&] {
        const auto made = std::make_shared<Executable>(*singleton<Handles<Graph>>().find(graph));
        made->prepare(current_device());
        at(executable) = singleton<Handles<Executable>>().add(made);
    });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags) {
    return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
    return call(
        [&] { singleton<Handles<Executable>>().find(executable)->prepare(stream_for(stream)->device); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    return call([&] { singleton<Handles<Executable>>().find(executable)->launch(stream_for(stream)); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *result) {
    return call([&] {
        const std::shared_ptr<Executable> updated = singleton<Handles<Executable>>().find(executable);
        const std::shared_ptr<Graph> source = singleton<Handles<Graph>>().find(graph);
        at(result) = {updated->compare(*source), nullptr, nullptr};
        if (result->result != cudaGraphExecUpdateSuccess)
            fail(cudaErrorGraphExecUpdateFailure, "the graph has other nodes, or has them in another order");
        updated->take(*source);
    });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams *launch) {
    return call([&] { singleton<Handles<Executable>>().find(executable)->change(node, at(launch)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    return call([&] { singleton<Handles<Executable>>().remove(executable); });
}
