/* CUDA's integer and bit intrinsics. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_INTEGER_H
#define POLYFAT_KERNEL_INTEGER_H

/* Mixed operands, as in min(threadIdx.x, n), get the usual arithmetic conversions. */
template <typename First, typename Second> PFAT_DEVICE_INLINE auto min(First a, Second b) {
    using Value = decltype(a + b);
    return __builtin_elementwise_min((Value)a, (Value)b);
}

template <typename First, typename Second> PFAT_DEVICE_INLINE auto max(First a, Second b) {
    using Value = decltype(a + b);
    return __builtin_elementwise_max((Value)a, (Value)b);
}

#define PFAT_ABS(type)                                                                                       \
    PFAT_DEVICE_INLINE type abs(type x) {                                                                    \
        return __builtin_elementwise_abs(x);                                                                 \
    }
PFAT_ABS(int)
PFAT_ABS(long)
PFAT_ABS(long long)
PFAT_ABS(float)
PFAT_ABS(double)
#undef PFAT_ABS

PFAT_DEVICE_INLINE int __popc(unsigned x) {
    return __builtin_popcount(x);
}

PFAT_DEVICE_INLINE int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}

PFAT_DEVICE_INLINE int __clz(int x) {
    return __builtin_clzg((unsigned)x, 32);
}

PFAT_DEVICE_INLINE int __clzll(long long x) {
    return __builtin_clzg((unsigned long long)x, 64);
}

PFAT_DEVICE_INLINE int __ffs(int x) {
    return __builtin_ffs(x);
}

PFAT_DEVICE_INLINE int __ffsll(long long x) {
    return __builtin_ffsll(x);
}

PFAT_DEVICE_INLINE int __mulhi(int a, int b) {
    return (int)((int64_t)a * b >> 32);
}

PFAT_DEVICE_INLINE unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((uint64_t)a * b >> 32);
}

#define PFAT_REINTERPRET(name, from, to)                                                                     \
    PFAT_DEVICE_INLINE to name(from x) {                                                                     \
        return __builtin_bit_cast(to, x);                                                                    \
    }
PFAT_REINTERPRET(__float_as_int, float, int)
PFAT_REINTERPRET(__float_as_uint, float, unsigned)
PFAT_REINTERPRET(__int_as_float, int, float)
PFAT_REINTERPRET(__uint_as_float, unsigned, float)
PFAT_REINTERPRET(__double_as_longlong, double, long long)
PFAT_REINTERPRET(__longlong_as_double, long long, double)
#undef PFAT_REINTERPRET

template <typename Value> PFAT_DEVICE_INLINE Value __ldg(const Value *address) {
    return *address;
}

/* sum + the dot product of the four signed bytes of a and b, wrapping on overflow. */
PFAT_DEVICE_INLINE int __dp4a(int a, int b, int sum) {
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 610
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#elif PFAT_TARGET_AMD && !defined(__SPIRV__) && __has_builtin(__builtin_amdgcn_sudot4)
    return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#elif PFAT_TARGET_AMD && !defined(__SPIRV__) && __has_builtin(__builtin_amdgcn_sdot4)
    return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
    int dot = 0;
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8)
        dot += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return (int)((unsigned)sum + (unsigned)dot);
#endif
}

PFAT_DEVICE_INLINE unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}

#endif
