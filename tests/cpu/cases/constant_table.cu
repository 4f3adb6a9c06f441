/* The host sets this with cudaMemcpyToSymbol; here, pfat_module_global. */
__constant__ float coeff[4];
extern "C" __global__ void k(float *x) {
    x[threadIdx.x] *= coeff[threadIdx.x & 3];
}
