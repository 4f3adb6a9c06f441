/* Prints the host's cost of one launch through <<<>>>, in microseconds: the median of many rounds. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

/* Few enough to fit the driver's queue, so that the host never waits for the GPU. */
constexpr int launches = 500;
constexpr int rounds = 61;

__global__ void nothing(float *, float, int) {}

static double median_cost(cudaStream_t stream) {
    std::vector<double> costs;
    for (int round = 0; round < rounds; round++) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++)
            nothing<<<1, 32, 0, stream>>>(nullptr, 2, i);
        const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
        costs.push_back(spent.count() / launches);
        cudaStreamSynchronize(stream);
    }
    std::sort(costs.begin(), costs.end());
    return costs[rounds / 2];
}

int main() {
    const double on_default = median_cost(nullptr);
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    const double on_created = median_cost(stream);
    const cudaError_t code = cudaGetLastError();
    if (code != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(code));
        return 1;
    }
    printf("%.3f %.3f\n", on_default, on_created);
}
