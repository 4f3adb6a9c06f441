/* 16 KiB a thread, live across a barrier. CUDA allows 512 KiB a thread. */
extern "C" __global__ void k(int *o, int n) {
    int mine[4096], t = threadIdx.x;
    for (int j = 0; j < n; j++)
        mine[j] = j + t;
    __syncthreads();
    o[t] = mine[o[t] % n];
}
