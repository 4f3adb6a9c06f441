#include "tests/cudart/suite.h"

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <type_traits>

/* streams.cu has a static kernel and a static variable of these names too. */
static __device__ int tally = 1;
static __global__ void write_tally(int *out) {
    *out = tally++;
}

namespace {
struct Hidden {
    int value;
};
__device__ int hidden = 2;
__global__ void write_hidden(int *out) {
    *out = hidden;
}
} // namespace

namespace outer {
static __constant__ int table[2] = {3, 4};
__device__ int twin = 5;
namespace {
__device__ int twin = 6;
int *inner_twin_address() {
    void *address = nullptr;
    cudaGetSymbolAddress(&address, twin);
    return static_cast<int *>(address);
}
} // namespace
static __global__ void write_table(int *out) {
    *out = table[1];
}
} // namespace outer

template <typename Number> __device__ Number per_type;
__device__ int never_used_by_kernels[3];

template <typename Function> __global__ void apply(Function function, int *out) {
    *out = function(1);
}

template <typename Value> __global__ void write_member(Value value, int *out) {
    *out = value.value;
}

static __device__ int triple(int x) {
    return 3 * x;
}

template <int (*function)(int), auto argument> __global__ void call_with(int *out) {
    *out = function(argument);
}

template <typename Number, std::enable_if_t<(sizeof(Number) > 2), int> = 0>
__global__ std::enable_if_t<std::is_integral<Number>::value> write_size(Number *out) {
    *out = sizeof(Number) + per_type<Number>;
}

template <typename Number> static void launch_lambdas(Number *out) {
    const auto on_host = [](int x) { return x; }; /* it takes a number too */
    const int captured = on_host(20);
    apply<<<1, 1>>>([] __device__(int x) { return x + 10; }, out);
    apply<<<1, 1>>>([=] __host__ __device__(int x) { return x + captured; }, out + 1);
    apply<<<1, 1>>>([] __device__(long x) { return int(x) + 30; }, out + 2);
    apply<<<1, 1>>>([] __device__(int x) { return x + 40; }, out + 3);
}

static void each_stub_finds_its_own_kernel(void **) {
    int *out = zeros<int>(10);
    launch_lambdas(out);
    write_tally<<<1, 1>>>(out + 4);
    write_hidden<<<1, 1>>>(out + 5);
    outer::write_table<<<1, 1>>>(out + 6);
    write_member<<<1, 1>>>(Hidden{8}, out + 7);
    call_with<triple, 3U><<<1, 1>>>(out + 8);
    void (*const pointer)(int *) = write_size<int>;
    pointer<<<1, 1>>>(out + 9);
    const int expected[] = {11, 21, 31, 41, 1, 2, 4, 8, 9, 4};
    assert_memory_equal(read_and_free(out, 10).data(), expected, sizeof expected);
}

static void each_symbol_finds_its_own_variable(void **) {
    const int values[] = {100, 200, 300, 400};
    int *out = zeros<int>(6);
    assert_cuda(cudaMemcpyToSymbol(tally, &values[0], sizeof(int)));
    assert_cuda(cudaMemcpyToSymbol(hidden, &values[1], sizeof(int)));
    assert_cuda(cudaMemcpyToSymbolAsync(outer::table, &values[2], sizeof(int), sizeof(int)));
    assert_cuda(cudaMemcpyToSymbol(per_type<int>, &values[3], sizeof(int)));
    write_tally<<<1, 1>>>(out);
    write_hidden<<<1, 1>>>(out + 1);
    outer::write_table<<<1, 1>>>(out + 2);
    write_size<<<1, 1>>>(out + 3);
    assert_cuda(cudaMemcpyFromSymbol(out + 4, tally, sizeof(int), 0, cudaMemcpyDeviceToDevice));
    assert_cuda(cudaMemcpy(out + 5, outer::inner_twin_address(), sizeof(int), cudaMemcpyDefault));
    const int expected[] = {100, 200, 300, 404, 101, 6};
    assert_memory_equal(read_and_free(out, 6).data(), expected, sizeof expected);

    size_t size = 0;
    assert_cuda(cudaGetSymbolSize(&size, never_used_by_kernels));
    assert_int_equal(size, 12);
    assert_fails(cudaMemcpyToSymbol(outer::table, values, 8, 4), cudaErrorInvalidValue);
    assert_fails(cudaMemcpyToSymbol(size, values, 4), cudaErrorInvalidSymbol);
}

/* NVIDIA's runtime knows no symbol yet while the file's constructors run. */
#ifdef PFAT_CUDART_API
static __device__ int set_before_main;
static const cudaError_t early_copy = [] {
    const int value = 12;
    return cudaMemcpyToSymbol(set_before_main, &value, sizeof value);
}();

static void a_constructor_may_use_the_device(void **) {
    int value = 0;
    assert_cuda(early_copy);
    assert_cuda(cudaMemcpyFromSymbol(&value, set_before_main, sizeof value));
    assert_int_equal(value, 12);
}
#endif

struct Empty {};
struct Mixed {
    char letter;
    double2 pair;
    short numbers[3];
};

static __global__ void sum_arguments(char small, Empty, Mixed mixed, bool flag, float3 three, __half half,
                                     double *out) {
    *out = small + mixed.letter + mixed.pair.y + mixed.numbers[2] + flag + three.z + __half2float(half);
}

static int launch_and_give(int *out, int value) {
    write_member<<<1, 1>>>(Hidden{value}, out);
    return value;
}

static __global__ void count_threads(int *out, int each) {
    atomicAdd(out, each);
}

static void arguments_arrive_whole(void **) {
    double *sum = zeros<double>(1);
    sum_arguments<<<1, 1>>>(1, {}, {2, {0, 4}, {0, 0, 8}}, true, {0, 0, 16}, __float2half(0.5F), sum);
    assert_true(read_and_free(sum, 1)[0] == 32.5);

    int *out = zeros<int>(2);
    count_threads<<<dim3(2, 3), dim3(4, 1, 2)>>>(out, launch_and_give(out + 1, 5));
    const int expected[] = {5 * 48, 5};
    assert_memory_equal(read_and_free(out, 2).data(), expected, sizeof expected);
}

static void a_bad_shape_is_an_error(void **) {
    int *out = zeros<int>(1);
    for (const dim3 grid : {dim3(0), dim3(1, 0), dim3(1, 1, 0)}) {
        count_threads<<<grid, 1>>>(out, 1);
        assert_int_not_equal(cudaGetLastError(), cudaSuccess);
    }
    count_threads<<<1, 2048>>>(out, 1);
    assert_int_not_equal(cudaGetLastError(), cudaSuccess);
    count_threads<<<1, 1, 1 << 20>>>(out, 1);
    assert_int_not_equal(cudaGetLastError(), cudaSuccess);
    assert_int_equal(read_and_free(out, 1)[0], 0);
}

static __global__ __launch_bounds__(128) void read_last_shared(int *out, int count) {
    extern __shared__ int words[];
    words[count - 1 - threadIdx.x] = (int)threadIdx.x + 1;
    __syncthreads();
    if (threadIdx.x == 5)
        *out = words[count - 1];
}

static void attributes_describe_the_kernel(void **) {
    const int bytes = 60 << 10;
    int *out = zeros<int>(1);
    assert_cuda(cudaFuncSetAttribute(read_last_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    assert_cuda(cudaFuncSetCacheConfig(read_last_shared, cudaFuncCachePreferShared));
    read_last_shared<<<1, 64, bytes>>>(out, bytes / 4);
    assert_int_equal(read_and_free(out, 1)[0], 1);

    cudaFuncAttributes attributes;
    assert_cuda(cudaFuncGetAttributes(&attributes, read_last_shared));
    assert_int_equal(attributes.maxThreadsPerBlock, 128);
    assert_int_equal(attributes.maxDynamicSharedSizeBytes, bytes);
    assert_fails(cudaFuncSetAttribute(read_last_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20),
                 cudaErrorInvalidValue);
    int grid = 0;
    int block = 0;
    assert_cuda(cudaOccupancyMaxPotentialBlockSize(&grid, &block, read_last_shared));
    assert_in_range(block, 32, 128);
    assert_true(grid > 0);
}

static __global__ void count_then_read(int *out) {
    atomicAdd(out, 1);
    cooperative_groups::this_grid().sync();
    atomicMax(out + 1, 1000 - *static_cast<volatile int *>(out));
}

static void a_cooperative_grid_synchronises(void **) {
    int can = 0;
    assert_cuda(cudaDeviceGetAttribute(&can, cudaDevAttrCooperativeLaunch, 0));
    if (!can)
        skip();
    int *out = zeros<int>(2);
    void *arguments[] = {&out};
    assert_cuda(cudaLaunchCooperativeKernel(count_then_read, 4, 32, arguments));
    assert_fails(cudaLaunchCooperativeKernel(count_then_read, 1 << 20, 32, arguments),
                 cudaErrorCooperativeLaunchTooLarge);
    assert_int_equal(read_and_free(out, 2)[1], 1000 - 128);
}

static __global__ void use_ordered_atomics(int *out) {
    __nv_atomic_fetch_add(out, 3, __NV_ATOMIC_RELAXED);
    __nv_atomic_sub(out, 1, __NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_DEVICE);
    __nv_atomic_max(out + 1, int(threadIdx.x), __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_BLOCK);
    int seen = __nv_atomic_load_n(out + 2, __NV_ATOMIC_ACQUIRE);
    while (!__nv_atomic_compare_exchange_n(out + 2, &seen, seen + 5, false, __NV_ATOMIC_ACQ_REL,
                                           __NV_ATOMIC_ACQUIRE))
        continue;
    __nv_atomic_store_n(out + 3, 9, __NV_ATOMIC_RELEASE);
}

static void atomics_take_an_order(void **) {
    int *out = zeros<int>(4);
    use_ordered_atomics<<<4, 8>>>(out);
    const int expected[] = {2 * 32, 7, 5 * 32, 9};
    assert_memory_equal(read_and_free(out, 4).data(), expected, sizeof expected);
}

static __host__ __device__ int level() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}

static __global__ void math_and_level(double x, double *out) {
    const double values[] = {cospi(x),   sinpi(x),      erfinv(x), erfcinv(x), erfcx(200 * x),
                             normcdf(x), normcdfinv(x), rcbrt(x),  rsqrt(x),   double(level())};
    memcpy(out, values, sizeof values);
}

static void the_host_has_its_own_side_of_functions(void **) {
    cudaDeviceProp properties;
    assert_cuda(cudaGetDeviceProperties(&properties, 0));
    for (const double x : {1e-200, 0.01, 0.3, 0.7, 0.999999}) {
        double *out = zeros<double>(10);
        math_and_level<<<1, 1>>>(x, out);
        const std::vector<double> on_device = read_and_free(out, 10);
        const double on_host[] = {cospi(x),   sinpi(x),      erfinv(x), erfcinv(x), erfcx(200 * x),
                                  normcdf(x), normcdfinv(x), rcbrt(x),  rsqrt(x)};
        for (size_t i = 0; i < 9; i++)
            assert_true(fabs(on_host[i] - on_device[i]) <= 1e-9 * fabs(on_device[i]));
        assert_in_range(on_device[9], 700, 100 * properties.major + 10 * properties.minor);
    }
    assert_int_equal(level(), 0);
    assert_int_equal(max(3, min(4, 5)), 4);
}

int run_kernel_tests() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(each_stub_finds_its_own_kernel),
        cmocka_unit_test(each_symbol_finds_its_own_variable),
#ifdef PFAT_CUDART_API
        cmocka_unit_test(a_constructor_may_use_the_device),
#endif
        cmocka_unit_test(arguments_arrive_whole),
        cmocka_unit_test(a_bad_shape_is_an_error),
        cmocka_unit_test(attributes_describe_the_kernel),
        cmocka_unit_test(a_cooperative_grid_synchronises),
        cmocka_unit_test(atomics_take_an_order),
        cmocka_unit_test(the_host_has_its_own_side_of_functions),
    };
    return cmocka_run_group_tests_name("kernels", tests, nullptr, nullptr);
}
