/* nvcc's __nv_atomic functions, which take a memory order and a scope. Each is a relaxed atomic between the
 * fences that its order needs. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_ORDERED_ATOMICS_H
#define POLYFAT_KERNEL_ORDERED_ATOMICS_H

enum {
    __NV_ATOMIC_RELAXED,
    __NV_ATOMIC_CONSUME,
    __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE,
    __NV_ATOMIC_ACQ_REL,
    __NV_ATOMIC_SEQ_CST
};

enum {
    __NV_THREAD_SCOPE_THREAD,
    __NV_THREAD_SCOPE_BLOCK,
    __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE,
    __NV_THREAD_SCOPE_SYSTEM
};

#define PFAT_ORDER int order, int scope = __NV_THREAD_SCOPE_SYSTEM

PFAT_DEVICE_INLINE void __nv_atomic_thread_fence(PFAT_ORDER) {
    if (order != __NV_ATOMIC_RELAXED)
        scope == __NV_THREAD_SCOPE_SYSTEM ? __threadfence_system() : __threadfence();
}

namespace pfat_detail {

/* Surrounds an atomic while it lives. */
struct fences {
    __device__ __forceinline__ fences(int order_, int scope_) : order(order_), scope(scope_) {
        if (order >= __NV_ATOMIC_RELEASE)
            __nv_atomic_thread_fence(order, scope);
    }
    __device__ __forceinline__ ~fences() {
        if (order != __NV_ATOMIC_RELEASE)
            __nv_atomic_thread_fence(order, scope);
    }
    int order, scope;
};

} // namespace pfat_detail

#define PFAT_VALUE pfat_detail::same_as<Value>

template <typename Value> PFAT_DEVICE_INLINE Value __nv_atomic_load_n(const Value *address, PFAT_ORDER) {
    const pfat_detail::fences around(order, scope);
    return *(const volatile Value *)address;
}

template <typename Value>
PFAT_DEVICE_INLINE void __nv_atomic_store_n(Value *address, PFAT_VALUE value, PFAT_ORDER) {
    const pfat_detail::fences around(order, scope);
    *(volatile Value *)address = value;
}

template <typename Value>
PFAT_DEVICE_INLINE bool __nv_atomic_compare_exchange_n(Value *address, Value *expected, PFAT_VALUE desired,
                                                       bool, int on_success, PFAT_ORDER) {
    const pfat_detail::fences around(on_success == order ? order : __NV_ATOMIC_SEQ_CST, scope);
    const Value assumed = *expected;
    *expected = scope == __NV_THREAD_SCOPE_SYSTEM ? atomicCAS_system(address, assumed, desired)
                                                  : atomicCAS(address, assumed, desired);
    return *expected == assumed;
}

#define PFAT_ORDERED_ATOMIC(name, relaxed, operand)                                                          \
    template <typename Value> PFAT_DEVICE_INLINE Value name(Value *address, PFAT_VALUE value, PFAT_ORDER) {  \
        const pfat_detail::fences around(order, scope);                                                      \
        return scope == __NV_THREAD_SCOPE_SYSTEM ? relaxed##_system(address, operand)                        \
                                                 : relaxed(address, operand);                                \
    }
#define PFAT_ORDERED_ATOMICS(name, relaxed, operand)                                                         \
    PFAT_ORDERED_ATOMIC(__nv_atomic_fetch##name, relaxed, operand)                                           \
    PFAT_ORDERED_ATOMIC(__nv_atomic##name, relaxed, operand)
PFAT_ORDERED_ATOMIC(__nv_atomic_exchange_n, atomicExch, value)
PFAT_ORDERED_ATOMICS(_add, atomicAdd, value)
PFAT_ORDERED_ATOMICS(_sub, atomicAdd, -value)
PFAT_ORDERED_ATOMICS(_and, atomicAnd, value)
PFAT_ORDERED_ATOMICS(_or, atomicOr, value)
PFAT_ORDERED_ATOMICS(_xor, atomicXor, value)
PFAT_ORDERED_ATOMICS(_min, atomicMin, value)
PFAT_ORDERED_ATOMICS(_max, atomicMax, value)
#undef PFAT_ORDERED_ATOMICS
#undef PFAT_ORDERED_ATOMIC
#undef PFAT_VALUE
#undef PFAT_ORDER

#endif
