/* CUDA's 8-bit floats, E4M3 and E5M2: conversions, and types of one, two and four. */
#ifndef POLYFAT_CUDA_FP8_H
#define POLYFAT_CUDA_FP8_H

#define __CUDA_FP8_H__ /* see driver_types.h */
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

typedef enum __nv_saturation_t {
    __NV_NOSAT,
    __NV_SATFINITE
} __nv_saturation_t;

typedef enum __nv_fp8_interpretation_t {
    __NV_E4M3,
    __NV_E5M2
} __nv_fp8_interpretation_t;

/* gfx942's instructions are for other formats, with no negative zero. */
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 900
#define PFAT_FP8_NVIDIA
#elif defined(__gfx950__) || defined(__gfx1200__) || defined(__gfx1201__)
#define PFAT_FP8_AMD
#endif

/* ---- Narrowing ---- */

PFAT_HOST_DEVICE_INLINE __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                                 __nv_fp8_interpretation_t format) {
    const bool e4m3 = format == __NV_E4M3;
    const float size = __builtin_fabsf(x);
#if defined(PFAT_FP8_NVIDIA)
    if (saturation == __NV_SATFINITE) {
        uint16_t pair;
        if (e4m3)
            asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(x));
        else
            asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(pair) : "f"(x));
        return (__nv_fp8_storage_t)pair;
    }
#elif defined(PFAT_FP8_AMD)
    if (size <= (e4m3 ? 448 : 57344))
        return (__nv_fp8_storage_t)(e4m3 ? __builtin_amdgcn_cvt_pk_fp8_f32(x, x, 0, false)
                                         : __builtin_amdgcn_cvt_pk_bf8_f32(x, x, 0, false));
#endif
    if (x != x)
        return 0x7f;
    const uint32_t dropped = e4m3 ? 20 : 21; /* bits of a float's fraction */
    const uint32_t largest = e4m3 ? 0x7e : 0x7b;
    uint32_t code;
    if (size < (e4m3 ? 0x1p-6F : 0x1p-14F)) {
        code = (uint32_t)__builtin_rintf(size * (e4m3 ? 0x1p9F : 0x1p16F));
    } else {
        const uint32_t rebiased = __builtin_bit_cast(uint32_t, size) - ((e4m3 ? 127U - 7 : 127U - 15) << 23);
        code = (rebiased + (1U << (dropped - 1)) - 1 + (rebiased >> dropped & 1)) >> dropped;
    }
    if (code > largest) /* The next code is E4M3's NaN, and E5M2's infinity. */
        code = largest + (saturation == __NV_NOSAT);
    return (__nv_fp8_storage_t)(__builtin_bit_cast(uint32_t, x) >> 31 << 7 | code);
}

#define PFAT_NARROWING(name, type, as_float)                                                                 \
    PFAT_HOST_DEVICE_INLINE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(                                     \
        type x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {                            \
        return __nv_cvt_float_to_fp8(as_float, saturation, format);                                          \
    }
PFAT_NARROWING(double, double, pfat_detail::narrow<pfat_detail::to_odd>(x))
PFAT_NARROWING(halfraw, __half_raw, __half2float(x))
PFAT_NARROWING(bfloat16raw, __nv_bfloat16_raw, __bfloat162float(x))
#undef PFAT_NARROWING

#define PFAT_NARROWING_TWO(name, type, pair)                                                                 \
    PFAT_HOST_DEVICE_INLINE __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(                                \
        pair v, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {                            \
        return (__nv_fp8x2_storage_t)(__nv_cvt_##name##_to_fp8(type{v.x}, saturation, format) |              \
                                      __nv_cvt_##name##_to_fp8(type{v.y}, saturation, format) << 8);         \
    }
PFAT_NARROWING_TWO(float, float, float2)
PFAT_NARROWING_TWO(double, double, double2)
PFAT_NARROWING_TWO(halfraw, __half_raw, __half2_raw)
PFAT_NARROWING_TWO(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw)
#undef PFAT_NARROWING_TWO

/* ---- Widening, which is exact ---- */

namespace pfat_detail {

/* E5M2 is the top of a half. E4M3 is a half's bits shifted by one, with a bias smaller by 8. */
PFAT_HOST_DEVICE_INLINE float widen_fp8(uint8_t bits, __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2)
        return binary16::widen((uint16_t)(bits << 8));
#if defined(PFAT_FP8_NVIDIA)
    uint32_t halves;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"((uint16_t)bits));
    return binary16::widen((uint16_t)halves);
#elif defined(PFAT_FP8_AMD)
    return __builtin_amdgcn_cvt_f32_fp8(bits, 0);
#else
    return (bits & 0x7f) == 0x7f ? NAN
                                 : 256 * binary16::widen((uint16_t)((bits & 0x80) << 8 | (bits & 0x7f) << 7));
#endif
}

} // namespace pfat_detail
#undef PFAT_FP8_NVIDIA
#undef PFAT_FP8_AMD

PFAT_HOST_DEVICE_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits,
                                                           __nv_fp8_interpretation_t format) {
    return __float2half(pfat_detail::widen_fp8(bits, format));
}

PFAT_HOST_DEVICE_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t bits,
                                                               __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw((uint8_t)bits, format).x,
            __nv_cvt_fp8_to_halfraw((uint8_t)(bits >> 8), format).x};
}

/* ---- The types. Their constructors saturate. ---- */

#define PFAT_EXPLICIT explicit __host__ __device__ __forceinline__
#define PFAT_FROM(type, source, function)                                                                    \
    PFAT_EXPLICIT type(source x) : __x(__nv_cvt_##function(x, __NV_SATFINITE, format)) {}
#define PFAT_TO(type)                                                                                        \
    PFAT_EXPLICIT operator type() const {                                                                    \
        return pfat_detail::to_integer<pfat_detail::rz, type>((float)*this);                                 \
    }
#define PFAT_INTEGER(type, integer)                                                                          \
    PFAT_EXPLICIT type(integer x) : type((float)x) {}                                                        \
    PFAT_TO(integer)

#define PFAT_FP8_TYPES(one, two, four, interpretation)                                                       \
    struct one {                                                                                             \
        static constexpr __nv_fp8_interpretation_t format = interpretation;                                  \
        __nv_fp8_storage_t __x;                                                                              \
        one() = default;                                                                                     \
        PFAT_FROM(one, float, float_to_fp8)                                                                  \
        PFAT_FROM(one, double, double_to_fp8)                                                                \
        PFAT_FROM(one, __half, halfraw_to_fp8)                                                               \
        PFAT_FROM(one, __nv_bfloat16, bfloat16raw_to_fp8)                                                    \
        PFAT_INTEGER(one, short)                                                                             \
        PFAT_INTEGER(one, unsigned short)                                                                    \
        PFAT_INTEGER(one, int)                                                                               \
        PFAT_INTEGER(one, unsigned)                                                                          \
        PFAT_INTEGER(one, long)                                                                              \
        PFAT_INTEGER(one, unsigned long)                                                                     \
        PFAT_INTEGER(one, long long)                                                                         \
        PFAT_INTEGER(one, unsigned long long)                                                                \
        PFAT_TO(char)                                                                                        \
        PFAT_TO(signed char)                                                                                 \
        PFAT_TO(unsigned char)                                                                               \
        PFAT_EXPLICIT operator float() const {                                                               \
            return pfat_detail::widen_fp8(__x, format);                                                      \
        }                                                                                                    \
        PFAT_EXPLICIT operator double() const {                                                              \
            return (float)*this;                                                                             \
        }                                                                                                    \
        PFAT_EXPLICIT operator __half() const {                                                              \
            return __float2half((float)*this);                                                               \
        }                                                                                                    \
        PFAT_EXPLICIT operator __nv_bfloat16() const {                                                       \
            return __float2bfloat16((float)*this);                                                           \
        }                                                                                                    \
        PFAT_EXPLICIT operator bool() const {                                                                \
            return (__x & 0x7f) != 0;                                                                        \
        }                                                                                                    \
    };                                                                                                       \
    struct two {                                                                                             \
        static constexpr __nv_fp8_interpretation_t format = interpretation;                                  \
        __nv_fp8x2_storage_t __x;                                                                            \
        two() = default;                                                                                     \
        PFAT_FROM(two, float2, float2_to_fp8x2)                                                              \
        PFAT_FROM(two, double2, double2_to_fp8x2)                                                            \
        PFAT_FROM(two, __half2, halfraw2_to_fp8x2)                                                           \
        PFAT_FROM(two, __nv_bfloat162, bfloat16raw2_to_fp8x2)                                                \
        PFAT_EXPLICIT operator __half2() const {                                                             \
            return __nv_cvt_fp8x2_to_halfraw2(__x, format);                                                  \
        }                                                                                                    \
        PFAT_EXPLICIT operator float2() const {                                                              \
            return __half22float2((__half2) * this);                                                         \
        }                                                                                                    \
    };                                                                                                       \
    struct four {                                                                                            \
        __nv_fp8x4_storage_t __x;                                                                            \
        four() = default;                                                                                    \
        PFAT_EXPLICIT four(two low, two high) : __x(low.__x | (unsigned)high.__x << 16) {}                   \
        PFAT_EXPLICIT four(__half2 low, __half2 high) : four(two(low), two(high)) {}                         \
        PFAT_EXPLICIT four(__nv_bfloat162 low, __nv_bfloat162 high) : four(two(low), two(high)) {}           \
        PFAT_EXPLICIT four(float4 v) : four(two(float2{v.x, v.y}), two(float2{v.z, v.w})) {}                 \
        PFAT_EXPLICIT four(double4 v) : four(two(double2{v.x, v.y}), two(double2{v.z, v.w})) {}              \
        PFAT_EXPLICIT four(double4_16a v) : four(double4{v.x, v.y, v.z, v.w}) {}                             \
        PFAT_EXPLICIT four(double4_32a v) : four(double4{v.x, v.y, v.z, v.w}) {}                             \
        PFAT_EXPLICIT operator float4() const {                                                              \
            const auto part = [this](int i) {                                                                \
                return pfat_detail::widen_fp8((uint8_t)(__x >> 8 * i), interpretation);                      \
            };                                                                                               \
            return {part(0), part(1), part(2), part(3)};                                                     \
        }                                                                                                    \
    };
PFAT_FP8_TYPES(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
PFAT_FP8_TYPES(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)
#undef PFAT_FP8_TYPES
#undef PFAT_INTEGER
#undef PFAT_TO
#undef PFAT_FROM
#undef PFAT_EXPLICIT

#endif
