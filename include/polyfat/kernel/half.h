/* 16-bit floats as plain bits, so that they need no vendor header. Narrowing rounds to nearest, ties to even;
 * a NaN stays a NaN. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_HALF_H
#define POLYFAT_KERNEL_HALF_H

PFAT_DEVICE_INLINE uint16_t pfat_float_to_f16(float x) {
#if PFAT_TARGET_NVIDIA
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
#elif PFAT_TARGET_AMD
    return __builtin_bit_cast(uint16_t, (_Float16)x);
#else /* The half type is optional in SPIR-V. */
    const uint32_t sign = __float_as_uint(x) >> 16 & 0x8000;
    const uint32_t magnitude = __float_as_uint(x) & 0x7fffffff;
    if (magnitude >= 0x47800000) /* 65536 and up, or NaN */
        return (uint16_t)(sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (magnitude < 0x38800000) /* Subnormal: floats next to 0.5 have just its spacing, so adding rounds. */
        return (uint16_t)(sign | (__float_as_uint(__fadd_rn(fabsf(x), 0.5F)) & 0x7ff));
    const uint32_t rebiased = magnitude - ((127 - 15) << 23);
    return (uint16_t)(sign | (rebiased + 0xfff + (rebiased >> 13 & 1)) >> 13);
#endif
}

PFAT_DEVICE_INLINE float pfat_f16_to_float(uint16_t bits) {
#if PFAT_TARGET_NVIDIA
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
#elif PFAT_TARGET_AMD
    return (float)__builtin_bit_cast(_Float16, bits);
#else
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const uint32_t wide =
        magnitude < 0x400 ? __float_as_uint((float)magnitude * 0x1p-24F) : (magnitude << 13) + (rebias << 23);
    return __uint_as_float((bits & 0x8000U) << 16 | wide);
#endif
}

PFAT_DEVICE_INLINE uint16_t pfat_float_to_bf16(float x) {
#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
#else
    const uint32_t bits = __float_as_uint(x);
    return (uint16_t)((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

PFAT_DEVICE_INLINE float pfat_bf16_to_float(uint16_t bits) {
    return __uint_as_float((uint32_t)bits << 16);
}

#endif
