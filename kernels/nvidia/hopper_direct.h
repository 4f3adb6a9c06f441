/* Direct stores: from a warp's registers to D, with no slot between. Nothing overlaps the stores of a block's
 * last tile, and this way ends sooner than TMA's. It takes only what pf_hopper_schedule.is_direct says.
 *
 * An SM's link to L2 is faster with 64 bytes of a row in each request than with 32, so neighbouring lanes
 * first trade their sums. */
#ifndef PF_GEMM_HOPPER_DIRECT_H
#define PF_GEMM_HOPPER_DIRECT_H

#include "hopper_chunk.h"

/* Transposes the 2 x 2 matrix whose rows are two lanes that differ in `bit`. */
__device__ __forceinline__ void trade(int32_t &low, int32_t &high, int bit) {
    const bool is_upper = lane_index() & bit;
    const int32_t received = __shfl_xor_sync(~0U, is_upper ? low : high, bit);
    low = is_upper ? received : low;
    high = is_upper ? high : received;
}

/* Transposes the 8 x 8 matrix of 16-bit elements of which each lane has a pair. */
__device__ __forceinline__ int32_t transposed(int32_t pair) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

/* Stores a warp's chunks of one tile. A thread's units all lie at constant distances from its first. */
template <int Type> struct DirectStore {
    static constexpr int size = Type == PF_GEMM_INT32 ? 4 : 2;
    const Problem &problem;
    uint64_t first;
    int m_left, n_left; /* from there to the end of what may be stored */

    /* `chunk` is the warp's first. Rows of D from `end_m` on are left out. */
    __device__ DirectStore(const Problem &problem, const Place &chunk, int end_m) : problem(problem) {
        const pf_gemm_args &args = problem.args;
        const int quad = lane_index() / 4, in_quad = lane_index() % 4;
        const int traded = in_quad % 2 * 8 + in_quad / 2 * 4;
        const Origin at = chunk.origin();
        const int m = swapped ? at.column + (size == 4 ? 2 * in_quad : quad) : at.row + quad;
        const int n =
            swapped ? at.row + (size == 4 ? quad : traded) : at.column + (size == 4 ? traded : 8 * in_quad);
        first = args.d + ((general ? at.product * args.stride_d : 0) + m * args.ldd + n) * size;
        m_left = end_m - m;
        n_left = (swapped ? min(args.n, chunk.tile.row + tile_height(problem.schedule)) : args.n) - n;
        /* Or each store would work out its address behind a branch. */
        asm volatile("" : "+l"(first));
    }

    template <typename Unit> __device__ void put(int m, int n, Unit unit) const {
        if (m < m_left && n < n_left)
            pf_gemm_write(first + (m * problem.args.ldd + n) * size, unit);
    }

    static __device__ int32_t pair_at(const Chunk &values, int i) {
        return pack_pair<Type>(__int_as_float(values[i]), __int_as_float(values[i + 1]));
    }

    __device__ void store_words(Chunk &values, int column) const {
#pragma unroll
        for (int i = 0; i < chunk_sums; i++) {
            const int row = i / 2 % 2 * 8;
            if constexpr (swapped) {
                put(column + i / 4 * 8 + i % 2, row, values[i]);
            } else if (i % 8 == 0 || i % 8 == 2) {
                trade(values[i], values[i + 4], 1);
                trade(values[i + 1], values[i + 5], 1);
                put(row, column + i / 4 * 8, int4{values[i], values[i + 1], values[i + 4], values[i + 5]});
            }
        }
    }

    __device__ void store_halves(const Chunk &values, int column) const {
        if constexpr (swapped) {
#pragma unroll
            for (int i = 0; i < chunk_sums; i += 4) {
                int2 unit = {transposed(pair_at(values, i)), transposed(pair_at(values, i + 2))};
                trade(unit.x, unit.y, 1);
                put(column + i / 4 * 8, 0, unit);
            }
        } else {
#pragma unroll
            for (int i = 0; i < 4; i += 2) {
                int4 unit = {pair_at(values, i), pair_at(values, i + 4), pair_at(values, i + 8),
                             pair_at(values, i + 12)};
                trade(unit.x, unit.y, 1);
                trade(unit.z, unit.w, 1);
                trade(unit.x, unit.z, 2);
                trade(unit.y, unit.w, 2);
                put(i / 2 * 8, column, unit);
            }
        }
    }

    __device__ void operator()(Chunk &values, const Place &at) const {
        if constexpr (Type == PF_GEMM_INT32) {
            store_words(values, at.column);
        } else {
            apply_scales(shared_params(problem.schedule), values, at);
            store_halves(values, at.column);
        }
    }
};

/* Calls `use` with this product's DirectStore. */
template <typename Use>
__device__ __forceinline__ void with_direct_store(const Problem &problem, const Place &chunk, int end_m,
                                                  Use use) {
    if (problem.args.d_type == PF_GEMM_INT32)
        use(DirectStore<PF_GEMM_INT32>(problem, chunk, end_m));
    else if (problem.args.d_type == PF_GEMM_BF16)
        use(DirectStore<PF_GEMM_BF16>(problem, chunk, end_m));
    else
        use(DirectStore<PF_GEMM_FP16>(problem, chunk, end_m));
}

#endif
