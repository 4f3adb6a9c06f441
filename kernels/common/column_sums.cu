/* colsum[n] = the sum over k of B[n,k], for the zero point of A. */
#include "args.h"
#include "bytes.h"

constexpr int slices = PF_GEMM_PACK_THREADS / PF_GEMM_SUM_COLUMNS;

__device__ __forceinline__ uint32_t sum_along_row(const pf_gemm_args &args, int32_t n, int slice) {
    const pf_gemm_matrix b = {args.b, args.ldb, args.n, args.k};
    constexpr int ones = 0x01010101;
    int sum = 0;
    for (int32_t k = 16 * slice; k < args.k; k += 16 * slices) {
        const uint4 bytes = pf_gemm_load_16(b, n, k);
        sum = __dp4a(static_cast<int>(bytes.x), ones, __dp4a(static_cast<int>(bytes.y), ones, sum));
        sum = __dp4a(static_cast<int>(bytes.z), ones, __dp4a(static_cast<int>(bytes.w), ones, sum));
    }
    return sum;
}

__device__ __forceinline__ uint32_t sum_down_column(const pf_gemm_args &args, int32_t n, int slice) {
    uint32_t sum = 0;
    for (int32_t k = slice; n < args.n && k < args.k; k += slices)
        sum += reinterpret_cast<const int8_t *>(args.b)[k * args.ldb + n];
    return sum;
}

extern "C" __global__ void __launch_bounds__(PF_GEMM_PACK_THREADS) column_sums(pf_gemm_args args) {
    __shared__ uint32_t partial[slices][PF_GEMM_SUM_COLUMNS];
    /* Neighbouring threads read neighbouring bytes in either layout. */
    const int column = args.b_is_kn ? threadIdx.x % PF_GEMM_SUM_COLUMNS : threadIdx.x / slices;
    const int slice = args.b_is_kn ? threadIdx.x / PF_GEMM_SUM_COLUMNS : threadIdx.x % slices;
    const int32_t n = blockIdx.x * PF_GEMM_SUM_COLUMNS + column;
    partial[slice][column] = args.b_is_kn ? sum_down_column(args, n, slice) : sum_along_row(args, n, slice);
    __syncthreads();
    if (slice != 0 || n >= args.n)
        return;
    uint32_t sum = 0;
    for (int i = 0; i < slices; i++)
        sum += partial[i][column];
    reinterpret_cast<uint32_t *>(args.colsum)[n] = sum;
}
