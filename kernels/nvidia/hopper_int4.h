/* A K step whose rows are weights of 4 bits. Each warp unpacks its 16 rows into the registers that wgmma
 * reads, half a step at a time, so that one half is unpacked while the other is multiplied. */
#ifndef PF_GEMM_HOPPER_INT4_H
#define PF_GEMM_HOPPER_INT4_H

#include "../common/int4.h"
#include "hopper_block.h"
#include "mma.h"
#include "wgmma.h"

/* `block` is the offset of the warp's weights in shared memory. */
template <int Count>
__device__ __forceinline__ void multiply_int4(int32_t (&sums)[Count], uint32_t block, uint64_t columns,
                                              bool accumulate) {
    const uint16_t *scales = reinterpret_cast<const uint16_t *>(shared_bytes + block + PF_GEMM_INT4_SCALES);
    const uint32_t row_scales[2] = {scales[lane_index() / 4], scales[lane_index() / 4 + 8]};
    int nibbles[2][4];
#pragma unroll
    for (int half = 0; half < 2; half++)
        load_fragment(nibbles[half],
                      shared_base() + block +
                          pf_gemm_int4_offset(lane_index() % 16, 2 * half + lane_index() / 16));
#pragma unroll
    for (int half = 0; half < 2; half++) {
        int rows[2][4];
        wgmma_wait<1>();
#pragma unroll
        for (int i = 0; i < 8; i++)
            rows[i / 4][i % 4] =
                pf_gemm_unpack_int4(nibbles[half][i / 4 * 2 + i % 2], row_scales[i % 2], i / 2 % 2);
        wgmma_settle(rows[0]);
        wgmma_settle(rows[1]);
        wgmma_begin();
#pragma unroll
        for (int i = 0; i < 2; i++)
            wgmma(sums, rows[i], columns + 2 * (2 * half + i), accumulate || half > 0 || i > 0);
        wgmma_commit();
    }
}

#endif
