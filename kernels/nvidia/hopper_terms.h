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

/* Starts to copy one value, or writes what stands for an absent one. */
template <typename T>
__device__ __forceinline__ void fetch_term(T &to, uint64_t vector, int32_t index, T absent) {
    if (vector)
        copy_word_async(static_cast<uint32_t>(__cvta_generic_to_shared(&to)), vector + sizeof(T) * index);
    else
        to = absent;
}

__device__ __forceinline__ void fetch_tile_terms(const pf_gemm_args &args, Terms &terms, Origin origin) {
#pragma unroll 1
    for (int i = lane_index(); i < tile_n; i += 32) {
        const int32_t n = min((swapped ? origin.row : origin.column) + i, args.n - 1);
        fetch_term(terms.of_n[i].scale, args.scale_b, n * args.scale_b_step, 1.0f);
        fetch_term(terms.of_n[i].bias, args.bias, n, 0.0f);
        if (args.zero_a)
            fetch_term(terms.sum_of_n[i], args.colsum, n, 0);
    }
#pragma unroll 1
    for (int i = lane_index(); i < tile_m; i += 32) {
        const int32_t m = min((swapped ? origin.column : origin.row) + i, args.m - 1);
        fetch_term(terms.scale_of_m[i], args.scale_a, m * args.scale_a_step, 1.0f);
        if (args.zero_a)
            fetch_term(terms.zero_of_m[i], args.zero_a, m * args.zero_a_step, 0);
    }
    await_words();
}

__device__ __forceinline__ void fetch_terms(const Problem &problem) {
    const pf_hopper_schedule &schedule = problem.schedule;
    const Seat seat(schedule);
    const uint32_t patches = schedule.patch_rows * schedule.patch_columns;
    await_previous_kernel();
    uint32_t parity = 0;
    for (uint32_t patch = cluster_index(); patch < patches; patch += schedule.clusters, parity ^= 1) {
        const Origin origin = tile_origin(schedule, seat, patch);
        barrier_wait(terms_empty(schedule), parity ^ 1);
        fetch_tile_terms(problem.args, shared_terms(schedule), origin);
        barrier_arrive(terms_full(schedule));
    }
}

#endif
