/* Numbers of about 106 bits, each the sum of two doubles, for series whose terms cancel.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_DOUBLE_DOUBLE_H
#define POLYFAT_KERNEL_DOUBLE_DOUBLE_H

namespace pfat_detail {

/* Adds `term` to `sum`, and returns what was lost to rounding. */
PFAT_DEVICE_INLINE double accumulate(double &sum, double term) {
    PFAT_UNFUSED
    const double before = sum;
    sum += term;
    const double taken = sum - before;
    return (before - (sum - taken)) + (term - taken);
}

struct double_double {
    double high, low;

    __device__ __forceinline__ double_double(double value = 0) : high(value), low(0) {}
    __device__ __forceinline__ double_double(double large, double small) : high(large) {
        low = accumulate(high, small);
    }

    friend __device__ __forceinline__ double_double operator-(double_double a) {
        a.high = -a.high;
        a.low = -a.low;
        return a;
    }
    friend __device__ __forceinline__ double_double operator+(double_double a, double_double b) {
        const double lost = accumulate(a.high, b.high);
        return {a.high, lost + (a.low + b.low)};
    }
    friend __device__ __forceinline__ double_double operator-(double_double a, double_double b) {
        return a + -b;
    }
    friend __device__ __forceinline__ double_double operator*(double_double a, double_double b) {
        PFAT_UNFUSED
        const double product = a.high * b.high;
        return {product, __builtin_fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high)};
    }
    friend __device__ __forceinline__ double_double operator/(double_double a, double_double b) {
        const double quotient = a.high / b.high;
        return {quotient, (a - b * quotient).high / b.high};
    }
};

} // namespace pfat_detail

#endif
