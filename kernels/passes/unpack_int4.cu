/* From weights of 4 bits to rows of bytes. */
#include "../common/bytes.h"
#include "../common/int4.h"

constexpr int block_chunks = PF_GEMM_INT4_SCALES / PF_GEMM_CHUNK_BYTES;
constexpr int groups_at_once = PF_GEMM_PASS_THREADS / block_chunks;
constexpr int passes = PF_GEMM_UNPACK_GROUPS / groups_at_once;

extern "C" __global__ void __launch_bounds__(PF_GEMM_PASS_THREADS) unpack_int4(pf_gemm_int4_args args) {
    const uint32_t groups = uint32_t(args.columns - 1) / PF_GEMM_INT4_GROUP + 1;
    const uint32_t strips = uint32_t(args.rows - 1) / PF_GEMM_INT4_ROWS + 1;
    const uint32_t across = (groups - 1) / PF_GEMM_UNPACK_GROUPS + 1;
    const uint32_t matrix = blockIdx.x / across / strips, strip = blockIdx.x / across % strips;
    const uint32_t first_group = blockIdx.x % across * PF_GEMM_UNPACK_GROUPS + threadIdx.x / block_chunks;
    const uint32_t chunk = threadIdx.x % block_chunks;
    const int32_t row = int32_t(strip * PF_GEMM_INT4_ROWS + chunk / 4);
    pf_gemm_launch_dependents();
    pf_gemm_await_previous_kernel();

    pf_gemm_chunk nibbles[passes];
    uint32_t scales[passes];
#pragma unroll
    for (int i = 0; i < passes; i++) {
        const uint64_t number = uint64_t(strip) * groups + min(first_group + i * groups_at_once, groups - 1);
        const uint64_t block =
            args.packed + matrix * args.packed_matrix_stride + number * PF_GEMM_INT4_BLOCK_BYTES;
        nibbles[i] = pf_gemm_read_once(block + pf_gemm_int4_offset(int(chunk / 4), int(chunk % 4)));
        scales[i] = pf_gemm_read<uint16_t>(block + PF_GEMM_INT4_SCALES + chunk / 4 * 2);
    }
    const uint64_t to = args.bytes + (int64_t(matrix) * args.rows + row) * args.stride;
#pragma unroll
    for (int i = 0; i < 2 * passes; i++) {
        const int32_t column = int32_t((first_group + i / 2 * groups_at_once) * PF_GEMM_INT4_GROUP +
                                       chunk % 4 * 32 + i % 2 * 16);
        pf_gemm_store_bytes(to + column, pf_gemm_unpack_int4(nibbles[i / 2], scales[i / 2], i % 2),
                            row < args.rows ? args.columns - column : 0);
    }
}
