/* Loads and stores with cache hints, and the C library's functions on memory.
 * Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_MEMORY_H
#define POLYFAT_KERNEL_MEMORY_H

namespace pfat_detail {

/* A built-in type that is loaded or stored in one access, where a struct could not be volatile. */
template <size_t size> struct access_of {
    typedef unsigned type
        __attribute__((ext_vector_type(size / 4), aligned(size < 16 ? size : 16), may_alias));
};
template <> struct access_of<1> {
    typedef uint8_t type;
};
template <> struct access_of<2> {
    typedef uint16_t type __attribute__((may_alias));
};
template <> struct access_of<4> {
    typedef uint32_t type __attribute__((may_alias));
};

} // namespace pfat_detail

/* These hints change only the speed. */
#define PFAT_PLAIN_LOAD(name)                                                                                \
    template <typename Value> PFAT_DEVICE_INLINE Value name(const Value *address) {                          \
        return *address;                                                                                     \
    }
PFAT_PLAIN_LOAD(__ldg)
PFAT_PLAIN_LOAD(__ldca)
PFAT_PLAIN_LOAD(__ldcs)
PFAT_PLAIN_LOAD(__ldlu)
#undef PFAT_PLAIN_LOAD

template <typename Value> PFAT_DEVICE_INLINE void __stwb(Value *address, pfat_detail::same_as<Value> value) {
    *address = value;
}

template <typename Value> PFAT_DEVICE_INLINE void __stcs(Value *address, pfat_detail::same_as<Value> value) {
    *address = value;
}

/* These go past the caches that other blocks do not share, which programs rely on. */
template <typename Value> PFAT_DEVICE_INLINE Value __ldcv(const Value *address) {
    typedef typename pfat_detail::access_of<sizeof(Value)>::type Bits;
    const Bits bits = *(const volatile Bits *)address;
    return __builtin_bit_cast(Value, bits);
}

template <typename Value> PFAT_DEVICE_INLINE Value __ldcg(const Value *address) {
    return __ldcv(address);
}

template <typename Value> PFAT_DEVICE_INLINE void __stwt(Value *address, pfat_detail::same_as<Value> value) {
    typedef typename pfat_detail::access_of<sizeof(Value)>::type Bits;
    *(volatile Bits *)address = __builtin_bit_cast(Bits, value);
}

template <typename Value> PFAT_DEVICE_INLINE void __stcg(Value *address, pfat_detail::same_as<Value> value) {
    __stwt(address, value);
}

PFAT_INTRINSIC void *memcpy(void *to, const void *from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

PFAT_INTRINSIC void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

#if PFAT_TARGET_NVIDIA || defined(PFAT_HOST_PASS)
#define PFAT_ADDRESS_SPACE(test, name, space)                                                                \
    PFAT_INTRINSIC unsigned test(const void *address) {                                                      \
        unsigned inside;                                                                                     \
        asm("{.reg .pred p; isspacep." #space " p, %1; selp.u32 %0, 1, 0, p;}"                               \
            : "=r"(inside)                                                                                   \
            : "l"(address));                                                                                 \
        return inside;                                                                                       \
    }                                                                                                        \
    PFAT_INTRINSIC size_t __cvta_generic_to_##name(const void *address) {                                    \
        size_t offset;                                                                                       \
        asm("cvta.to." #space ".u64 %0, %1;" : "=l"(offset) : "l"(address));                                 \
        return offset;                                                                                       \
    }                                                                                                        \
    PFAT_INTRINSIC void *__cvta_##name##_to_generic(size_t offset) {                                         \
        void *address;                                                                                       \
        asm("cvta." #space ".u64 %0, %1;" : "=l"(address) : "l"(offset));                                    \
        return address;                                                                                      \
    }
#else
#define PFAT_ADDRESS_SPACE(test, name, space)                                                                \
    PFAT_NVIDIA_ONLY("PTX's address spaces") unsigned test(const void *);                                    \
    PFAT_NVIDIA_ONLY("PTX's address spaces") size_t __cvta_generic_to_##name(const void *);                  \
    PFAT_NVIDIA_ONLY("PTX's address spaces") void *__cvta_##name##_to_generic(size_t);
#endif
PFAT_ADDRESS_SPACE(__isGlobal, global, global)
PFAT_ADDRESS_SPACE(__isShared, shared, shared)
PFAT_ADDRESS_SPACE(__isConstant, constant, const)
PFAT_ADDRESS_SPACE(__isLocal, local, local)
#undef PFAT_ADDRESS_SPACE

/* The CPU has the C library's heap, and NVIDIA's driver has one of its own. */
#if PFAT_TARGET_NVIDIA || PFAT_TARGET_CPU
extern "C" __device__ void *malloc(size_t size);
extern "C" __device__ void free(void *address);
#else
#define PFAT_NO_HEAP __attribute__((error("malloc and new in a kernel are not supported for AMD or spirv64")))
PFAT_NO_HEAP __device__ void *malloc(size_t size) __asm("__pfat_malloc");
PFAT_NO_HEAP __device__ void free(void *address) __asm("__pfat_free");
#undef PFAT_NO_HEAP
#endif

#endif
