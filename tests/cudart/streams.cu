#include "tests/cudart/suite.h"

#include <thread>

#ifndef SLOW_TICKS
#define SLOW_TICKS 5000000 /* some milliseconds */
#endif

__global__ void append_digit(int *number, int digit, bool slow) {
    const int before = *static_cast<volatile int *>(number);
    for (const long long start = clock64(); slow && clock64() - start < SLOW_TICKS;) {
    }
    *number = 10 * before + digit;
}

static __device__ int tally = 50;
static __global__ void write_tally(int *out) {
    *out = tally + 1;
}

static void static_names_stay_in_their_file(void **) {
    const int value = 60;
    int *out = zeros<int>(1);
    assert_cuda(cudaMemcpyToSymbol(tally, &value, sizeof value));
    write_tally<<<1, 1>>>(out);
    assert_int_equal(read_and_free(out, 1)[0], 61);
}

static void the_default_stream_orders_blocking_streams(void **) {
    int *number = zeros<int>(1);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        assert_cuda(cudaStreamCreate(&stream));
    const cudaStream_t turns[] = {nullptr, streams[0],          cudaStreamLegacy, streams[1],
                                  nullptr, cudaStreamPerThread, nullptr,          streams[0]};
    int digit = 1;
    for (const cudaStream_t stream : turns)
        append_digit<<<1, 1, 0, stream>>>(number, digit++, true);
    assert_int_equal(read_and_free(number, 1)[0], 12345678);
    for (cudaStream_t stream : streams)
        assert_cuda(cudaStreamDestroy(stream));
}

static void hold_until_set(void *flag) {
    while (!__atomic_load_n(static_cast<int *>(flag), __ATOMIC_ACQUIRE))
        std::this_thread::yield();
}

static void a_non_blocking_stream_holds_up_no_other(void **) {
    int *number = zeros<int>(1);
    int released = 0;
    cudaStream_t held;
    cudaEvent_t event;
    assert_cuda(cudaStreamCreateWithFlags(&held, cudaStreamNonBlocking));
    assert_cuda(cudaEventCreate(&event));
    append_digit<<<1, 1>>>(number, 1, false); /* loading a kernel may wait for the device */
    assert_cuda(cudaLaunchHostFunc(held, hold_until_set, &released));
    assert_cuda(cudaEventRecord(event, held));
    append_digit<<<1, 1>>>(number, 2, false);
    assert_cuda(cudaStreamSynchronize(nullptr));
    const cudaError_t queries[] = {cudaStreamQuery(held), cudaEventQuery(event), cudaGetLastError()};
    __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
    assert_code(queries[0], cudaErrorNotReady);
    assert_code(queries[1], cudaErrorNotReady);
    assert_cuda(queries[2]);
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaEventQuery(event));
    assert_int_equal(read_and_free(number, 1)[0], 12);
    assert_cuda(cudaEventDestroy(event));
    assert_cuda(cudaStreamDestroy(held));
}

static void events_order_streams_and_time_them(void **) {
    int *number = zeros<int>(1);
    cudaStream_t streams[2];
    cudaEvent_t events[2];
    cudaEvent_t untimed;
    float elapsed = 0;
    for (int i = 0; i < 2; i++) {
        assert_cuda(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        assert_cuda(cudaEventCreate(&events[i]));
    }
    assert_cuda(cudaEventCreate(&untimed, cudaEventDisableTiming));
    assert_cuda(cudaEventSynchronize(events[0]));
    assert_fails(cudaEventElapsedTime(&elapsed, events[0], events[1]), cudaErrorInvalidResourceHandle);

    assert_cuda(cudaEventRecord(events[0], streams[0]));
    append_digit<<<1, 1, 0, streams[0]>>>(number, 1, true);
    assert_cuda(cudaEventRecord(untimed, streams[0]));
    assert_cuda(cudaStreamWaitEvent(streams[1], untimed));
    append_digit<<<1, 1, 0, streams[1]>>>(number, 2, false);
    assert_cuda(cudaEventRecord(events[1], streams[1]));
    assert_cuda(cudaEventSynchronize(events[1]));
    assert_cuda(cudaEventElapsedTime(&elapsed, events[0], events[1]));
    assert_true(elapsed > 0);
    assert_fails(cudaEventElapsedTime(&elapsed, events[0], untimed), cudaErrorInvalidResourceHandle);
    assert_int_equal(read_and_free(number, 1)[0], 12);

    for (int i = 0; i < 2; i++) {
        assert_cuda(cudaStreamDestroy(streams[i]));
        assert_cuda(cudaEventDestroy(events[i]));
    }
    assert_cuda(cudaEventDestroy(untimed));
#ifdef PFAT_CUDART_API
    assert_fails(cudaEventDestroy(untimed), cudaErrorInvalidResourceHandle);
    assert_fails(cudaStreamSynchronize(streams[0]), cudaErrorInvalidResourceHandle);
#endif
}

static void callbacks_run_in_their_turn(void **) {
    int *number = nullptr;
    assert_cuda(cudaMallocHost(&number, sizeof *number));
    *number = 0;
    append_digit<<<1, 1>>>(number, 1, true);
    assert_cuda(cudaStreamAddCallback(
        nullptr,
        [](cudaStream_t, cudaError_t status, void *user) { *static_cast<int *>(user) *= status ? 0 : 2; },
        number, 0));
    append_digit<<<1, 1>>>(number, 3, false);
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(*number, 23);
    assert_cuda(cudaFreeHost(number));
}

static void threads_each_keep_their_order(void **) {
    int *numbers = zeros<int>(4);
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] {
            for (int digit = 1; digit <= 8; digit++)
                append_digit<<<1, 1, 0, digit % 2 ? cudaStreamPerThread : cudaStreamLegacy>>>(
                    numbers + i, digit, digit < 3);
        });
    for (std::thread &thread : threads)
        thread.join();
    for (const int number : read_and_free(numbers, 4))
        assert_int_equal(number, 12345678);
}

int run_stream_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(static_names_stay_in_their_file),
        cmocka_unit_test(the_default_stream_orders_blocking_streams),
        cmocka_unit_test(a_non_blocking_stream_holds_up_no_other),
        cmocka_unit_test(events_order_streams_and_time_them),
        cmocka_unit_test(callbacks_run_in_their_turn),
        cmocka_unit_test(threads_each_keep_their_order),
    };
    return cmocka_run_group_tests_name("streams", tests, nullptr, nullptr);
}
