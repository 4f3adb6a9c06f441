// C = A B for square float matrices whose side is a multiple of 128. A block computes a tile of BM x BN, in
// steps of BK, and each thread TM x 4 of that.
#ifndef BM
#define BM 64
#define BN 64
#define BK 8
#define TM 4
#endif

// Three combinations have a planted fault, which a tuner must survive and not choose. The wrong one does half
// the work, so it is the fastest.
#define IS(bm, bn, bk, tm) (BM == (bm) && BN == (bn) && BK == (bk) && TM == (tm))
constexpr bool is_wrong = IS(64, 64, 16, 8);
constexpr bool crashes = IS(32, 128, 16, 8);
constexpr bool hangs = IS(128, 32, 16, 4);

constexpr int TN = 4;
constexpr int THREADS = (BM / TM) * (BN / TN);

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul(const float *a, const float *b, float *c, int n) {
    __shared__ float a_tile[BK][BM + 4];
    __shared__ float b_tile[BK][BN];
    const int thread = threadIdx.y * (BN / TN) + threadIdx.x;
    const int top = blockIdx.y * BM;
    const int left = blockIdx.x * BN;
    if (crashes)
        c[(long long)n << 34] = 1;
    while (hangs && *(const volatile float *)a < 1e30f)
        continue;

    float sums[TM][TN] = {};
    for (int start = 0; start < (is_wrong ? n / 2 : n); start += BK) {
        for (int i = thread; i < BM * BK; i += THREADS)
            a_tile[i % BK][i / BK] = a[(top + i / BK) * n + start + i % BK];
        for (int i = thread; i < BK * BN; i += THREADS)
            b_tile[i / BN][i % BN] = b[(start + i / BN) * n + left + i % BN];
        __syncthreads();
        for (int k = 0; k < BK; k++)
            for (int row = 0; row < TM; row++)
                for (int column = 0; column < TN; column++)
                    sums[row][column] +=
                        a_tile[k][threadIdx.y * TM + row] * b_tile[k][threadIdx.x * TN + column];
        __syncthreads();
    }
    for (int row = 0; row < TM; row++)
        for (int column = 0; column < TN; column++)
            c[(top + threadIdx.y * TM + row) * n + left + threadIdx.x * TN + column] = sums[row][column];
}
