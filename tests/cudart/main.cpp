/* A file of plain C++, as programs have beside their .cu files. */
#include "tests/cudart/suite.h"

#include <cstdio>
#include <cstring>
#include <thread>

namespace {

void the_device_describes_itself(void **) {
    int count = 0;
    cudaDeviceProp properties;
    assert_cuda(cudaGetDeviceCount(&count));
    assert_cuda(cudaGetDeviceProperties(&properties, 0));
    print_message("on %s\n", properties.name);
    assert_int_equal(properties.warpSize, 32);
    assert_int_equal(properties.maxThreadsPerBlock, 1024);
    assert_int_equal(properties.sharedMemPerBlock, 48 << 10);
    assert_true(properties.major * 10 + properties.minor >= 70);
    assert_true(properties.maxThreadsPerMultiProcessor >= 1024);

    int value = 0;
    assert_cuda(cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0));
    assert_int_equal(value, properties.multiProcessorCount);
    assert_cuda(cudaDeviceGetAttribute(&value, cudaDevAttrMaxGridDimY, 0));
    assert_int_equal(value, properties.maxGridSize[1]);
    assert_fails(cudaSetDevice(count), cudaErrorInvalidDevice);
    assert_fails(cudaGetDeviceProperties(&properties, -1), cudaErrorInvalidDevice);
    assert_fails(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(0), 0), cudaErrorInvalidValue);
}

void an_error_waits_for_its_own_thread(void **) {
    void *memory = nullptr;
    assert_code(cudaMalloc(&memory, size_t{1} << 60), cudaErrorMemoryAllocation);
    assert_cuda(cudaDeviceSynchronize());
    cudaError_t elsewhere = cudaErrorUnknown;
    std::thread([&] { elsewhere = cudaGetLastError(); }).join();
    assert_cuda(elsewhere);
    assert_fails(cudaPeekAtLastError(), cudaErrorMemoryAllocation);

    assert_string_equal(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue");
    assert_string_equal(cudaGetErrorString(cudaSuccess), "no error");
    assert_memory_equal(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory",
                        strlen("out of memory"));
#ifdef PFAT_CUDART_API
    assert_non_null(strstr(cudaGetErrorString(cudaErrorMemoryAllocation), "1152921504606846976 bytes"));
    assert_string_equal(cudaGetErrorString(cudaErrorInvalidDeviceFunction), "invalid device function");
#endif
}

void a_kernel_launches_by_its_address(void **) {
    int *number = zeros<int>(1);
    int digit = 7;
    bool slow = false;
    void *arguments[] = {static_cast<void *>(&number), &digit, &slow};
    assert_cuda(cudaLaunchKernel(append_digit, 1, 1, arguments));
    assert_int_equal(read_and_free(number, 1)[0], 7);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(the_device_describes_itself),
        cmocka_unit_test(an_error_waits_for_its_own_thread),
        cmocka_unit_test(a_kernel_launches_by_its_address),
    };
    int failures = cmocka_run_group_tests_name("devices", tests, nullptr, nullptr);
    for (const auto run : {run_kernel_tests, run_stream_tests, run_graph_tests, run_memory_tests})
        failures += run();
    return failures != 0;
}
