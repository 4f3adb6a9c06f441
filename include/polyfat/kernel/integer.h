/* CUDA's integer and bit intrinsics. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_INTEGER_H
#define POLYFAT_KERNEL_INTEGER_H

#ifdef PFAT_CUDA_DIALECT
/* CUDA's own overloads, so that a call picks the same one of them, of std::min and of a program's own. */
#define PFAT_MIN_MAX(result, first, second)                                                                  \
    PFAT_HOST_DEVICE_INLINE result min(first a, second b) {                                                  \
        return __builtin_elementwise_min((result)a, (result)b);                                              \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE result max(first a, second b) {                                                  \
        return __builtin_elementwise_max((result)a, (result)b);                                              \
    }
#define PFAT_MIXED_MIN_MAX(narrow, wide)                                                                     \
    PFAT_MIN_MAX(narrow, narrow, narrow)                                                                     \
    PFAT_MIN_MAX(wide, wide, wide)                                                                           \
    PFAT_MIN_MAX(wide, narrow, wide)                                                                         \
    PFAT_MIN_MAX(wide, wide, narrow)
PFAT_MIXED_MIN_MAX(int, unsigned)
PFAT_MIXED_MIN_MAX(long, unsigned long)
PFAT_MIXED_MIN_MAX(long long, unsigned long long)
PFAT_MIXED_MIN_MAX(float, double)
#undef PFAT_MIXED_MIN_MAX
#undef PFAT_MIN_MAX
#else
/* Mixed operands, as in min(threadIdx.x, n), get the usual arithmetic conversions. */
template <typename First, typename Second> PFAT_DEVICE_INLINE auto min(First a, Second b) {
    using Value = decltype(a + b);
    return __builtin_elementwise_min((Value)a, (Value)b);
}

template <typename First, typename Second> PFAT_DEVICE_INLINE auto max(First a, Second b) {
    using Value = decltype(a + b);
    return __builtin_elementwise_max((Value)a, (Value)b);
}
#endif

#define PFAT_NAMED_MIN_MAX(prefix, type)                                                                     \
    template <int = 0> PFAT_HOST_DEVICE_INLINE type prefix##min(type a, type b) {                            \
        return a < b ? a : b;                                                                                \
    }                                                                                                        \
    template <int = 0> PFAT_HOST_DEVICE_INLINE type prefix##max(type a, type b) {                            \
        return a > b ? a : b;                                                                                \
    }
PFAT_NAMED_MIN_MAX(u, unsigned)
PFAT_NAMED_MIN_MAX(ll, long long)
PFAT_NAMED_MIN_MAX(ull, unsigned long long)
#undef PFAT_NAMED_MIN_MAX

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

PFAT_INTRINSIC long labs(long x) {
    return abs(x);
}

PFAT_INTRINSIC long long llabs(long long x) {
    return abs(x);
}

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

PFAT_INTRINSIC unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
#if PFAT_TARGET_SPIRV /* which has no 128-bit integers */
    __device__
        __attribute__((const)) unsigned long pfat_mul_hi(unsigned long, unsigned long) __asm("_Z6mul_himm");
    return pfat_mul_hi(a, b);
#else
    return (unsigned long long)((unsigned __int128)a * b >> 64);
#endif
}

PFAT_INTRINSIC long long __mul64hi(long long a, long long b) {
    const unsigned long long x = (unsigned long long)a, y = (unsigned long long)b;
    return (long long)(__umul64hi(x, y) - (a < 0 ? y : 0) - (b < 0 ? x : 0));
}

PFAT_INTRINSIC int __mul24(int a, int b) {
    return (int)((unsigned)((int)((unsigned)a << 8) >> 8) * (unsigned)((int)((unsigned)b << 8) >> 8));
}

PFAT_INTRINSIC unsigned __umul24(unsigned a, unsigned b) {
    return (a & 0xffffff) * (b & 0xffffff);
}

PFAT_INTRINSIC unsigned __brev(unsigned x) {
    return __builtin_bitreverse32(x);
}

PFAT_INTRINSIC unsigned long long __brevll(unsigned long long x) {
    return __builtin_bitreverse64(x);
}

/* Each of the selector's four low digits picks one of the eight bytes of y:x. */
PFAT_INTRINSIC unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
#if PFAT_TARGET_NVIDIA
    return (unsigned)__nvvm_prmt((int)x, (int)y, (int)(selector & 0x7777));
#elif PFAT_TARGET_AMD
    return __builtin_amdgcn_perm(
        y, x, (selector & 7) | (selector & 0x70) << 4 | (selector & 0x700) << 8 | (selector & 0x7000) << 12);
#else
    const uint64_t bytes = (uint64_t)y << 32 | x;
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
#endif
}

PFAT_INTRINSIC unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) << umin(shift, 32) >> 32);
}

PFAT_INTRINSIC unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) >> umin(shift, 32));
}

PFAT_INTRINSIC unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}

PFAT_INTRINSIC unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

/* The place of the offset-th set bit, counting up or down from `base`; all ones if there is none. */
PFAT_INTRINSIC unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0)
        return base < 32 && (mask >> base & 1) ? base : ~0U;
    const int step = offset > 0 ? 1 : -1;
    for (unsigned place = base; place < 32; place += (unsigned)step)
        if ((mask >> place & 1) && (offset -= step) == 0)
            return place;
    return ~0U;
}

PFAT_INTRINSIC int __hadd(int a, int b) {
    return (a & b) + ((a ^ b) >> 1);
}

PFAT_INTRINSIC int __rhadd(int a, int b) {
    return (a | b) - ((a ^ b) >> 1);
}

PFAT_INTRINSIC unsigned __uhadd(unsigned a, unsigned b) {
    return (a & b) + ((a ^ b) >> 1);
}

PFAT_INTRINSIC unsigned __urhadd(unsigned a, unsigned b) {
    return (a | b) - ((a ^ b) >> 1);
}

PFAT_INTRINSIC unsigned __sad(int a, int b, unsigned sum) {
    return sum + (unsigned)max(a, b) - (unsigned)min(a, b);
}

PFAT_INTRINSIC unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + max(a, b) - min(a, b);
}

PFAT_INTRINSIC unsigned short __nv_bswap16(unsigned short x) {
    return __builtin_bswap16(x);
}

PFAT_INTRINSIC unsigned __nv_bswap32(unsigned x) {
    return __builtin_bswap32(x);
}

PFAT_INTRINSIC unsigned long long __nv_bswap64(unsigned long long x) {
    return __builtin_bswap64(x);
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

PFAT_INTRINSIC int __double2hiint(double x) {
    return (int)(__double_as_longlong(x) >> 32);
}

PFAT_INTRINSIC int __double2loint(double x) {
    return (int)__double_as_longlong(x);
}

PFAT_INTRINSIC double __hiloint2double(int high, int low) {
    return __builtin_bit_cast(double, (uint64_t)(unsigned)high << 32 | (unsigned)low);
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

/* sum + the dot product of a's two halves with the two low or high bytes of b. */
#define PFAT_DOT_PRODUCTS(word, half, byte, halves, bytes)                                                   \
    PFAT_INTRINSIC word __dp2a_lo(word a, word b, word sum) {                                                \
        return (word)((unsigned)sum + (unsigned)((half)a * (byte)b + (half)(a >> 16) * (byte)(b >> 8)));     \
    }                                                                                                        \
    PFAT_INTRINSIC word __dp2a_hi(word a, word b, word sum) {                                                \
        return __dp2a_lo(a, b >> 16, sum);                                                                   \
    }                                                                                                        \
    PFAT_INTRINSIC word __dp2a_lo(halves a, bytes b, word sum) {                                             \
        return __dp2a_lo(__builtin_bit_cast(word, a), __builtin_bit_cast(word, b), sum);                     \
    }                                                                                                        \
    PFAT_INTRINSIC word __dp2a_hi(halves a, bytes b, word sum) {                                             \
        return __dp2a_hi(__builtin_bit_cast(word, a), __builtin_bit_cast(word, b), sum);                     \
    }                                                                                                        \
    PFAT_INTRINSIC word __dp4a(bytes a, bytes b, word sum) {                                                 \
        return __dp4a(__builtin_bit_cast(word, a), __builtin_bit_cast(word, b), sum);                        \
    }
PFAT_DOT_PRODUCTS(int, int16_t, int8_t, short2, char4)
PFAT_DOT_PRODUCTS(unsigned, uint16_t, uint8_t, ushort2, uchar4)
#undef PFAT_DOT_PRODUCTS

#endif
