/* Arithmetic-heavy kernels in plain CUDA, to compare the routes to a GPU. All take (a, b, out, n). */
#define KERNEL(name)                                                                                         \
    extern "C" __global__ void name(const float *__restrict__ a, const float *__restrict__ b,                \
                                    float *__restrict__ out, int n)
KERNEL(sgemm) { // n x n, 64 x 64 tiles, 256 threads
    __shared__ float sa[16][64], sb[16][64];
    int t = threadIdx.x, r0 = blockIdx.x / (n / 64) * 64, c0 = blockIdx.x % (n / 64) * 64;
    float acc[4][4] = {};
    for (int k = 0; k < n; k += 16) {
        for (int i = t; i < 1024; i += 256)
            sa[i % 16][i / 16] = a[(r0 + i / 16) * n + k + i % 16],
                           sb[i / 64][i % 64] = b[(k + i / 64) * n + c0 + i % 64];
        __syncthreads();
#pragma unroll
        for (int x = 0; x < 16; x++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    acc[i][j] += sa[x][t / 16 * 4 + i] * sb[x][t % 16 * 4 + j];
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            out[(r0 + t / 16 * 4 + i) * n + c0 + t % 16 * 4 + j] = acc[i][j];
}
KERNEL(nbody) {
    __shared__ float4 tile[256];
    int i = blockIdx.x * 256 + threadIdx.x;
    float4 me = ((const float4 *)a)[i];
    float fx = 0, fy = 0, fz = 0;
    for (int base = 0; base < n; base += 256) {
        tile[threadIdx.x] = ((const float4 *)a)[base + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 256; j++) {
            float4 o = tile[j];
            float x = o.x - me.x, y = o.y - me.y, z = o.z - me.z, r = rsqrtf(x * x + y * y + z * z + 0.01f),
                  w = o.w * r * r * r;
            fx += x * w, fy += y * w, fz += z * w;
        }
        __syncthreads();
    }
    out[i] = fx + fy + fz;
}
KERNEL(mandelbrot) {
    int i = blockIdx.x * 256 + threadIdx.x, it = 0;
    float cx = i % 2048 / 1024.f - 1.5f, cy = i / 2048 / 1024.f - 1, x = 0, y = 0;
    while (it < 500 && x * x + y * y < 4) {
        float t = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = t;
        it++;
    }
    out[i] = it;
}
KERNEL(options) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float s = a[i] + 1, k = b[i] + 1, sum = 0;
    for (int step = 1; step <= 16; step++) {
        float t = step * 0.1f, v = 0.3f * sqrtf(t), d = (logf(s / k) + 0.065f * t) / v;
        sum += s * 0.5f * (1 + erff(d * 0.70710678f)) -
               k * expf(-0.02f * t * s) * 0.5f * (1 + erff((d - v) * 0.70710678f));
    }
    out[i] = sum;
}
KERNEL(waves) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float x = a[i], sum = 0;
    for (int h = 1; h <= 32; h++)
        sum += sinf(x * h) * cosf(b[i] * h) + tanhf(x * h * 0.1f) + powf(x + 1, 0.01f * h);
    out[i] = sum;
}
KERNEL(fast) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float x = a[i], sum = 0;
    for (int h = 1; h <= 64; h++)
        sum += __fdividef(__expf(-x * h), 1 + __logf(h + x)) + __sinf(x * h);
    out[i] = sum;
}
