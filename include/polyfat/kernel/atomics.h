/* CUDA's atomics: relaxed, device-wide, on global or shared memory, returning the old value.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_ATOMICS_H
#define POLYFAT_KERNEL_ATOMICS_H

#define PFAT_ATOMIC(name, type, operation)                                                                   \
    PFAT_DEVICE_INLINE type name(type *address, type value) {                                                \
        return __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);         \
    }

#define PFAT_INTEGER_ATOMICS(type)                                                                           \
    PFAT_ATOMIC(atomicAdd, type, fetch_add)                                                                  \
    PFAT_ATOMIC(atomicSub, type, fetch_sub)                                                                  \
    PFAT_ATOMIC(atomicMin, type, fetch_min)                                                                  \
    PFAT_ATOMIC(atomicMax, type, fetch_max)                                                                  \
    PFAT_ATOMIC(atomicAnd, type, fetch_and)                                                                  \
    PFAT_ATOMIC(atomicOr, type, fetch_or)                                                                    \
    PFAT_ATOMIC(atomicXor, type, fetch_xor)                                                                  \
    PFAT_ATOMIC(atomicExch, type, exchange_n)                                                                \
    PFAT_DEVICE_INLINE type atomicCAS(type *address, type expected, type desired) {                          \
        __scoped_atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,             \
                                           __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);                         \
        return expected;                                                                                     \
    }
PFAT_INTEGER_ATOMICS(int)
PFAT_INTEGER_ATOMICS(unsigned)
PFAT_INTEGER_ATOMICS(long long)
PFAT_INTEGER_ATOMICS(unsigned long long)
#undef PFAT_INTEGER_ATOMICS

namespace pfat_detail {

/* Replaces *address by update(*address). It compares bits, so that a NaN ends the loop too. */
template <typename Bits, typename Value, typename Update>
PFAT_DEVICE_INLINE Value atomic_update(Value *address, Update update) {
    Bits seen = *(volatile Bits *)address;
    Bits assumed;
    do {
        assumed = seen;
        seen = atomicCAS((Bits *)address, assumed,
                         __builtin_bit_cast(Bits, update(__builtin_bit_cast(Value, assumed))));
    } while (seen != assumed);
    return __builtin_bit_cast(Value, seen);
}

} // namespace pfat_detail

#if PFAT_TARGET_SPIRV /* where adding floats needs an extension that drivers may lack */
PFAT_DEVICE_INLINE float atomicAdd(float *address, float value) {
    return pfat_detail::atomic_update<unsigned>(address, [=](float old) { return old + value; });
}

PFAT_DEVICE_INLINE double atomicAdd(double *address, double value) {
    return pfat_detail::atomic_update<unsigned long long>(address, [=](double old) { return old + value; });
}
#else
PFAT_ATOMIC(atomicAdd, float, fetch_add)
PFAT_ATOMIC(atomicAdd, double, fetch_add)
#endif
#undef PFAT_ATOMIC

PFAT_DEVICE_INLINE float atomicExch(float *address, float value) {
    return __builtin_bit_cast(float, atomicExch((unsigned *)address, __builtin_bit_cast(unsigned, value)));
}

PFAT_DEVICE_INLINE unsigned atomicInc(unsigned *address, unsigned limit) {
    return pfat_detail::atomic_update<unsigned>(address,
                                                [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}

PFAT_DEVICE_INLINE unsigned atomicDec(unsigned *address, unsigned limit) {
    return pfat_detail::atomic_update<unsigned>(
        address, [=](unsigned old) { return old == 0 || old > limit ? limit : old - 1; });
}

#endif
