#include "tests/cudart/suite.h"

static cudaStream_t capturing_stream() {
    cudaStream_t stream;
    assert_cuda(cudaStreamCreate(&stream));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    return stream;
}

static cudaGraph_t finish_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaStreamDestroy(stream));
    return graph;
}

static void launch_and_destroy(cudaGraph_t graph, int times) {
    cudaGraphExec_t executable;
    assert_cuda(cudaGraphInstantiate(&executable, graph));
    assert_cuda(cudaGraphDestroy(graph));
    for (int i = 0; i < times; i++)
        assert_cuda(cudaGraphLaunch(executable, nullptr));
    assert_cuda(cudaGraphExecDestroy(executable));
}

static void a_capture_runs_only_when_launched(void **) {
    int *number = zeros<int>(1);
    cudaStream_t side;
    cudaEvent_t event;
    assert_cuda(cudaStreamCreate(&side));
    assert_cuda(cudaEventCreate(&event));
    cudaStream_t stream = capturing_stream();
    append_digit<<<1, 1, 0, stream>>>(number, 1, true);
    assert_cuda(cudaEventRecord(event, stream));
    assert_cuda(cudaStreamWaitEvent(side, event));
    cudaStreamCaptureStatus status;
    assert_cuda(cudaStreamIsCapturing(side, &status));
    assert_int_equal(status, cudaStreamCaptureStatusActive);
    append_digit<<<1, 1, 0, side>>>(number, 2, true);
    assert_cuda(cudaEventRecord(event, side));
    assert_cuda(cudaStreamWaitEvent(stream, event));
    append_digit<<<1, 1, 0, stream>>>(number, 3, false);
    const cudaGraph_t graph = finish_capture(stream);

    size_t count = 0;
    assert_cuda(cudaGraphGetNodes(graph, nullptr, &count));
    assert_int_equal(count, 3);
    assert_cuda(cudaGraphGetRootNodes(graph, nullptr, &count));
    assert_int_equal(count, 1);
    append_digit<<<1, 1, 0, side>>>(number, 9, false);
    launch_and_destroy(graph, 2);
    assert_int_equal(read_and_free(number, 1)[0], 9123123);
    assert_cuda(cudaEventDestroy(event));
    assert_cuda(cudaStreamDestroy(side));
}

static void what_cannot_be_captured_invalidates_the_capture(void **) {
    int *number = zeros<int>(1);
    cudaGraph_t graph;
    cudaStream_t stream = capturing_stream();
    assert_fails(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
    assert_fails(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);

    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    assert_fails(cudaMemset(number, 1, sizeof *number), cudaErrorStreamCaptureImplicit);
    assert_fails(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    assert_fails(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
    assert_fails(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed),
                 cudaErrorStreamCaptureUnsupported);

    cudaStream_t side;
    cudaEvent_t event;
    assert_cuda(cudaStreamCreate(&side));
    assert_cuda(cudaEventCreate(&event));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    assert_cuda(cudaEventRecord(event, stream));
    assert_cuda(cudaStreamWaitEvent(side, event));
    append_digit<<<1, 1, 0, side>>>(number, 1, false);
    assert_fails(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);

    append_digit<<<1, 1, 0, stream>>>(number, 2, false);
    assert_int_equal(read_and_free(number, 1)[0], 2);
    assert_cuda(cudaEventDestroy(event));
    assert_cuda(cudaStreamDestroy(side));
    assert_cuda(cudaStreamDestroy(stream));
}

static void a_capture_copies_and_allocates(void **) {
    int *pinned = nullptr;
    int *scratch = nullptr;
    assert_cuda(cudaMallocHost(&pinned, 3 * sizeof *pinned));
    cudaStream_t stream = capturing_stream();
    assert_cuda(cudaMallocAsync(&scratch, sizeof *scratch, stream));
    assert_cuda(cudaMemcpyAsync(scratch, pinned, sizeof *pinned, cudaMemcpyHostToDevice, stream));
    append_digit<<<1, 1, 0, stream>>>(scratch, 5, false);
    assert_cuda(cudaMemcpyAsync(pinned + 1, scratch, sizeof *pinned, cudaMemcpyDeviceToHost, stream));
    assert_cuda(cudaMemcpyAsync(pinned, pinned + 1, sizeof *pinned, cudaMemcpyHostToHost, stream));
    assert_cuda(cudaLaunchHostFunc(stream, [](void *count) { ++*static_cast<int *>(count); }, pinned + 2));
    assert_cuda(cudaFreeAsync(scratch, stream));
    const cudaGraph_t graph = finish_capture(stream);
    pinned[0] = 4;
    pinned[2] = 0;
    launch_and_destroy(graph, 3);
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(pinned[0], 4555);
    assert_int_equal(pinned[2], 3);
    assert_cuda(cudaFreeHost(pinned));
}

/* Its pointers last as long as it does. */
struct DigitLaunch {
    int *number;
    int digit;
    bool slow = true;
    void *arguments[3] = {&number, &digit, &slow};
    cudaKernelNodeParams parameters = {reinterpret_cast<void *>(append_digit), 1, 1, 0, arguments, nullptr};
};

static void nodes_run_after_what_they_depend_on(void **) {
    int *number = zeros<int>(1);
    cudaGraph_t graph;
    cudaGraph_t copy;
    cudaGraphNode_t nodes[4];
    assert_cuda(cudaGraphCreate(&graph, 0));
    DigitLaunch launch{number, 2};
    assert_cuda(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &launch.parameters));
    launch.digit = 1;
    assert_cuda(cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &launch.parameters));
    assert_cuda(cudaGraphAddDependencies(graph, &nodes[1], &nodes[0], nullptr, 1));
    assert_cuda(cudaGraphClone(&copy, graph));
    assert_cuda(cudaGraphAddEmptyNode(&nodes[2], graph, &nodes[0], 1));
    assert_cuda(cudaGraphAddChildGraphNode(&nodes[3], graph, &nodes[2], 1, copy));
    launch.digit = 3;
    assert_cuda(cudaGraphKernelNodeSetParams(nodes[0], &launch.parameters));
    launch_and_destroy(graph, 1);
    launch_and_destroy(copy, 1);
    assert_int_equal(read_and_free(number, 1)[0], 131212);
}

static void a_node_fills_rows_of_each_width(void **) {
    for (const unsigned width : {1, 2, 4}) {
        uint8_t *rows = zeros<uint8_t>(5 * 32);
        cudaGraph_t graph;
        cudaGraphNode_t node;
        const cudaMemsetParams fill = {rows, 32, 0x04030201U & (~0U >> (32 - 8 * width)), width, 7, 5};
        assert_cuda(cudaGraphCreate(&graph, 0));
        assert_cuda(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
        launch_and_destroy(graph, 1);
        const std::vector<uint8_t> bytes = read_and_free(rows, 5 * 32);
        for (unsigned i = 0; i < bytes.size(); i++)
            assert_int_equal(bytes[i], i % 32 < 7 * width ? i % width + 1 : 0);
    }
}

static void an_update_changes_only_later_launches(void **) {
    int *number = zeros<int>(1);
    cudaGraph_t graphs[3];
    for (int i = 0; i < 3; i++) {
        cudaStream_t stream = capturing_stream();
        for (int launch = 0; launch < 1 + i / 2; launch++)
            append_digit<<<1, 1, 0, stream>>>(number, i + 1, true);
        graphs[i] = finish_capture(stream);
    }
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo result;
    cudaGraphNode_t node;
    size_t count = 1;
    const DigitLaunch launch{number, 7};
    assert_cuda(cudaGraphGetNodes(graphs[0], &node, &count));
    assert_cuda(cudaGraphInstantiate(&executable, graphs[0]));
    assert_cuda(cudaGraphLaunch(executable, nullptr));
    assert_cuda(cudaGraphExecKernelNodeSetParams(executable, node, &launch.parameters));
    assert_cuda(cudaGraphLaunch(executable, nullptr));
    assert_cuda(cudaGraphExecUpdate(executable, graphs[1], &result));
    assert_fails(cudaGraphExecUpdate(executable, graphs[2], &result), cudaErrorGraphExecUpdateFailure);
    assert_int_equal(result.result, cudaGraphExecUpdateErrorTopologyChanged);
    assert_cuda(cudaGraphLaunch(executable, nullptr));
    assert_int_equal(read_and_free(number, 1)[0], 172);
    assert_cuda(cudaGraphExecDestroy(executable));
    for (cudaGraph_t graph : graphs)
        assert_cuda(cudaGraphDestroy(graph));
}

int run_graph_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_runs_only_when_launched),
        cmocka_unit_test(what_cannot_be_captured_invalidates_the_capture),
        cmocka_unit_test(a_capture_copies_and_allocates),
        cmocka_unit_test(nodes_run_after_what_they_depend_on),
        cmocka_unit_test(a_node_fills_rows_of_each_width),
        cmocka_unit_test(an_update_changes_only_later_launches),
    };
    return cmocka_run_group_tests_name("graphs", tests, nullptr, nullptr);
}
