/* Uses what callee.cu defines. */
extern __device__ int scaled(int x);

extern "C" __global__ void scale_in_place(int *x) {
    *x = scaled(*x);
}
