/* From rows of bytes to weights of 4 bits. It runs once for a model, so a thread simply takes a whole group.
 */
#include "../common/int4.h"

/* A group's weights, moved up to start from 0. */
struct weight_group {
    uint64_t address;
    int32_t count;

    __device__ __forceinline__ int32_t operator[](int32_t i) const {
        return pf_gemm_read<int8_t>(address + i) + 128;
    }
};

/* The finest grid that holds every weight exactly, if 16 levels of one do; or else the finest that spans
 * them. */
__device__ __forceinline__ int32_t choose_step(const weight_group &weights, int32_t low, int32_t high) {
    int32_t divisor = 0;
    for (int32_t i = 0; i < weights.count; i++) {
        for (int32_t other = weights[i] - low; other;) {
            const int32_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return high - low <= 15 * divisor ? max(divisor, 1) : (high - low + 14) / 15;
}

extern "C" __global__ void __launch_bounds__(PF_GEMM_PASS_THREADS) pack_int4(pf_gemm_int4_args args) {
    const uint32_t groups = uint32_t(args.columns - 1) / PF_GEMM_INT4_GROUP + 1;
    const uint32_t strips = uint32_t(args.rows - 1) / PF_GEMM_INT4_ROWS + 1;
    const uint32_t number =
        blockIdx.x * (PF_GEMM_PASS_THREADS / PF_GEMM_INT4_ROWS) + threadIdx.x / PF_GEMM_INT4_ROWS;
    if (number >= strips * groups)
        return;
    const uint32_t place = threadIdx.x % PF_GEMM_INT4_ROWS;
    const int32_t row = int32_t(number / groups * PF_GEMM_INT4_ROWS + place);
    const int32_t column = int32_t(number % groups * PF_GEMM_INT4_GROUP);
    const weight_group weights = {args.bytes + row * args.stride + column,
                                  row < args.rows ? min(args.columns - column, int32_t(PF_GEMM_INT4_GROUP))
                                                  : 0};
    int32_t low = 255, high = 0;
    for (int32_t i = 0; i < weights.count; i++) {
        low = min(low, weights[i]);
        high = max(high, weights[i]);
    }
    const int32_t step = choose_step(weights, low, high);
    const auto nibble = [&](int32_t i) {
        return i < weights.count ? min((weights[i] - low + step / 2) / step, (255 - low) / step) : 0;
    };

    const uint64_t block = args.packed + uint64_t(number) * PF_GEMM_INT4_BLOCK_BYTES;
    for (int32_t byte = 0; byte < PF_GEMM_INT4_GROUP / 2; byte++) {
        const int32_t i = byte / 16 * 32 + byte % 16;
        pf_gemm_write(block + pf_gemm_int4_offset(int(place), byte / 16) + byte % 16,
                      uint8_t(nibble(i) | nibble(i + 16) << 4));
    }
    pf_gemm_write(block + PF_GEMM_INT4_SCALES + 2 * place, uint16_t(step | low << 8));
}
