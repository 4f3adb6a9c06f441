/* CUDA's vector types. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_VECTORS_H
#define POLYFAT_KERNEL_VECTORS_H

#define PFAT_VECTOR4(name, type, alignment)                                                                  \
    struct __align__(alignment) name {                                                                       \
        type x, y, z, w;                                                                                     \
    };                                                                                                       \
    PFAT_HOST_DEVICE_INLINE name make_##name(type x, type y, type z, type w) {                               \
        return {x, y, z, w};                                                                                 \
    }

/* Sizes and alignments are CUDA's, so a struct passed by value has one layout on every target. */
#define PFAT_VECTORS(name, type)                                                                             \
    struct name##1 {                                                                                         \
        type x;                                                                                              \
    };                                                                                                       \
    struct __align__(2 * sizeof(type)) name##2 {                                                             \
        type x, y;                                                                                           \
    };                                                                                                       \
    struct name##3 {                                                                                         \
        type x, y, z;                                                                                        \
    };                                                                                                       \
    PFAT_HOST_DEVICE_INLINE name##1 make_##name##1(type x) {                                                 \
        return {x};                                                                                          \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE name##2 make_##name##2(type x, type y) {                                         \
        return {x, y};                                                                                       \
    }                                                                                                        \
    PFAT_HOST_DEVICE_INLINE name##3 make_##name##3(type x, type y, type z) {                                 \
        return {x, y, z};                                                                                    \
    }                                                                                                        \
    PFAT_VECTOR4(name##4, type, sizeof(type) > 4 ? 16 : 4 * sizeof(type))

#define PFAT_WIDE_VECTORS(name, type)                                                                        \
    PFAT_VECTORS(name, type)                                                                                 \
    PFAT_VECTOR4(name##4_16a, type, 16)                                                                      \
    PFAT_VECTOR4(name##4_32a, type, 32)

PFAT_VECTORS(char, signed char)
PFAT_VECTORS(uchar, unsigned char)
PFAT_VECTORS(short, short)
PFAT_VECTORS(ushort, unsigned short)
PFAT_VECTORS(int, int)
PFAT_VECTORS(uint, unsigned)
PFAT_VECTORS(float, float)
PFAT_WIDE_VECTORS(long, long)
PFAT_WIDE_VECTORS(ulong, unsigned long)
PFAT_WIDE_VECTORS(longlong, long long)
PFAT_WIDE_VECTORS(ulonglong, unsigned long long)
PFAT_WIDE_VECTORS(double, double)
#undef PFAT_VECTOR4
#undef PFAT_VECTORS
#undef PFAT_WIDE_VECTORS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
};

#endif
