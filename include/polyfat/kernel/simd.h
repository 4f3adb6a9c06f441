/* CUDA's functions on the bytes or halves of a word, and those for dynamic programming.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_SIMD_H
#define POLYFAT_KERNEL_SIMD_H

#include "integer.h"

namespace pfat_detail {

template <typename Part> PFAT_DEVICE_INLINE int clamp_to(int x) {
    constexpr int lowest = (Part)-1 < 0 ? -(1 << (8 * sizeof(Part) - 1)) : 0;
    return min(max(x, lowest), lowest + (1 << 8 * sizeof(Part)) - 1);
}

template <typename Part, typename Operation>
PFAT_DEVICE_INLINE unsigned each_part(unsigned a, unsigned b, unsigned c, Operation operation) {
    unsigned result = 0;
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part))
        result |= ((unsigned)operation((Part)(a >> shift), (Part)(b >> shift), (Part)(c >> shift)) &
                   ((1U << 8 * sizeof(Part)) - 1))
                  << shift;
    return result;
}

template <typename Part> PFAT_DEVICE_INLINE unsigned sum_of_differences(unsigned a, unsigned b) {
    unsigned sum = 0;
#pragma unroll
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part))
        sum += (unsigned)abs((Part)(a >> shift) - (Part)(b >> shift));
    return sum;
}

} // namespace pfat_detail

/* `expression` makes one part of the result from the parts a, b and c, which are of the type `Part`. */
#define PFAT_PARTS(part, x, y, z, expression)                                                                \
    typedef part Part;                                                                                       \
    return pfat_detail::each_part<Part>(                                                                     \
        x, y, z, [](int a, [[maybe_unused]] int b, [[maybe_unused]] int c) { return expression; })
#define PFAT_UNARY(name, expression)                                                                         \
    PFAT_INTRINSIC unsigned __v##name##2(unsigned x) {                                                       \
        PFAT_PARTS(int16_t, x, 0, 0, expression);                                                            \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __v##name##4(unsigned x) {                                                       \
        PFAT_PARTS(int8_t, x, 0, 0, expression);                                                             \
    }
#define PFAT_BINARY(name, kind, expression)                                                                  \
    PFAT_INTRINSIC unsigned __v##name##2(unsigned x, unsigned y) {                                           \
        PFAT_PARTS(kind##16_t, x, y, 0, expression);                                                         \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __v##name##4(unsigned x, unsigned y) {                                           \
        PFAT_PARTS(kind##8_t, x, y, 0, expression);                                                          \
    }
#define PFAT_COMPARISON(name, kind, operator)                                                                \
    PFAT_BINARY(cmp##name, kind, a operator b ? -1 : 0)                                                      \
    PFAT_BINARY(set##name, kind, a operator b ? 1 : 0)
#define PFAT_EITHER_SIGN(sign, kind)                                                                         \
    PFAT_BINARY(absdiff##sign, kind, abs(a - b))                                                             \
    PFAT_BINARY(add##sign##s, kind, pfat_detail::clamp_to<Part>(a + b))                                      \
    PFAT_BINARY(sub##sign##s, kind, pfat_detail::clamp_to<Part>(a - b))                                      \
    PFAT_BINARY(avg##sign, kind, (a + b + (a + b >= 0)) >> 1)                                                \
    PFAT_BINARY(max##sign, kind, max(a, b))                                                                  \
    PFAT_BINARY(min##sign, kind, min(a, b))                                                                  \
    PFAT_COMPARISON(ge##sign, kind, >=)                                                                      \
    PFAT_COMPARISON(gt##sign, kind, >)                                                                       \
    PFAT_COMPARISON(le##sign, kind, <=)                                                                      \
    PFAT_COMPARISON(lt##sign, kind, <)                                                                       \
    PFAT_INTRINSIC unsigned __vsad##sign##2(unsigned x, unsigned y) {                                        \
        return pfat_detail::sum_of_differences<kind##16_t>(x, y);                                            \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __vsad##sign##4(unsigned x, unsigned y) {                                        \
        return pfat_detail::sum_of_differences<kind##8_t>(x, y);                                             \
    }
PFAT_UNARY(abs, abs(a))
PFAT_UNARY(absss, pfat_detail::clamp_to<Part>(abs(a)))
PFAT_UNARY(neg, -a)
PFAT_UNARY(negss, pfat_detail::clamp_to<Part>(-a))
PFAT_BINARY(add, uint, a + b)
PFAT_BINARY(sub, uint, a - b)
PFAT_BINARY(haddu, uint, (a + b) >> 1)
PFAT_COMPARISON(eq, uint, ==)
PFAT_COMPARISON(ne, uint, !=)
PFAT_EITHER_SIGN(s, int)
PFAT_EITHER_SIGN(u, uint)

#define PFAT_THREE_WAY(pick, name, type, halves, part, floor)                                                \
    PFAT_INTRINSIC type __vi##pick##3_##name(type a, type b, type c) {                                       \
        return max(pick(pick(a, b), c), (type)(floor));                                                      \
    }                                                                                                        \
    PFAT_INTRINSIC type __viadd##pick##_##name(type a, type b, type c) {                                     \
        return max(pick((type)((unsigned)a + (unsigned)b), c), (type)(floor));                               \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __vi##pick##3_##halves(unsigned x, unsigned y, unsigned z) {                     \
        PFAT_PARTS(part, x, y, z, max(pick(pick(a, b), c), floor));                                          \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __viadd##pick##_##halves(unsigned x, unsigned y, unsigned z) {                   \
        PFAT_PARTS(part, x, y, z, max(pick((int)(Part)(a + b), c), floor));                                  \
    }
/* Also says, for each part, whether the first operand was picked. */
#define PFAT_WITH_CHOICE(pick, operator, sign, type, part)                                                   \
    PFAT_INTRINSIC type __vib##pick##_##sign##32(type a, type b, bool *first) {                              \
        *first = a operator b;                                                                               \
        return pick(a, b);                                                                                   \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __vib##pick##_##sign##16x2(unsigned a, unsigned b, bool *high, bool *low) {      \
        *high = (part)(a >> 16) operator(part)(b >> 16);                                                     \
        *low = (part)a operator(part) b;                                                                     \
        return __v##pick##sign##2(a, b);                                                                     \
    }
#define PFAT_PICKING(pick, operator)                                                                         \
    PFAT_THREE_WAY(pick, s32, int, s16x2, int16_t, INT32_MIN)                                                \
    PFAT_THREE_WAY(pick, s32_relu, int, s16x2_relu, int16_t, 0)                                              \
    PFAT_THREE_WAY(pick, u32, unsigned, u16x2, uint16_t, 0)                                                  \
    PFAT_WITH_CHOICE(pick, operator, s, int, int16_t)                                                        \
    PFAT_WITH_CHOICE(pick, operator, u, unsigned, uint16_t)                                                  \
    PFAT_INTRINSIC int __vi##pick##_s32_relu(int a, int b) {                                                 \
        return max(pick(a, b), 0);                                                                           \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned __vi##pick##_s16x2_relu(unsigned x, unsigned y) {                                \
        PFAT_PARTS(int16_t, x, y, 0, max(pick(a, b), 0));                                                    \
    }
PFAT_PICKING(max, >=)
PFAT_PICKING(min, <=)

#undef PFAT_PICKING
#undef PFAT_WITH_CHOICE
#undef PFAT_THREE_WAY
#undef PFAT_EITHER_SIGN
#undef PFAT_COMPARISON
#undef PFAT_BINARY
#undef PFAT_UNARY
#undef PFAT_PARTS

#endif
