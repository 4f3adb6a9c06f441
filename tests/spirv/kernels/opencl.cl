/* What OpenCL C has and CUDA does not. */

/* Two local arguments between others, and a required block size. */
__attribute__((reqd_work_group_size(64, 1, 1))) kernel void
local_arguments(local uchar *bytes, global uint *data, local uint *words, constant uint *bias) {
    const size_t i = get_local_id(0);
    bytes[i] = (uchar)(3 * i);
    words[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = words[63 - i] + bytes[(i + 5) % 64] + bias[i % 4] + (uint)get_global_size(0);
}

/* Rotates the groups of four in place, first in local and then in global memory. */
kernel void rotate_vectors(global int *data) {
    local int copy[4 * 64];
    const size_t i = get_local_id(0);
    vstore4(vload4(i, data), i, copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int4 next = vload4((i + 1) % 64, copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(next, i, copy);
    barrier(CLK_LOCAL_MEM_FENCE);
    vstore4(vload4(i, copy), i, data);
    barrier(CLK_GLOBAL_MEM_FENCE);
    const int first = data[4 * ((i + 1) % 64)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[4 * i] = first;
}

kernel void vector_builtins(global const float4 *in, global int4 *integers, global float4 *floats) {
    const size_t i = get_global_id(0);
    const float4 v = in[i];
    const int4 n = convert_int4_sat_rte(v * 1024.0F);
    integers[4 * i] = n;
    integers[4 * i + 1] = convert_int4(convert_uchar4_sat(n));
    integers[4 * i + 2] = select(clamp(n, (int4)-5000, (int4)5000), rotate(n, (int4)7), n);
    int4 exponents;
    const float4 fractions = frexp(v, &exponents);
    integers[4 * i + 3] = exponents + mul_hi(n, (int4)0x7654321) + add_sat(n, (int4)INT_MAX) / 2;
    floats[2 * i] = fractions;
    floats[2 * i + 1] = (float4)(dot(v, v), length(v), cross(v, v.wzyx).x, exp(v / 64.0F).y);
}

kernel void double_library(global double *data) {
    const double x = data[get_global_id(0)];
    data[get_global_id(0)] = exp(x) + log(x) + sin(1000.0 * x) + pow(x, 1.5) + erf(x);
}
