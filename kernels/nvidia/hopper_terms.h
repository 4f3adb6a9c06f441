/* A tile's scales, biases and zero points, in shared memory. A load from global memory would queue behind the
 * ring's traffic for a microsecond or more, so a warp of their own fetches them while the tile is multiplied.
 */
#ifndef PF_GEMM_HOPPER_TERMS_H
#define PF_GEMM_HOPPER_TERMS_H

#include "../common/epilogue.h"
#include "hopper_block.h"

struct alignas(16) Terms {
    uint64_t full, empty; /* barriers, as in the ring */
    struct alignas(8) {
        float scale, bias;
    } of_n[tile_n];
    float scale_of_m[tile_m];
    /* These exist only with a zero point. */
    int32_t sum_of_n[tile_n];
    int32_t zero_of_m[tile_m];
};

__device__ __forceinline__ uint32_t terms_offset(const pf_hopper_schedule &schedule) {
    return schedule.barriers + PF_HOPPER_BARRIER_BYTES - offsetof(Terms, of_n);
}

__device__ __forceinline__ Terms &shared_terms(const pf_hopper_schedule &schedule) {
    return *reinterpret_cast<Terms *>(shared_bytes + terms_offset(schedule));
}

__device__ __forceinline__ uint32_t terms_full(const pf_hopper_schedule &schedule) {
    return shared_base() + terms_offset(schedule) + offsetof(Terms, full);
}

__device__ __forceinline__ uint32_t terms_empty(const pf_hopper_schedule &schedule) {
    return shared_base() + terms_offset(schedule) + offsetof(Terms, empty);
}

/* A lane's share of one vector's values for a tile. */
template <typename T, int Count> struct Share {
    T values[(Count + 31) / 32];

    __device__ Share(uint64_t vector, int32_t step, int32_t first, int32_t length, T absent) {
#pragma unroll
        for (int i = 0; i < Count; i += 32)
            values[i / 32] = pf_gemm_term(vector, min(first + i + lane_index(), length - 1) * step, absent);
    }

    __device__ void put(T *to, int stride = 1) const {
#pragma unroll
        for (int i = 0; i < Count; i += 32)
            if (Count % 32 == 0 || i + lane_index() < Count)
                to[(i + lane_index()) * stride] = values[i / 32];
    }
};

__device__ __forceinline__ void fetch_terms(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const Seat seat(schedule);
    const uint32_t patches = schedule.patch_rows * schedule.patch_columns;
    await_previous_kernel();
    uint32_t parity = 0;
    for (uint32_t patch = cluster_index(); patch < patches; patch += schedule.clusters, parity ^= 1) {
        const Origin origin = tile_origin(schedule, seat, patch);
        const pf_gemm_args &args = problem.args;
        Terms &terms = shared_terms(schedule);
        const int m = swapped ? origin.column : origin.row, n = swapped ? origin.row : origin.column;
        const Share<float, tile_m> scale_a(args.scale_a, args.scale_a_step, m, args.m, 1.0f);
        const Share<float, tile_n> scale_b(args.scale_b, args.scale_b_step, n, args.n, 1.0f);
        const Share<float, tile_n> bias(args.bias, 1, n, args.n, 0.0f);
        barrier_wait(terms_empty(schedule), parity ^ 1);
        scale_a.put(terms.scale_of_m);
        scale_b.put(&terms.of_n[0].scale, 2);
        bias.put(&terms.of_n[0].bias, 2);
        if (args.zero_a) {
            const Share<int32_t, tile_m> zeros(args.zero_a, args.zero_a_step, m, args.m, 0);
            const Share<int32_t, tile_n> sums(args.colsum, 1, n, args.n, 0);
            zeros.put(terms.zero_of_m);
            sums.put(terms.sum_of_n);
        }
        barrier_arrive(terms_full(schedule));
    }
}

#endif
