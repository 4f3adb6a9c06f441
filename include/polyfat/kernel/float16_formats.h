/* Arithmetic on the bits of the two 16-bit formats. Include cuda_fp16.h or cuda_bf16.h, not this file. */
#ifndef POLYFAT_KERNEL_FLOAT16_FORMATS_H
#define POLYFAT_KERNEL_FLOAT16_FORMATS_H

#if !defined(POLYFAT_KERNEL_H) && !defined(__CUDA__) && !defined(__HIP__)
#error "CUDA's 16-bit and 8-bit floats are only for .cu files; give polyfat cc -x cu for this one"
#endif

#include "../kernel.h"

namespace pfat_detail {

struct binary16 {
    typedef _Float16 scalar;
    typedef _Float16 pair __attribute__((ext_vector_type(2)));
    static constexpr bool has_arithmetic = !PFAT_TARGET_CPU;

    PFAT_HOST_DEVICE_INLINE float widen(uint16_t bits) {
        return (float)__builtin_bit_cast(_Float16, bits);
    }
    PFAT_HOST_DEVICE_INLINE uint16_t nearest(float x) {
        return __builtin_bit_cast(uint16_t, (_Float16)x);
    }
};

struct bfloat16 {
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 800
    typedef __bf16 scalar;
    typedef __bf16 pair __attribute__((ext_vector_type(2)));
    static constexpr bool has_arithmetic = true;
#else
    static constexpr bool has_arithmetic = false;
#endif

    PFAT_HOST_DEVICE_INLINE float widen(uint16_t bits) {
        return __builtin_bit_cast(float, (uint32_t)bits << 16);
    }
    PFAT_HOST_DEVICE_INLINE uint16_t nearest(float x) {
#if (PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 800) || defined(__gfx950__)
        return __builtin_bit_cast(uint16_t, (__bf16)x);
#else
        const uint32_t bits = __builtin_bit_cast(uint32_t, x);
        return (uint16_t)(x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
    }
};

template <typename Format, rounding mode> PFAT_HOST_DEVICE_INLINE uint16_t round_to(float x) {
    const uint16_t bits = Format::nearest(x);
    return adjust_bits<mode>(bits, compare(x, Format::widen(bits)));
}

enum operation {
    plus,
    minus,
    times
};

template <operation which, bool may_fuse, typename Real>
PFAT_HOST_DEVICE_INLINE Real operate(Real a, Real b) {
    if constexpr (may_fuse) {
        return which == plus ? a + b : which == minus ? a - b : a * b;
    } else {
        PFAT_UNFUSED
        return which == plus ? a + b : which == minus ? a - b : a * b;
    }
}

/* The hardware's type for one number, if `Bits` has 16 bits, or for two. */
template <typename Format> __host__ __device__ typename Format::scalar hardware_type(uint16_t);
template <typename Format> __host__ __device__ typename Format::pair hardware_type(uint32_t);

template <typename Function, typename... Bits>
PFAT_HOST_DEVICE_INLINE uint32_t on_both(Function function, Bits... bits) {
    return function((uint16_t)bits...) | (uint32_t)function((uint16_t)(bits >> 16)...) << 16;
}

/* A float has over twice the precision of either format, so rounding to it first changes nothing. */
template <typename Format, operation which, bool may_fuse, typename Bits>
PFAT_HOST_DEVICE_INLINE Bits arithmetic(Bits a, Bits b) {
    if constexpr (Format::has_arithmetic) {
        typedef decltype(hardware_type<Format>(a)) Real;
        return __builtin_bit_cast(
            Bits, (operate<which, may_fuse>(__builtin_bit_cast(Real, a), __builtin_bit_cast(Real, b))));
    } else if constexpr (sizeof(Bits) == 4) {
        return on_both([](uint16_t x, uint16_t y) { return arithmetic<Format, which, may_fuse>(x, y); }, a,
                       b);
    } else {
        return Format::nearest(operate<which, false>(Format::widen(a), Format::widen(b)));
    }
}

template <typename Format, typename Bits> PFAT_DEVICE_INLINE Bits fused(Bits a, Bits b, Bits c) {
    if constexpr (Format::has_arithmetic) {
        typedef decltype(hardware_type<Format>(a)) Real;
        return __builtin_bit_cast(Bits, __builtin_elementwise_fma(__builtin_bit_cast(Real, a),
                                                                  __builtin_bit_cast(Real, b),
                                                                  __builtin_bit_cast(Real, c)));
    } else if constexpr (sizeof(Bits) == 4) {
        return on_both([](uint16_t x, uint16_t y, uint16_t z) { return fused<Format>(x, y, z); }, a, b, c);
    } else {
        /* The product is exact in a float, unless it is out of range. */
        const float x = Format::widen(a), y = Format::widen(b), z = Format::widen(c);
        const float product = multiply<rn>(x, y);
        if (x != 0 && y != 0 && !(fabsf(product) >= 0x1p-126F && fabsf(product) < INFINITY))
            return Format::nearest(multiply_add<to_odd>(x, y, z));
        return Format::nearest(add<to_odd>(product, z));
    }
}

/* A NaN loses to a number, and -0 is less than +0. */
template <typename Format, bool greater> PFAT_HOST_DEVICE_INLINE uint16_t extreme(uint16_t a, uint16_t b) {
    const float x = Format::widen(a), y = Format::widen(b);
    if (x == y)
        return greater ? a & b : a | b;
    return (greater ? x > y : x < y) || y != y ? a : b;
}

} // namespace pfat_detail

#endif
