/* Launches a kernel through the installed CUDA runtime. */
__global__ void store(int *word) {
    *word = 42;
}

int main() {
    int *word = nullptr;
    if (cudaMallocManaged(&word, sizeof *word) != cudaSuccess)
        return 1;
    store<<<1, 1>>>(word);
    return cudaDeviceSynchronize() != cudaSuccess || *word != 42;
}
