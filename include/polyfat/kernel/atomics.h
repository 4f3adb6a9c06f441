/* CUDA's atomics: relaxed, on global or shared memory, returning the old value.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_ATOMICS_H
#define POLYFAT_KERNEL_ATOMICS_H

namespace pfat_detail {

template <int scope, typename Bits>
PFAT_DEVICE_INLINE Bits compare_exchange(Bits *address, Bits expected, Bits desired) {
    if constexpr (PFAT_TARGET_SPIRV && sizeof(Bits) == 2) { /* where an atomic has 32 bits or more */
        const unsigned offset = (unsigned)(size_t)address & 2;
        unsigned *const word = (unsigned *)((char *)address - offset);
        const unsigned shift = 8 * offset;
        unsigned seen = *(volatile unsigned *)word;
        for (bool done = false; !done && (Bits)(seen >> shift) == expected;) {
            const unsigned assumed = seen;
            seen = compare_exchange<scope>(word, assumed, assumed ^ (unsigned)(expected ^ desired) << shift);
            done = seen == assumed;
        }
        return (Bits)(seen >> shift);
    } else {
        __scoped_atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_RELAXED,
                                           __ATOMIC_RELAXED, scope);
        return expected;
    }
}

/* Replaces *address by update(*address). It compares bits, so that a NaN ends the loop too. */
template <typename Bits, int scope = __MEMORY_SCOPE_DEVICE, typename Value, typename Update>
PFAT_DEVICE_INLINE Value atomic_update(Value *address, Update update) {
    Bits seen = *(volatile Bits *)address;
    Bits assumed;
    do {
        assumed = seen;
        seen = compare_exchange<scope>((Bits *)address, assumed,
                                       __builtin_bit_cast(Bits, update(__builtin_bit_cast(Value, assumed))));
    } while (seen != assumed);
    return __builtin_bit_cast(Value, seen);
}

} // namespace pfat_detail

#if PFAT_TARGET_SPIRV /* where adding floats needs an extension that drivers may lack */
PFAT_REPLACEABLE float __pfat_atomic_add_f32(float *address, float value) {
    return pfat_detail::atomic_update<unsigned>(address, [=](float old) { return old + value; });
}

PFAT_REPLACEABLE double __pfat_atomic_add_f64(double *address, double value) {
    return pfat_detail::atomic_update<unsigned long long>(address, [=](double old) { return old + value; });
}
#endif

namespace pfat_detail {

template <int scope, typename Bits, typename Real>
PFAT_DEVICE_INLINE Real atomic_add(Real *address, Real value) {
#if PFAT_TARGET_SPIRV
    if constexpr (scope == __MEMORY_SCOPE_SYSTEM)
        return atomic_update<Bits, scope>(address, [=](Real old) { return old + value; });
    else if constexpr (sizeof(Real) == 4)
        return __pfat_atomic_add_f32(address, value);
    else
        return __pfat_atomic_add_f64(address, value);
#else
    return __scoped_atomic_fetch_add(address, value, __ATOMIC_RELAXED, scope);
#endif
}

template <int scope, bool up> PFAT_DEVICE_INLINE unsigned atomic_count(unsigned *address, unsigned limit) {
#if PFAT_TARGET_NVIDIA
    if constexpr (scope != __MEMORY_SCOPE_SYSTEM)
        return up ? __nvvm_atom_inc_gen_ui(address, limit) : __nvvm_atom_dec_gen_ui(address, limit);
#endif
    return atomic_update<unsigned, scope>(address, [=](unsigned old) {
        return up ? (old >= limit ? 0 : old + 1) : (old == 0 || old > limit ? limit : old - 1);
    });
}

} // namespace pfat_detail

#define PFAT_ATOMIC(name, type, operation, scope)                                                            \
    PFAT_INTRINSIC type name(type *address, type value) {                                                    \
        return __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, scope);                         \
    }

#define PFAT_INTEGER_ATOMICS(type, suffix, scope)                                                            \
    PFAT_ATOMIC(atomicAdd##suffix, type, fetch_add, scope)                                                   \
    PFAT_ATOMIC(atomicSub##suffix, type, fetch_sub, scope)                                                   \
    PFAT_ATOMIC(atomicMin##suffix, type, fetch_min, scope)                                                   \
    PFAT_ATOMIC(atomicMax##suffix, type, fetch_max, scope)                                                   \
    PFAT_ATOMIC(atomicAnd##suffix, type, fetch_and, scope)                                                   \
    PFAT_ATOMIC(atomicOr##suffix, type, fetch_or, scope)                                                     \
    PFAT_ATOMIC(atomicXor##suffix, type, fetch_xor, scope)                                                   \
    PFAT_ATOMIC(atomicExch##suffix, type, exchange_n, scope)                                                 \
    PFAT_INTRINSIC type atomicCAS##suffix(type *address, type expected, type desired) {                      \
        return pfat_detail::compare_exchange<scope>(address, expected, desired);                             \
    }

#define PFAT_ATOMICS(suffix, scope)                                                                          \
    PFAT_INTEGER_ATOMICS(int, suffix, scope)                                                                 \
    PFAT_INTEGER_ATOMICS(unsigned, suffix, scope)                                                            \
    PFAT_INTEGER_ATOMICS(long long, suffix, scope)                                                           \
    PFAT_INTEGER_ATOMICS(unsigned long long, suffix, scope)                                                  \
    PFAT_INTRINSIC float atomicAdd##suffix(float *address, float value) {                                    \
        return pfat_detail::atomic_add<scope, unsigned>(address, value);                                     \
    }                                                                                                        \
    PFAT_INTRINSIC double atomicAdd##suffix(double *address, double value) {                                 \
        return pfat_detail::atomic_add<scope, unsigned long long>(address, value);                           \
    }                                                                                                        \
    PFAT_INTRINSIC float2 atomicAdd##suffix(float2 *address, float2 value) {                                 \
        return {atomicAdd##suffix(&address->x, value.x), atomicAdd##suffix(&address->y, value.y)};           \
    }                                                                                                        \
    PFAT_INTRINSIC float4 atomicAdd##suffix(float4 *address, float4 value) {                                 \
        return {atomicAdd##suffix(&address->x, value.x), atomicAdd##suffix(&address->y, value.y),            \
                atomicAdd##suffix(&address->z, value.z), atomicAdd##suffix(&address->w, value.w)};           \
    }                                                                                                        \
    PFAT_INTRINSIC float atomicExch##suffix(float *address, float value) {                                   \
        return __builtin_bit_cast(                                                                           \
            float, atomicExch##suffix((unsigned *)address, __builtin_bit_cast(unsigned, value)));            \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned atomicInc##suffix(unsigned *address, unsigned limit) {                           \
        return pfat_detail::atomic_count<scope, true>(address, limit);                                       \
    }                                                                                                        \
    PFAT_INTRINSIC unsigned atomicDec##suffix(unsigned *address, unsigned limit) {                           \
        return pfat_detail::atomic_count<scope, false>(address, limit);                                      \
    }
PFAT_ATOMICS(, __MEMORY_SCOPE_DEVICE)
PFAT_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
PFAT_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)
#undef PFAT_ATOMICS
#undef PFAT_INTEGER_ATOMICS
#undef PFAT_ATOMIC

PFAT_INTRINSIC unsigned short atomicCAS(unsigned short *address, unsigned short expected,
                                        unsigned short desired) {
    return pfat_detail::compare_exchange<__MEMORY_SCOPE_DEVICE>(address, expected, desired);
}

#endif
