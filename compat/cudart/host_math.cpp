/* The functions that CUDA adds to the host's math, computed in long doubles. They are weak, since a program
 * or a newer C library may have its own. */
#include <cmath>
#include <limits>

namespace {

using Real = long double;

constexpr Real pi = 3.14159265358979323846264338327950288L;
constexpr Real root_two = 1.41421356237309504880168872420969808L;
constexpr Real infinity = std::numeric_limits<Real>::infinity();

/* Reduced exactly, to within a quarter turn of zero. */
Real sine_of_half_turns(Real x) {
    const Real near = std::remainder(x, 2.0L);
    const Real folded = std::fabs(near) > 0.5L ? std::copysign(1.0L, near) - near : near;
    return folded == 0 ? std::copysign(0.0L, x) : std::sin(pi * folded);
}

Real cosine_of_half_turns(Real x) {
    return std::sin(pi * (0.5L - std::fabs(std::remainder(x, 2.0L))));
}

/* Far out, where the two factors leave the range, the asymptotic series takes over. */
Real scaled_erfc(Real x) {
    if (!(x > 100))
        return std::exp(x * x) * std::erfc(x);
    Real sum = 1;
    for (int n = 6; n > 0; n--)
        sum = 1 - sum * (2 * n - 1) / (2 * x * x);
    return sum / (x * std::sqrt(pi));
}

/* For |y| up to a half. */
Real small_inverse_erf(Real y) {
    Real x = y;
    for (int step = 0; step < 6; step++)
        x -= (std::erf(x) - y) * std::exp(x * x) * std::sqrt(pi) / 2;
    return y == 0 ? y : x;
}

/* Newton's method, in the tails on the logarithm, which is nearly a parabola. */
Real inverse_erfc(Real y) {
    if (y > 1.5L)
        return -inverse_erfc(2 - y);
    if (y >= 0.5L)
        return small_inverse_erf(1 - y);
    if (y == 0)
        return infinity;
    Real x = std::sqrt(-std::log(y));
    for (int step = 0; step < 8; step++)
        x += std::log(std::erfc(x) / y) * scaled_erfc(x) * std::sqrt(pi) / 2;
    return x;
}

Real inverse_erf(Real y) {
    return std::fabs(y) <= 0.5L ? small_inverse_erf(y) : std::copysign(inverse_erfc(1 - std::fabs(y)), y);
}

} // namespace

#define HOST_MATH extern "C" __attribute__((weak, visibility("default")))
#define BOTH_WIDTHS(name, value)                                                                             \
    HOST_MATH double name(double argument) noexcept {                                                        \
        const Real x = argument;                                                                             \
        return static_cast<double>(value);                                                                   \
    }                                                                                                        \
    HOST_MATH float name##f(float argument) noexcept {                                                       \
        const Real x = argument;                                                                             \
        return static_cast<float>(value);                                                                    \
    }

BOTH_WIDTHS(cospi, cosine_of_half_turns(x))
BOTH_WIDTHS(erfcinv, inverse_erfc(x))
BOTH_WIDTHS(erfcx, scaled_erfc(x))
BOTH_WIDTHS(erfinv, inverse_erf(x))
BOTH_WIDTHS(normcdf, std::erfc(-x / root_two) / 2)
BOTH_WIDTHS(normcdfinv, -root_two *inverse_erfc(2 * x))
BOTH_WIDTHS(rcbrt, 1 / std::cbrt(x))
BOTH_WIDTHS(rsqrt, 1 / std::sqrt(x))
BOTH_WIDTHS(sinpi, sine_of_half_turns(x))

HOST_MATH void sincospi(double x, double *sine, double *cosine) noexcept {
    *sine = sinpi(x);
    *cosine = cospi(x);
}

HOST_MATH void sincospif(float x, float *sine, float *cosine) noexcept {
    *sine = sinpif(x);
    *cosine = cospif(x);
}
