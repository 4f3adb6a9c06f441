/* A tile's scales, biases and zero points, in shared memory. A load from global memory would queue behind the
 * ring's traffic for a microsecond or more, so a warp of their own fetches them while the tile is multiplied.
 */
#ifndef PF_GEMM_HOPPER_PARAMS_H
#define PF_GEMM_HOPPER_PARAMS_H

#include "hopper_block.h"

struct alignas(16) EpilogueParams {
    uint64_t full, empty; /* barriers, as in the ring */
    /* A general kernel's consumers learn here where the tile lies, so they need not search the groups. */
    Origin tile;
    int32_t is_last, padding[3];
    struct alignas(8) {
        float scale, bias;
    } of_n[tile_n];
    float scale_of_m[tile_m];
    /* These exist only with a zero point. */
    int32_t sum_of_n[tile_n];
    int32_t zero_of_m[tile_m];
};

__device__ __forceinline__ uint32_t params_offset(const pf_hopper_schedule &schedule) {
    return schedule.barriers + PF_HOPPER_BARRIER_BYTES - offsetof(EpilogueParams, of_n);
}

__device__ __forceinline__ EpilogueParams &shared_params(const pf_hopper_schedule &schedule) {
    return *reinterpret_cast<EpilogueParams *>(shared_bytes + params_offset(schedule));
}

__device__ __forceinline__ uint32_t params_full(const pf_hopper_schedule &schedule) {
    return shared_base() + params_offset(schedule) + offsetof(EpilogueParams, full);
}

__device__ __forceinline__ uint32_t params_empty(const pf_hopper_schedule &schedule) {
    return shared_base() + params_offset(schedule) + offsetof(EpilogueParams, empty);
}

/* A lane's share of one vector's values for a tile. */
template <typename T, int Count> struct LaneValues {
    T values[(Count + 31) / 32];

    template <typename Load> __device__ LaneValues(int32_t first, int32_t last, Load load) {
#pragma unroll
        for (int i = 0; i < Count; i += 32)
            values[i / 32] = load(min(first + i + lane_index(), last));
    }

    __device__ LaneValues(uint64_t vector, int32_t step, int32_t first, int32_t last, T absent)
        : LaneValues(first, last, [&](int32_t i) { return pf_gemm_param(vector, i * step, absent); }) {}

    template <typename Put> __device__ void for_each(Put put) const {
#pragma unroll
        for (int i = 0; i < Count; i += 32)
            if (Count % 32 == 0 || i + lane_index() < Count)
                put(i + lane_index(), values[i / 32]);
    }
};

__device__ __forceinline__ void prefetch_residual(const pf_gemm_args &args, const Origin &tile) {
    const int size = pf_gemm_element_size(args.d_type);
    const int first_m = swapped ? tile.column : tile.row, n = swapped ? tile.row : tile.column;
    const int bytes = min(tile_n, args.n - n) * size;
#pragma unroll 1
    for (int m = first_m + lane_index(); m < min(first_m + tile_m, tile.end_row); m += 32)
#pragma unroll 1
        for (int byte = 0; byte < bytes; byte += PF_GEMM_LINE_BYTES)
            pf_gemm_prefetch(args.residual + (tile.product * args.stride_r + m * args.ldr + n) * size + byte);
}

__device__ __forceinline__ void fetch_tile_params(const Problem &problem, const Origin &tile,
                                                  uint32_t parity) {
    const pf_gemm_args &args = problem.args;
    EpilogueParams &params = shared_params(problem.schedule);
    const int m_base = general && args.stride_a ? tile.product * args.m : 0;
    const int n_base = general && args.stride_b ? tile.product * args.n : 0;
    const int m = m_base + min(swapped ? tile.column : tile.row, args.m - 1), last_m = m_base + args.m - 1;
    const int n = n_base + min(swapped ? tile.row : tile.column, args.n - 1), last_n = n_base + args.n - 1;
    const LaneValues<float, tile_m> scale_a(args.scale_a, args.scale_a_step, m, last_m, 1.0f);
    const LaneValues<float, tile_n> scale_b(args.scale_b, args.scale_b_step, n, last_n, 1.0f);
    const LaneValues<uint32_t, tile_n> bias(n, last_n, [&](int32_t i) { return pf_gemm_bias_bits(args, i); });
    barrier_wait(params_empty(problem.schedule), parity ^ 1);
    if constexpr (!quantizes)
        scale_a.for_each([&](int i, float scale) { params.scale_of_m[i] = scale; });
    scale_b.for_each([&](int i, float scale) { params.of_n[i].scale = scale; });
    bias.for_each([&](int i, uint32_t bits) {
        params.of_n[i].bias = args.bias_type == PF_GEMM_FP16
                                  ? pfat_f16_to_float(uint16_t(bits))
                                  : __uint_as_float(args.bias_type == PF_GEMM_BF16 ? bits << 16 : bits);
    });
    if (args.zero_a) {
        const LaneValues<int32_t, tile_m> zeros(args.zero_a, args.zero_a_step, m, last_m, 0);
        const LaneValues<int32_t, tile_n> sums(args.colsum, 1, n, last_n, 0);
        zeros.for_each([&](int i, int32_t zero) { params.zero_of_m[i] = zero; });
        sums.for_each([&](int i, int32_t sum) { params.sum_of_n[i] = sum; });
    }
    if (has_whole_epilogue && args.residual)
        prefetch_residual(args, tile);
}

__device__ __forceinline__ void fetch_params(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const ClusterCoordinate coordinate(schedule);
    EpilogueParams &params = shared_params(schedule);
    TileOrder order;
    pf_gemm_await_previous_kernel();
    uint32_t patch = cluster_index();
    Origin tile = order.find(problem, coordinate, patch);
    for (uint32_t parity = 0;; parity ^= 1) {
        if (tile.product >= 0)
            fetch_tile_params(problem, tile, parity);
        patch += schedule.clusters;
        if (general && lane_index() == 0)
            params.tile = tile;
        if (general)
            tile = order.find(problem, coordinate, patch);
        const bool is_last = general ? tile.product < 0 : patch >= uint32_t(schedule.patches);
        if (general && lane_index() == 0)
            params.is_last = is_last;
        barrier_arrive(params_full(schedule));
        if (is_last)
            return;
        if (!general)
            tile = order.find(problem, coordinate, patch);
    }
}

#endif
