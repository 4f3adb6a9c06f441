/* A kernel for each list of cases.h. Each case fills one row of `results`. */
#include <cmath>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline_primitives.h>
#include <math_constants.h>
#include <type_traits>

#include "cases.h"
#include "inputs.h"

namespace cg = cooperative_groups;

#define HELPER static inline __device__
constexpr unsigned ALL = 0xffffffff;

template <typename To, typename From> HELPER To as(From from) {
    To to;
    memcpy((void *)&to, &from, sizeof to);
    return to;
}

/* ---- A result's bits, with all ones for any NaN ---- */

template <typename Integer>
HELPER std::enable_if_t<std::is_integral_v<Integer>, uint64_t> encoded(Integer x) {
    return (uint64_t)x;
}

HELPER uint64_t encoded(float x) {
    return (as<uint32_t>(x) & 0x7fffffff) > 0x7f800000 ? 0xffffffff : as<uint32_t>(x);
}

HELPER uint64_t encoded(double x) {
    return as<uint64_t>(x) << 1 > 0xffe0000000000000 ? ~0ULL : as<uint64_t>(x);
}

HELPER uint64_t encoded(__half x) {
    return (as<uint16_t>(x) & 0x7fff) > 0x7c00 ? 0xffff : as<uint16_t>(x);
}

HELPER uint64_t encoded(__nv_bfloat16 x) {
    return (as<uint16_t>(x) & 0x7fff) > 0x7f80 ? 0xffff : as<uint16_t>(x);
}

HELPER uint64_t encoded(__half2 x) {
    return encoded(x.x) | encoded(x.y) << 16;
}

HELPER uint64_t encoded(__nv_bfloat162 x) {
    return encoded(x.x) | encoded(x.y) << 16;
}

/* Two results in one, the second read after the first. */
#define AND(first, second)                                                                                   \
    [&] {                                                                                                    \
        const uint64_t bits = encoded(first);                                                                \
        return bits * 31 + encoded(second);                                                                  \
    }()

/* ---- Arithmetic ---- */

HELPER float within(float x, float limit) {
    return fmodf(x, limit);
}

/* nvcc's jn gives a NaN near 0. */
template <typename Real> HELPER Real sizeable(Real x) {
    return fabs(x) < (Real)1e-6 ? 1 : x;
}

HELPER cuComplex small(float x, float y) {
    return make_cuFloatComplex(isfinite(x) ? within(x, 1) : 0, isfinite(y) ? within(y, 1) : 0);
}

HELPER cuDoubleComplex wide(float x, float y) {
    return cuComplexFloatToDouble(small(x, y));
}

template <typename Number> HELPER uint64_t assigned(Number a, Number b) {
    Number sum = a, difference = a, product = a;
    sum += b;
    difference -= b;
    product *= b;
    return (encoded(sum) * 31 + encoded(difference)) * 31 + encoded(product);
}

template <typename Number> HELPER uint64_t stepped(Number a) {
    const Number before = a++;
    return AND(before, AND(a, --a));
}

HELPER __half2 widened(__nv_fp8x2_storage_t bits, __nv_fp8_interpretation_t format) {
    return __nv_cvt_fp8x2_to_halfraw2(bits, format);
}

/* ---- Memory. `own` is 16 bytes of global memory. ---- */

/* What the function returned, and what it left. */
#define ATOMIC(function, first, ...)                                                                         \
    [&] {                                                                                                    \
        const auto address = (std::remove_const_t<decltype(first)> *)own;                                    \
        *address = first;                                                                                    \
        return AND(function(address, __VA_ARGS__), __ldcv(address));                                         \
    }()

HELPER uint64_t exchange_short(void *own, unsigned both, unsigned expected, unsigned desired) {
    *(volatile unsigned *)own = both;
    return AND(
        atomicCAS((unsigned short *)own + desired % 2, (unsigned short)expected, (unsigned short)desired),
        *(volatile unsigned *)own);
}

HELPER float add_vectors(void *own, int i, int j) {
    *(float4 *)own = make_float4(1, 2, (float)(i % 100), 4);
    const float2 first = atomicAdd((float2 *)own, make_float2(5, (float)(j % 100)));
    const float4 second = atomicAdd((float4 *)own, make_float4(1, 1, 1, 1));
    return first.y + 10 * second.y + 1000 * __ldcv((float *)own + 2);
}

/* The whole block on the same words of shared memory. */
HELPER uint64_t contended(int i) {
    __shared__ float single;
    __shared__ double twice;
    __shared__ __half2 halves;
    __shared__ unsigned count;
    single = twice = count = 0;
    halves = __float2half2_rn(0);
    __syncthreads();
    atomicAdd(&single, (float)(i % 100));
    atomicAdd(&twice, i);
    atomicAdd(i & 1 ? &halves.x : &halves.y, __float2half(1));
    atomicInc(&count, 49);
    __syncthreads();
    return AND(AND(single, twice), AND(halves, count));
}

HELPER uint64_t copied(uint64_t bits, unsigned size) {
    uint64_t copy;
    memset(&copy, (int)size, sizeof copy);
    memcpy(&copy, &bits, size % 9);
    return copy;
}

HELPER uint64_t piped(const uint32_t *words) {
    __shared__ uint32_t stage[BLOCK_THREADS];
    __pipeline_memcpy_async(stage + threadIdx.x, words, 4, 1);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    return stage[threadIdx.x];
}

template <typename... Vectors> HELPER uint64_t layouts() {
    uint64_t all = 0;
    ((all = all << 16 | sizeof(Vectors) << 8 | alignof(Vectors)), ...);
    return all;
}

/* ---- Warps and groups ---- */

#define WITH_MASK(part, ...)                                                                                 \
    [&] {                                                                                                    \
        const auto run = [&](unsigned mask) { return encoded(__VA_ARGS__); };                                \
        const uint64_t bits = part >> threadIdx.x % 32 & 1 ? run(part) : ~run(~part);                        \
        __syncwarp();                                                                                        \
        return bits;                                                                                         \
    }()

HELPER int through_shared(unsigned mask, int value) {
    __shared__ int values[BLOCK_THREADS];
    values[threadIdx.x] = value;
    __syncwarp(mask);
    return values[threadIdx.x / 32 * 32 + __ffs(mask) - 1];
}

#define IN_GROUP(group, ...)                                                                                 \
    [&] {                                                                                                    \
        const auto g = group;                                                                                \
        return encoded(__VA_ARGS__);                                                                         \
    }()
#define WARP cg::tiled_partition<32>(cg::this_thread_block())
#define IN_WARP(...) IN_GROUP(WARP, __VA_ARGS__)
#define IN_TILE(...) IN_GROUP(cg::tiled_partition<8>(WARP), __VA_ARGS__)
#define IN_WIDE_TILE(...) IN_GROUP(cg::tiled_partition<64>(cg::this_thread_block()), __VA_ARGS__)
#define IN_BINARY(...) IN_GROUP(cg::binary_partition(WARP, w & 1), __VA_ARGS__)
#define IN_LABELED(...) IN_GROUP(cg::labeled_partition(WARP, w % 3), __VA_ARGS__)
#define IN_COALESCED(...) (__syncwarp(), w % 3 ? IN_GROUP(cg::coalesced_threads(), __VA_ARGS__) : 0)

HELPER unsigned sum_in(cg::thread_group group, unsigned value) {
    __shared__ unsigned values[BLOCK_THREADS];
    __syncthreads();
    values[threadIdx.x] = value;
    group.sync();
    unsigned sum = 0;
    for (unsigned i = 0; i < group.size(); i++)
        sum += values[threadIdx.x - group.thread_rank() + i];
    return sum;
}

HELPER unsigned copied_together(const operands *inputs) {
    __shared__ uint32_t words[BLOCK_THREADS];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, words, (const uint32_t *)(inputs + blockIdx.x), sizeof words);
    cg::wait(block);
    return words[BLOCK_THREADS - 1 - threadIdx.x];
}

HELPER unsigned in_two_steps(unsigned value) {
    __shared__ unsigned values[BLOCK_THREADS], added;
    __shared__ cg::block_tile_memory<BLOCK_THREADS> memory;
    const cg::thread_block block = cg::this_thread_block(memory);
    values[threadIdx.x] = value;
    cg::invoke_one(block, [] { added = 5; });
    block.barrier_wait(block.barrier_arrive());
    const unsigned result = values[BLOCK_THREADS - 1 - threadIdx.x] + added;
    cg::sync(block);
    return result;
}

/* ---- The kernels ---- */

/* Vectorising all the cases of a kernel as one loop takes the CPU's code generator a minute. */
#if PFAT_TARGET_CPU || PFAT_TARGET_SPIRV
#define APART(...) [&]() __attribute__((noinline)) { return __VA_ARGS__; }()
#else
#define APART(...) __VA_ARGS__
#endif

#define EXACT(...)                                                                                           \
    *results = APART(encoded(__VA_ARGS__));                                                                  \
    results += INPUT_COUNT;
#define NEAR(format, ulps, margin, ...) EXACT(__VA_ARGS__)

#define KERNEL(name, cases)                                                                                  \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)                                              \
        name(const operands *inputs, uint4 *scratch, uint64_t *results) {                                    \
        constexpr bool bfloat = #name[0] == 'b' && #name[1] == 'f';                                          \
        using Pair = std::conditional_t<bfloat, __nv_bfloat162, __half2>;                                    \
        const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;                                       \
        const operands &in = inputs[thread];                                                                 \
        const uint32_t *pairs = bfloat ? in.bfloats : in.halves;                                             \
        [[maybe_unused]] void *const own = scratch + thread;                                                 \
        [[maybe_unused]] const float x = in.floats[0], y = in.floats[1], z = in.floats[2];                   \
        [[maybe_unused]] const double a = in.doubles[0], b = in.doubles[1], c = in.doubles[2];               \
        [[maybe_unused]] const unsigned u = in.words[0], v = in.words[1], w = in.words[2];                   \
        [[maybe_unused]] const int i = (int)u, j = (int)v, k = (int)w;                                       \
        [[maybe_unused]] const unsigned long long U = in.integers[0], V = in.integers[1];                    \
        [[maybe_unused]] const long long I = (long long)U, J = (long long)V;                                 \
        [[maybe_unused]] const Pair P = as<Pair>(pairs[0]), Q = as<Pair>(pairs[1]), R = as<Pair>(pairs[2]);  \
        [[maybe_unused]] const auto p = P.x, q = Q.x, r = R.x;                                               \
        [[maybe_unused]] const __nv_bfloat162 B = as<__nv_bfloat162>(in.bfloats[0]);                         \
        [[maybe_unused]] float single, single2;                                                              \
        [[maybe_unused]] double twice, twice2;                                                               \
        [[maybe_unused]] int whole;                                                                          \
        [[maybe_unused]] bool flag, other;                                                                   \
        results += thread;                                                                                   \
        cases                                                                                                \
    }
KERNELS(KERNEL)
