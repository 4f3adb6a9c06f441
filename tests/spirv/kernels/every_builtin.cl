/* Most of OpenCL.std, in single and double precision. It is only compiled: a function that the math library
 * lacks, or that a code generator cannot select, shows as a failure to lower. */
/* clang-format off */

#define UNARY(X) \
    X(acos) X(acosh) X(acospi) X(asin) X(asinh) X(asinpi) X(atan) X(atanh) X(atanpi) X(cbrt) X(ceil) \
    X(cos) X(cosh) X(cospi) X(degrees) X(erf) X(erfc) X(exp) X(exp10) X(exp2) X(expm1) X(fabs) X(floor) \
    X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(radians) X(rint) X(round) X(rsqrt) X(sign) \
    X(sin) X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tanpi) X(tgamma) X(trunc) X(ilogb) X(isnan) \
    X(isinf) X(isfinite) X(isnormal) X(signbit)
#define BINARY(X) \
    X(atan2) X(atan2pi) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(maxmag) X(minmag) \
    X(nextafter) X(pow) X(powr) X(remainder) X(step) X(max) X(min) X(isordered) X(isunordered) \
    X(islessgreater)
#define TERNARY(X) X(fma) X(mad) X(mix) X(clamp) X(smoothstep) X(bitselect)
#define CALL1(name) *out++ = name(in[0]);
#define CALL2(name) *out++ = name(in[0], in[1]);
#define CALL3(name) *out++ = name(in[0], in[1], in[2]);

#define FLOATING_KERNEL(type) \
    kernel void every_##type(global const type *in, global type *out, global int *n) { \
        UNARY(CALL1) BINARY(CALL2) TERNARY(CALL3) \
        out[0] = ldexp(in[0], n[0]) + pown(in[0], n[0]) + rootn(in[0], n[0]) + frexp(in[0], n + 1); \
        out[1] = remquo(in[0], in[1], n + 2) + lgamma_r(in[0], n + 3) + fract(in[0], out + 2); \
        out[3] = modf(in[0], out + 4) + sincos(in[0], out + 5); \
        out[6] = distance(vload3(0, in), normalize(vload3(1, in))) + convert_float_rtz((long)n[0] << 30); \
    }
FLOATING_KERNEL(float)
FLOATING_KERNEL(double)

kernel void every_approximation(global const float *in, global float *out, global half *halves) {
    CALL1(native_exp) CALL1(native_log2) CALL1(native_recip) CALL1(native_rsqrt) CALL1(half_sin)
    CALL2(native_divide) CALL2(native_powr)
    vstore_half4(shuffle2(vload_half4(1, halves), vload4(0, in), as_uint4(vload4(1, in))), 0, halves);
    *out = isnan(vload4(0, in)).y + fast_length(vload2(0, in));
}

#define INTEGER_KERNEL(type) \
    kernel void every_##type(global const type *in, global type *out) { \
        CALL1(abs) CALL1(clz) CALL1(ctz) CALL1(popcount) CALL1(convert_char_sat) CALL1(convert_uint_sat) \
        CALL2(abs_diff) CALL2(add_sat) CALL2(sub_sat) CALL2(hadd) CALL2(rhadd) CALL2(mul_hi) CALL2(rotate) \
        CALL2(min) CALL2(max) CALL3(clamp) CALL3(mad_hi) CALL3(mad_sat) CALL3(bitselect) CALL3(select) \
        *out = upsample((short)in[0], (ushort)in[1]) + \
               mad24((int)in[0], (int)in[1], mul24((uint)in[2], 3U) != 0); \
    }
INTEGER_KERNEL(int)
INTEGER_KERNEL(uchar)
INTEGER_KERNEL(ulong)

kernel void every_index(global uint *out, global atomic_uint *counter, uint axis) {
    out[0] = get_work_dim() + get_global_offset(axis) + get_num_groups(axis) + get_enqueued_local_size(axis);
    out[1] = get_global_linear_id() + get_local_linear_id() + get_num_sub_groups() + get_sub_group_id();
    out[2] = get_sub_group_size() + sub_group_broadcast(axis, 1) +
             sub_group_all(out[3]) + sub_group_any(out[4]);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_store_explicit(counter,
                          atomic_load_explicit(counter + 1, memory_order_acquire, memory_scope_device),
                          memory_order_release, memory_scope_device);
    out[5] = atomic_inc(out + 6) + atomic_cmpxchg(out + 7, 0, 1);
}
