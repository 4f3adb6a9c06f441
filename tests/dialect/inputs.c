#include "inputs.h"

#include "tests/support/support.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* clang-format off */
static const float edge_floats[EDGE_COUNT] = {
    0, -0.0F, 1, -1, INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, FLT_MIN, 0x1p-149F, -0x1.8p-140F, 0.5F, -0.5F, 2,
    -2.5F, 3, 0x1.fffffep-2F, 0x1.000002p0F, 0x1p31F, -0x1p31F, 0x1p32F, 0x1p63F, 0x1p64F, 65520, 0x1p-25F, 464,
    88.7F, -103, 0x1.921fb6p1F, 1e22F, 61440};
static const double edge_doubles[EDGE_COUNT] = {
    0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, DBL_MAX, -DBL_MAX, DBL_MIN, 0x1p-1074, -0x1.8p-1060, 0.5, -0.5, 2, -2.5,
    3, 0x1.fffffffffffffp-2, 0x1.0000000000001p0, 0x1p31 - 0.5, -0x1p31 - 0.5, 0x1p32, 0x1p63, 0x1p64,
    0x1.0020000000001p0, 0x1.0100000000001p0, 0x1.ffffffp127, 709.7, -744, 0x1.921fb54442d18p1, 1e22, 0x1p-150};
static const uint64_t edge_integers[EDGE_COUNT] = {
    0, 1, 2, 3, 7, 31, 32, 33, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 65520, 0x800000, 0xffffff, 0x1000001,
    0x7f7f7f7f, 0x80808080, 0x7fff8000, 0x80007fff, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000001,
    0x20000000000001, 0x101000000000001, INT64_MAX, 0x8000000000000000, UINT64_MAX - 1, UINT64_MAX};
static const uint16_t edge_halves[EDGE_COUNT] = {
    0, 0x8000, 0x3c00, 0xbc00, 0x7c00, 0xfc00, 0x7fff, 0x7bff, 0xfbff, 0x0400, 0x0001, 0x83ff, 0x3800, 0xb800, 0x4000,
    0xc100, 0x4200, 0x37ff, 0x3c01, 0x57f8, 0x5800, 0xd804, 0x5c00, 0x7800, 0xf800, 0x1000, 0x5f40, 0x4980, 0xcc00,
    0x4248, 0x3e00, 0x7b80};
static const uint16_t edge_bfloats[EDGE_COUNT] = {
    0, 0x8000, 0x3f80, 0xbf80, 0x7f80, 0xff80, 0x7fff, 0x7f7f, 0xff7f, 0x0080, 0x0001, 0x807f, 0x3f00, 0xbf00, 0x4000,
    0xc020, 0x4040, 0x3eff, 0x3f81, 0x4f00, 0xcf00, 0x4f80, 0x5f00, 0x5f80, 0x4700, 0x3b80, 0x43e8, 0x42b1, 0xc2b0,
    0x4049, 0x3fc0, 0x4780};
/* clang-format on */

/* In the ranges where functions do something, across the format's exponents, and with few bits, to make ties.
 */
static double random_real(uint64_t *state, int exponents) {
    const double unit = ldexp((double)(next_random(state) >> 11), -52) - 1;
    switch (next_random(state) % 8) {
    case 0:
        return unit;
    case 1:
        return fabs(unit);
    case 2:
        return unit * 8;
    case 3:
        return unit * 30;
    case 4:
        return unit * 180;
    case 5:
        return ldexp(rint(unit * 4096), (int)(next_random(state) % 24) - 20);
    case 6:
        return ldexp(unit, (int)(next_random(state) % 70));
    default:
        return ldexp(unit, (int)(next_random(state) % (unsigned)(2 * exponents)) - exponents);
    }
}

/* A finite number: any at all, or one near 1. */
static uint32_t random_16_bits(uint64_t *state, uint32_t one, uint32_t infinity) {
    const uint32_t sign = next_random(state) & 0x8000;
    const uint32_t spread = 8 * (infinity & -infinity);
    return sign | (uint32_t)(next_random(state) % 2 ? next_random(state) % infinity
                                                    : one - (spread / 2) + (next_random(state) % spread));
}

static uint32_t random_pair(uint64_t *state, uint32_t one, uint32_t infinity) {
    const uint32_t low = random_16_bits(state, one, infinity);
    return low | random_16_bits(state, one, infinity) << 16;
}

void make_inputs(operands inputs[INPUT_COUNT]) {
    uint64_t state = 1;
    memset(inputs, 0, INPUT_COUNT * sizeof *inputs);
    for (unsigned thread = 0; thread < INPUT_COUNT; thread++) {
        operands *in = &inputs[thread];
        const unsigned edges[4] = {thread % EDGE_COUNT, thread / EDGE_COUNT,
                                   (unsigned)(next_random(&state) % EDGE_COUNT), thread % EDGE_COUNT};
        for (unsigned i = 0; i < 3; i++) {
            if (thread < EDGE_COUNT * EDGE_COUNT) {
                in->integers[i] = edge_integers[edges[i]];
                in->words[i] = (uint32_t)in->integers[i];
                in->doubles[i] = edge_doubles[edges[i]];
                in->floats[i] = edge_floats[edges[i]];
                in->halves[i] = edge_halves[edges[i]] | (uint32_t)edge_halves[edges[i + 1]] << 16;
                in->bfloats[i] = edge_bfloats[edges[i]] | (uint32_t)edge_bfloats[edges[i + 1]] << 16;
            } else {
                in->words[i] = (uint32_t)next_random(&state);
                in->integers[i] = next_random(&state);
                in->integers[i] >>= thread % 2 ? next_random(&state) % 64 : 0;
                in->doubles[i] = random_real(&state, 1023);
                in->floats[i] = (float)random_real(&state, 127);
                in->halves[i] = random_pair(&state, 0x3c00, 0x7c00);
                in->bfloats[i] = random_pair(&state, 0x3f80, 0x7f80);
            }
        }
    }
}
