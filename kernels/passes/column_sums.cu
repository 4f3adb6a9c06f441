/* colsum[n] = the sum over k of B[n,k], for the zero point of A. */
#include "../common/bytes.h"
#include "../common/int4.h"

constexpr int slices = PF_GEMM_PASS_THREADS / PF_GEMM_SUM_COLUMNS;

__device__ __forceinline__ int add_bytes(int sum, pf_gemm_chunk bytes) {
    constexpr int ones = 0x01010101;
    return __dp4a(bytes.x, ones, __dp4a(bytes.y, ones, __dp4a(bytes.z, ones, __dp4a(bytes.w, ones, sum))));
}

__device__ __forceinline__ uint32_t sum_along_row(const pf_gemm_args &args, int32_t n, int slice) {
    const pf_gemm_matrix b = {args.b, args.ldb, args.n, args.k};
    int sum = 0;
    for (int32_t k = 16 * slice; k < args.k; k += 16 * slices)
        sum = add_bytes(sum, pf_gemm_load_16(b, n, k));
    return sum;
}

/* The weights that pad the last group are not zero, so they are left out one by one. */
__device__ __forceinline__ uint32_t sum_int4(const pf_gemm_args &args, int32_t n, int slice) {
    uint32_t sum = 0;
    for (int32_t k = slice; n < args.n && k < args.k; k += slices) {
        const uint64_t block = args.b + n / PF_GEMM_INT4_ROWS * args.ldb +
                               int64_t(k / PF_GEMM_INT4_GROUP) * PF_GEMM_INT4_BLOCK_BYTES;
        const int32_t row = n % PF_GEMM_INT4_ROWS, i = k % PF_GEMM_INT4_GROUP;
        const uint32_t byte = pf_gemm_read<uint8_t>(block + pf_gemm_int4_offset(row, i / 32) + i % 16);
        const uint32_t scale = pf_gemm_read<uint16_t>(block + PF_GEMM_INT4_SCALES + 2 * row);
        sum += (scale >> 8) + (scale & 0xff) * (byte >> (i / 16 % 2 * 4) & 15) - 128;
    }
    return sum;
}

__device__ __forceinline__ uint32_t sum_down_column(const pf_gemm_args &args, int32_t n, int slice) {
    uint32_t sum = 0;
    for (int32_t k = slice; n < args.n && k < args.k; k += slices)
        sum += reinterpret_cast<const int8_t *>(args.b)[k * args.ldb + n];
    return sum;
}

extern "C" __global__ void __launch_bounds__(PF_GEMM_PASS_THREADS) column_sums(pf_gemm_args args) {
    __shared__ uint32_t partial[slices][PF_GEMM_SUM_COLUMNS];
    /* Neighbouring threads read neighbouring bytes in either layout. */
    const int column = args.b_is_kn ? threadIdx.x % PF_GEMM_SUM_COLUMNS : threadIdx.x / slices;
    const int slice = args.b_is_kn ? threadIdx.x / PF_GEMM_SUM_COLUMNS : threadIdx.x % slices;
    const uint32_t across = uint32_t(args.n - 1) / PF_GEMM_SUM_COLUMNS + 1;
    const int64_t matrix = blockIdx.x / across;
    const int32_t n = blockIdx.x % across * PF_GEMM_SUM_COLUMNS + column;
    args.b += matrix * args.stride_b;
    pf_gemm_await_previous_kernel();
    if (args.b_is_int4)
        partial[slice][column] = sum_int4(args, n, slice);
    else
        partial[slice][column] =
            args.b_is_kn ? sum_down_column(args, n, slice) : sum_along_row(args, n, slice);
    __syncthreads();
    if (slice != 0 || n >= args.n)
        return;
    uint32_t sum = 0;
    for (int i = 0; i < slices; i++)
        sum += partial[i][column];
    reinterpret_cast<uint32_t *>(args.colsum)[matrix * args.n + n] = sum;
}
