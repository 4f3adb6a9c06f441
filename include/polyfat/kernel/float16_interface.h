/* The types and functions that CUDA gives both 16-bit formats. cuda_fp16.h and cuda_bf16.h each include this
 * once, having defined:
 *
 *     PFAT_FORMAT                binary16 or bfloat16, of float16_formats.h
 *     PFAT_ONE, PFAT_TWO         the types of a number and of a pair
 *     PFAT_ONE_RAW, PFAT_TWO_RAW their plain structs
 *     PFAT_NAMED(before, after)  a name with the format's in the middle
 *     PFAT_BROADCAST             the function that makes a pair of one number
 *     PFAT_PTX_TYPE, PFAT_ATOMICS_FROM   its name in PTX, and the first GPU that adds it atomically
 *     PFAT_WITH_CONVERSIONS, PFAT_WITH_OPERATORS, PFAT_WITH_PAIR_OPERATORS   unless the program has opted out
 */

#define PFAT_MEMBER __host__ __device__ __forceinline__

typedef struct __align__(2) {
    unsigned short x;
} PFAT_ONE_RAW;

typedef struct __align__(4) {
    unsigned short x, y;
} PFAT_TWO_RAW;

struct __align__(2) PFAT_ONE {
    unsigned short __x;

    PFAT_ONE() = default;
    constexpr PFAT_ONE(const PFAT_ONE_RAW &raw) : __x(raw.x) {}
    PFAT_MEMBER operator PFAT_ONE_RAW() const {
        return {__x};
    }
    PFAT_MEMBER operator PFAT_ONE_RAW() const volatile {
        return {__x};
    }
    PFAT_MEMBER PFAT_ONE &operator=(const PFAT_ONE_RAW &raw) {
        __x = raw.x;
        return *this;
    }
    PFAT_MEMBER volatile PFAT_ONE &operator=(const PFAT_ONE_RAW &raw) volatile {
        __x = raw.x;
        return *this;
    }
    PFAT_MEMBER volatile PFAT_ONE &operator=(const volatile PFAT_ONE_RAW &raw) volatile {
        __x = raw.x;
        return *this;
    }

#ifdef PFAT_WITH_CONVERSIONS
#define PFAT_FROM(type, as_float)                                                                            \
    PFAT_MEMBER PFAT_ONE(type x) : __x(PFAT_FORMAT::nearest(as_float)) {}                                    \
    PFAT_MEMBER PFAT_ONE &operator=(type x) {                                                                \
        return *this = PFAT_ONE(x);                                                                          \
    }
#define PFAT_TO(type)                                                                                        \
    PFAT_MEMBER operator type() const {                                                                      \
        return pfat_detail::to_integer<pfat_detail::rz, type>(PFAT_FORMAT::widen(__x));                      \
    }
#define PFAT_INTEGER(type)                                                                                   \
    PFAT_FROM(type, (pfat_detail::to_real<pfat_detail::to_odd, float>(x)))                                   \
    PFAT_TO(type)
    PFAT_FROM(float, x)
    PFAT_FROM(double, pfat_detail::narrow<pfat_detail::to_odd>(x))
    PFAT_INTEGER(short)
    PFAT_INTEGER(unsigned short)
    PFAT_INTEGER(int)
    PFAT_INTEGER(unsigned)
    PFAT_INTEGER(long)
    PFAT_INTEGER(unsigned long)
    PFAT_INTEGER(long long)
    PFAT_INTEGER(unsigned long long)
    PFAT_TO(char)
    PFAT_TO(signed char)
    PFAT_TO(unsigned char)
#undef PFAT_FROM
#undef PFAT_TO
#undef PFAT_INTEGER
    PFAT_MEMBER operator float() const {
        return PFAT_FORMAT::widen(__x);
    }
    constexpr operator bool() const {
        return (__x & 0x7fff) != 0;
    }

    /* From the other 16-bit format. */
    template <typename Other,
              typename = pfat_detail::only_if<!__is_same(Other, PFAT_ONE), typename Other::format>>
    explicit PFAT_MEMBER PFAT_ONE(const Other &other) : PFAT_ONE(Other::format::widen(other.__x)) {}
#endif
    typedef PFAT_FORMAT format;
};

struct __align__(4) PFAT_TWO {
    PFAT_ONE x, y;

    PFAT_TWO() = default;
    constexpr PFAT_TWO(const PFAT_ONE &low, const PFAT_ONE &high) : x(low), y(high) {}
    constexpr PFAT_TWO(const PFAT_TWO_RAW &raw) : x(PFAT_ONE_RAW{raw.x}), y(PFAT_ONE_RAW{raw.y}) {}
    PFAT_MEMBER operator PFAT_TWO_RAW() const {
        return {x.__x, y.__x};
    }
};
#undef PFAT_MEMBER

#define PFAT_BOTH PFAT_HOST_DEVICE_INLINE
#define PFAT_BITS(pair) __builtin_bit_cast(uint32_t, pair)

/* ---- Conversions ---- */

PFAT_BOTH PFAT_ONE PFAT_NAMED(__ushort_as_, )(unsigned short bits) {
    return PFAT_ONE_RAW{bits};
}

PFAT_BOTH PFAT_ONE PFAT_NAMED(__short_as_, )(short bits) {
    return PFAT_ONE_RAW{(unsigned short)bits};
}

PFAT_BOTH unsigned short PFAT_NAMED(__, _as_ushort)(PFAT_ONE a) {
    return a.__x;
}

PFAT_BOTH short PFAT_NAMED(__, _as_short)(PFAT_ONE a) {
    return (short)a.__x;
}

#define PFAT_WIDE PFAT_NAMED(__, 2float)
#define PFAT_NARROW PFAT_NAMED(__float2, )

PFAT_BOTH float PFAT_WIDE(PFAT_ONE a) {
    return PFAT_FORMAT::widen(a.__x);
}

PFAT_BOTH PFAT_ONE PFAT_NARROW(float x) {
    return PFAT_ONE_RAW{PFAT_FORMAT::nearest(x)};
}

PFAT_BOTH PFAT_ONE PFAT_NAMED(__double2, )(double x) {
    return PFAT_NARROW(pfat_detail::narrow<pfat_detail::to_odd>(x));
}

PFAT_BOTH signed char PFAT_NAMED(__, 2char_rz)(PFAT_ONE a) {
    return pfat_detail::to_integer<pfat_detail::rz, signed char>(PFAT_WIDE(a));
}

PFAT_BOTH unsigned char PFAT_NAMED(__, 2uchar_rz)(PFAT_ONE a) {
    return pfat_detail::to_integer<pfat_detail::rz, unsigned char>(PFAT_WIDE(a));
}

#define PFAT_INTEGER(mode, name, type)                                                                       \
    template <int = 0> PFAT_BOTH type PFAT_NAMED(__, 2##name##_##mode)(PFAT_ONE a) {                         \
        return pfat_detail::to_integer<pfat_detail::mode, type>(PFAT_WIDE(a));                               \
    }                                                                                                        \
    template <int = 0> PFAT_BOTH PFAT_ONE PFAT_NAMED(__##name##2, _##mode)(type x) {                         \
        return PFAT_NAMED(__float2, _##mode)(pfat_detail::to_real<pfat_detail::to_odd, float>(x));           \
    }
#define PFAT_ROUNDING(mode)                                                                                  \
    PFAT_BOTH PFAT_ONE PFAT_NAMED(__float2, _##mode)(float x) {                                              \
        return PFAT_ONE_RAW{pfat_detail::round_to<PFAT_FORMAT, pfat_detail::mode>(x)};                       \
    }                                                                                                        \
    PFAT_INTEGER(mode, short, short)                                                                         \
    PFAT_INTEGER(mode, ushort, unsigned short)                                                               \
    PFAT_INTEGER(mode, int, int)                                                                             \
    PFAT_INTEGER(mode, uint, unsigned)                                                                       \
    PFAT_INTEGER(mode, ll, long long)                                                                        \
    PFAT_INTEGER(mode, ull, unsigned long long)
PFAT_ROUNDING(rn)
PFAT_ROUNDING(rz)
PFAT_ROUNDING(ru)
PFAT_ROUNDING(rd)
#undef PFAT_ROUNDING
#undef PFAT_INTEGER

/* clang-format off */
PFAT_BOTH PFAT_TWO PFAT_BROADCAST(PFAT_ONE a) { return {a, a}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(make_, 2)(PFAT_ONE a, PFAT_ONE b) { return {a, b}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__halves2, 2)(PFAT_ONE a, PFAT_ONE b) { return {a, b}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__floats2, 2_rn)(float x, float y) { return {PFAT_NARROW(x), PFAT_NARROW(y)}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__float22, 2_rn)(float2 v) { return {PFAT_NARROW(v.x), PFAT_NARROW(v.y)}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__float2, 2_rn)(float x) { return PFAT_BROADCAST(PFAT_NARROW(x)); }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__low2, 2)(PFAT_TWO a) { return {a.x, a.x}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__high2, 2)(PFAT_TWO a) { return {a.y, a.y}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__lows2, 2)(PFAT_TWO a, PFAT_TWO b) { return {a.x, b.x}; }
PFAT_BOTH PFAT_TWO PFAT_NAMED(__highs2, 2)(PFAT_TWO a, PFAT_TWO b) { return {a.y, b.y}; }
PFAT_BOTH PFAT_TWO __lowhigh2highlow(PFAT_TWO a) { return {a.y, a.x}; }
PFAT_BOTH PFAT_ONE PFAT_NAMED(__low2, )(PFAT_TWO a) { return a.x; }
PFAT_BOTH PFAT_ONE PFAT_NAMED(__high2, )(PFAT_TWO a) { return a.y; }
PFAT_BOTH float2 PFAT_NAMED(__, 22float2)(PFAT_TWO a) { return {PFAT_WIDE(a.x), PFAT_WIDE(a.y)}; }
PFAT_BOTH float __low2float(PFAT_TWO a) { return PFAT_WIDE(a.x); }
PFAT_BOTH float __high2float(PFAT_TWO a) { return PFAT_WIDE(a.y); }
/* clang-format on */

/* ---- Arithmetic ---- */

#define PFAT_SATURATED(a) PFAT_NARROW(PFAT_WIDE(a) > 0 ? __builtin_fminf(PFAT_WIDE(a), 1) : 0)
#define PFAT_BASIC(name, suffix, operation, may_fuse)                                                        \
    PFAT_BOTH PFAT_ONE name##suffix(PFAT_ONE a, PFAT_ONE b) {                                                \
        return PFAT_ONE_RAW{                                                                                 \
            pfat_detail::arithmetic<PFAT_FORMAT, pfat_detail::operation, may_fuse>(a.__x, b.__x)};           \
    }                                                                                                        \
    PFAT_BOTH PFAT_TWO name##2##suffix(PFAT_TWO a, PFAT_TWO b) {                                             \
        return __builtin_bit_cast(PFAT_TWO,                                                                  \
                                  (pfat_detail::arithmetic<PFAT_FORMAT, pfat_detail::operation, may_fuse>(   \
                                      PFAT_BITS(a), PFAT_BITS(b))));                                         \
    }
/* `expression` makes a number of a and b; the pair's function applies it to each half. */
#define PFAT_BINARY(one, two, expression)                                                                    \
    PFAT_BOTH PFAT_ONE one(PFAT_ONE a, PFAT_ONE b) {                                                         \
        return expression;                                                                                   \
    }                                                                                                        \
    PFAT_BOTH PFAT_TWO two(PFAT_TWO a, PFAT_TWO b) {                                                         \
        return {one(a.x, b.x), one(a.y, b.y)};                                                               \
    }
#define PFAT_ARITHMETIC(name, operation)                                                                     \
    PFAT_BASIC(name, , operation, true)                                                                      \
    PFAT_BASIC(name, _rn, operation, false)                                                                  \
    PFAT_BINARY(name##_sat, name##2_sat, PFAT_SATURATED(name##_rn(a, b)))
PFAT_ARITHMETIC(__hadd, plus)
PFAT_ARITHMETIC(__hsub, minus)
PFAT_ARITHMETIC(__hmul, times)
PFAT_BINARY(__hdiv, __h2div, PFAT_NARROW(PFAT_WIDE(a) / PFAT_WIDE(b)))

#define PFAT_UNARY(start, one, two, expression)                                                              \
    start PFAT_ONE one(PFAT_ONE a) {                                                                         \
        return expression;                                                                                   \
    }                                                                                                        \
    start PFAT_TWO two(PFAT_TWO a) {                                                                         \
        return {one(a.x), one(a.y)};                                                                         \
    }
PFAT_UNARY(PFAT_BOTH, __hneg, __hneg2, PFAT_NAMED(__ushort_as_, )(a.__x ^ 0x8000))
PFAT_UNARY(PFAT_BOTH, __habs, __habs2, PFAT_NAMED(__ushort_as_, )(a.__x & 0x7fff))

PFAT_BOTH bool __hisnan(PFAT_ONE a) {
    return __builtin_isnan(PFAT_WIDE(a));
}

PFAT_BOTH int __hisinf(PFAT_ONE a) {
    return __builtin_isinf_sign(PFAT_WIDE(a));
}

PFAT_BOTH PFAT_TWO __hisnan2(PFAT_TWO a) {
    return {PFAT_NARROW(__hisnan(a.x)), PFAT_NARROW(__hisnan(a.y))};
}

#define PFAT_EXTREME(name, greater)                                                                          \
    PFAT_BINARY(name, name##2, (PFAT_ONE_RAW{pfat_detail::extreme<PFAT_FORMAT, greater>(a.__x, b.__x)}))     \
    PFAT_BINARY(name##_nan, name##2_nan, __hisnan(a) ? a : __hisnan(b) ? b : name(a, b))
PFAT_EXTREME(__hmax, true)
PFAT_EXTREME(__hmin, false)

PFAT_INTRINSIC PFAT_ONE __hfma(PFAT_ONE a, PFAT_ONE b, PFAT_ONE c) {
    return PFAT_ONE_RAW{pfat_detail::fused<PFAT_FORMAT>(a.__x, b.__x, c.__x)};
}

PFAT_INTRINSIC PFAT_TWO __hfma2(PFAT_TWO a, PFAT_TWO b, PFAT_TWO c) {
    return __builtin_bit_cast(PFAT_TWO,
                              pfat_detail::fused<PFAT_FORMAT>(PFAT_BITS(a), PFAT_BITS(b), PFAT_BITS(c)));
}

#define PFAT_CLAMPED(suffix, expression)                                                                     \
    PFAT_INTRINSIC PFAT_ONE __hfma##suffix(PFAT_ONE a, PFAT_ONE b, PFAT_ONE c) {                             \
        const PFAT_ONE sum = __hfma(a, b, c);                                                                \
        return expression;                                                                                   \
    }                                                                                                        \
    PFAT_INTRINSIC PFAT_TWO __hfma2##suffix(PFAT_TWO a, PFAT_TWO b, PFAT_TWO c) {                            \
        return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};                               \
    }
PFAT_CLAMPED(_sat, PFAT_SATURATED(sum))
PFAT_CLAMPED(_relu, __hmax_nan(sum, PFAT_NARROW(0)))

/* a * b + c, for pairs as complex numbers. */
PFAT_INTRINSIC PFAT_TWO __hcmadd(PFAT_TWO a, PFAT_TWO b, PFAT_TWO c) {
    return __hfma2(PFAT_TWO(__hneg(a.y), a.y), __lowhigh2highlow(b), __hfma2(PFAT_BROADCAST(a.x), b, c));
}

#define PFAT_MATH(name, of_float)                                                                            \
    PFAT_UNARY(PFAT_INTRINSIC, h##name, h2##name, PFAT_NARROW(of_float(PFAT_WIDE(a))))
PFAT_MATH(ceil, ceilf)
PFAT_MATH(cos, cosf)
PFAT_MATH(exp, __expf)
PFAT_MATH(exp10, __exp10f)
PFAT_MATH(exp2, pfat_detail::fast_exp2)
PFAT_MATH(floor, floorf)
PFAT_MATH(log, __logf)
PFAT_MATH(log10, __log10f)
PFAT_MATH(log2, __log2f)
PFAT_MATH(rcp, __frcp_rn)
PFAT_MATH(rint, rintf)
PFAT_MATH(rsqrt, rsqrtf)
PFAT_MATH(sin, sinf)
PFAT_MATH(sqrt, sqrtf)
PFAT_MATH(tanh, tanhf)
PFAT_MATH(tanh_approx, tanhf)
PFAT_MATH(trunc, truncf)

/* ---- Comparisons. Those that end in u hold for a NaN. ---- */

#define PFAT_COMPARISON(name, expression)                                                                    \
    PFAT_BOTH bool __h##name(PFAT_ONE a, PFAT_ONE b) {                                                       \
        const float x = PFAT_WIDE(a), y = PFAT_WIDE(b);                                                      \
        return expression;                                                                                   \
    }                                                                                                        \
    PFAT_BOTH bool __hb##name##2(PFAT_TWO a, PFAT_TWO b) {                                                   \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                                   \
    }                                                                                                        \
    PFAT_BOTH PFAT_TWO __h##name##2(PFAT_TWO a, PFAT_TWO b) {                                                \
        return {PFAT_NARROW(__h##name(a.x, b.x)), PFAT_NARROW(__h##name(a.y, b.y))};                         \
    }                                                                                                        \
    PFAT_BOTH unsigned __h##name##2_mask(PFAT_TWO a, PFAT_TWO b) {                                           \
        return (__h##name(a.x, b.x) ? 0xffff : 0) | (__h##name(a.y, b.y) ? 0xffff0000 : 0);                  \
    }
#define PFAT_OPPOSITES(name, opposite, expression)                                                           \
    PFAT_COMPARISON(name, expression)                                                                        \
    PFAT_COMPARISON(opposite##u, !(expression))
PFAT_OPPOSITES(eq, ne, x == y)
PFAT_OPPOSITES(ne, eq, (x < y) || (x > y))
PFAT_OPPOSITES(lt, ge, x < y)
PFAT_OPPOSITES(le, gt, x <= y)
PFAT_OPPOSITES(gt, le, x > y)
PFAT_OPPOSITES(ge, lt, x >= y)

/* ---- Operators ---- */

#define PFAT_OPERATOR(type, symbol, function)                                                                \
    PFAT_BOTH type operator symbol(const type &a, const type &b) {                                           \
        return function(a, b);                                                                               \
    }                                                                                                        \
    PFAT_BOTH type &operator symbol## = (type & a, const type &b) {                                          \
        return a = function(a, b);                                                                           \
    }
#define PFAT_STEP(type, symbol, function, one)                                                               \
    PFAT_BOTH type &operator symbol(type &a) {                                                               \
        return a = function(a, one);                                                                         \
    }                                                                                                        \
    PFAT_BOTH type operator symbol(type &a, int) {                                                           \
        const type before = a;                                                                               \
        symbol a;                                                                                            \
        return before;                                                                                       \
    }
#define PFAT_RELATION(type, symbol, function)                                                                \
    PFAT_BOTH bool operator symbol(const type &a, const type &b) {                                           \
        return function(a, b);                                                                               \
    }
#define PFAT_OPERATORS(type, two, all, divide, one)                                                          \
    PFAT_OPERATOR(type, +, __hadd##two)                                                                      \
    PFAT_OPERATOR(type, -, __hsub##two)                                                                      \
    PFAT_OPERATOR(type, *, __hmul##two)                                                                      \
    PFAT_OPERATOR(type, /, divide)                                                                           \
    PFAT_STEP(type, ++, __hadd##two, one)                                                                    \
    PFAT_STEP(type, --, __hsub##two, one)                                                                    \
    PFAT_RELATION(type, ==, all##eq##two)                                                                    \
    PFAT_RELATION(type, !=, all##neu##two)                                                                   \
    PFAT_RELATION(type, <, all##lt##two)                                                                     \
    PFAT_RELATION(type, <=, all##le##two)                                                                    \
    PFAT_RELATION(type, >, all##gt##two)                                                                     \
    PFAT_RELATION(type, >=, all##ge##two)                                                                    \
    PFAT_BOTH type operator+(const type &a) {                                                                \
        return a;                                                                                            \
    }                                                                                                        \
    PFAT_BOTH type operator-(const type &a) {                                                                \
        return __hneg##two(a);                                                                               \
    }
#ifdef PFAT_WITH_OPERATORS
PFAT_OPERATORS(PFAT_ONE, , __h, __hdiv, PFAT_NARROW(1))
#endif
#ifdef PFAT_WITH_PAIR_OPERATORS
PFAT_OPERATORS(PFAT_TWO, 2, __hb, __h2div, PFAT_BROADCAST(PFAT_NARROW(1)))
#endif

/* ---- Atomics ---- */

#if PFAT_TARGET_NVIDIA && __CUDA_ARCH__ >= PFAT_ATOMICS_FROM
#define PFAT_ATOMIC_ADD(type, bits, add, suffix, constraint)                                                 \
    PFAT_INTRINSIC type atomicAdd(type *address, type value) {                                               \
        bits old;                                                                                            \
        asm volatile("atom.add.noftz." PFAT_PTX_TYPE suffix " %0, [%1], %2;"                                 \
                     : "=" constraint(old)                                                                   \
                     : "l"(address), constraint(__builtin_bit_cast(bits, value))                             \
                     : "memory");                                                                            \
        return __builtin_bit_cast(type, old);                                                                \
    }
#else
#define PFAT_ATOMIC_ADD(type, bits, add, suffix, constraint)                                                 \
    PFAT_INTRINSIC type atomicAdd(type *address, type value) {                                               \
        return pfat_detail::atomic_update<bits>(address, [=](type old) { return add(old, value); });         \
    }
#endif
PFAT_ATOMIC_ADD(PFAT_ONE, uint16_t, __hadd_rn, "", "h")
PFAT_ATOMIC_ADD(PFAT_TWO, uint32_t, __hadd2_rn, "x2", "r")

#undef PFAT_BOTH
#undef PFAT_BITS
#undef PFAT_WIDE
#undef PFAT_NARROW
#undef PFAT_SATURATED
#undef PFAT_BASIC
#undef PFAT_BINARY
#undef PFAT_ARITHMETIC
#undef PFAT_UNARY
#undef PFAT_EXTREME
#undef PFAT_CLAMPED
#undef PFAT_MATH
#undef PFAT_COMPARISON
#undef PFAT_OPPOSITES
#undef PFAT_OPERATOR
#undef PFAT_STEP
#undef PFAT_RELATION
#undef PFAT_OPERATORS
#undef PFAT_ATOMIC_ADD
#undef PFAT_FORMAT
#undef PFAT_ONE
#undef PFAT_TWO
#undef PFAT_ONE_RAW
#undef PFAT_TWO_RAW
#undef PFAT_NAMED
#undef PFAT_BROADCAST
#undef PFAT_PTX_TYPE
#undef PFAT_ATOMICS_FROM
#undef PFAT_WITH_CONVERSIONS
#undef PFAT_WITH_OPERATORS
#undef PFAT_WITH_PAIR_OPERATORS
