/* The runtime's tests are a CUDA program. Built by nvcc instead, they hold NVIDIA's runtime to the same
 * expectations; what is polyfat's alone is under PFAT_CUDART_API, which only its headers define. */
#ifndef POLYFAT_TESTS_CUDART_SUITE_H
#define POLYFAT_TESTS_CUDART_SUITE_H

#include <cuda_runtime.h>

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <vector>

extern "C" {
#include <cmocka.h>
}

#define assert_cuda(call) assert_code(call, cudaSuccess)
#define assert_code(call, code) assert_string_equal(cudaGetErrorName(call), cudaGetErrorName(code))

/* The failure is also the thread's last error, once. */
#define assert_fails(call, code)                                                                             \
    do {                                                                                                     \
        assert_code(call, code);                                                                             \
        assert_code(cudaGetLastError(), code);                                                               \
        assert_cuda(cudaGetLastError());                                                                     \
    } while (0)

template <typename Element> Element *zeros(size_t count) {
    Element *memory = nullptr;
    assert_cuda(cudaMalloc(&memory, count * sizeof *memory));
    assert_cuda(cudaMemset(memory, 0, count * sizeof *memory));
    assert_cuda(cudaDeviceSynchronize());
    return memory;
}

template <typename Element> std::vector<Element> read_and_free(Element *memory, size_t count) {
    std::vector<Element> values(count);
    assert_cuda(cudaGetLastError());
    assert_cuda(cudaMemcpy(values.data(), memory, count * sizeof *memory, cudaMemcpyDeviceToHost));
    assert_cuda(cudaFree(memory));
    return values;
}

/* Appends a digit to a decimal number, so that the number shows the order of the launches. A slow one reads
 * the number first, and so loses any digit that is appended meanwhile. */
__global__ void append_digit(int *number, int digit, bool slow);

int run_graph_tests();
int run_kernel_tests();
int run_memory_tests();
int run_stream_tests();

#endif
