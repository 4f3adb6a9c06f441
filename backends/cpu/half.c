/* Converting half and bfloat16 numbers, which not every C compiler's run-time library does. */
#include "backends/cpu/imports.h"

#include <math.h>
#include <string.h>

enum {
    SIGN = 0x8000,
    HALF_FRACTION_BITS = 10,
    BFLOAT_FRACTION_BITS = 7
};

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float pf_cpu_half_to_float(float half) {
    uint32_t bits;
    memcpy(&bits, &half, sizeof bits);
    const uint32_t magnitude = (bits & (SIGN - 1)) << 13;
    const float value =
        magnitude >= 0x0f800000 ? from_bits(magnitude | 0x7f800000) : from_bits(magnitude) * 0x1p112F;
    return bits & SIGN ? -value : value;
}

/* Rounds once, to the nearest and to even. */
static float narrow(double value, int fraction_bits) {
    const uint32_t infinity = (SIGN - 1) >> fraction_bits << fraction_bits;
    const int lowest_exponent = 2 - (1 << (14 - fraction_bits));
    const uint32_t sign = signbit(value) ? SIGN : 0;
    if (!isfinite(value))
        return from_bits(sign | infinity | (isnan(value) ? 1U << (fraction_bits - 1) : 0));
    const int exponent = value != 0 && ilogb(value) > lowest_exponent ? ilogb(value) : lowest_exponent;
    const uint32_t bits = ((uint32_t)(exponent - lowest_exponent) << fraction_bits) +
                          (uint32_t)rint(ldexp(fabs(value), fraction_bits - exponent));
    return from_bits(sign | (bits < infinity ? bits : infinity));
}

float pf_cpu_float_to_half(float value) {
    return narrow(value, HALF_FRACTION_BITS);
}

float pf_cpu_double_to_half(double value) {
    return narrow(value, HALF_FRACTION_BITS);
}

float pf_cpu_float_to_bfloat(float value) {
    return narrow(value, BFLOAT_FRACTION_BITS);
}

float pf_cpu_double_to_bfloat(double value) {
    return narrow(value, BFLOAT_FRACTION_BITS);
}
