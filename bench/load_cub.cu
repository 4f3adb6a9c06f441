/* Real library code for `polyfat-bench load FILE`: CUB's sort, scan, reduce and select, for five types. It
 * needs nvcc and takes a minute to compile, so no build does it. docs/performance.md has the commands. */
#include <cub/cub.cuh>

struct is_positive {
    template <class T> __host__ __device__ bool operator()(T value) const {
        return value > 0;
    }
};

template <class T> void instantiate(void *scratch, size_t bytes, const T *in, T *out, int *kept, int count) {
    cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, count);
    cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count);
    cub::DeviceReduce::Sum(scratch, bytes, in, out, count);
    cub::DeviceSelect::If(scratch, bytes, in, out, kept, count, is_positive());
}

template void instantiate(void *, size_t, const int *, int *, int *, int);
template void instantiate(void *, size_t, const unsigned *, unsigned *, int *, int);
template void instantiate(void *, size_t, const long long *, long long *, int *, int);
template void instantiate(void *, size_t, const float *, float *, int *, int);
template void instantiate(void *, size_t, const double *, double *, int *, int);
