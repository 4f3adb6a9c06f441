/* CUDA's vector types. Include polyfat/kernel.h, not this file. */
#ifndef POLYFAT_KERNEL_VECTORS_H
#define POLYFAT_KERNEL_VECTORS_H

#define PFAT_LIST(...) __VA_ARGS__
#define PFAT_VECTOR(name, type, alignment, members, parameters)                                              \
    typedef struct __align__(alignment) name {                                                               \
        type PFAT_LIST members;                                                                              \
    } name;                                                                                                  \
    PFAT_HOST_DEVICE_INLINE name make_##name parameters {                                                    \
        const name made = {PFAT_LIST members};                                                               \
        return made;                                                                                         \
    }
#define PFAT_VECTOR4(name, type, alignment)                                                                  \
    PFAT_VECTOR(name, type, alignment, (x, y, z, w), (type x, type y, type z, type w))

/* Sizes and alignments are CUDA's, so a struct passed by value has one layout on every target. */
#define PFAT_VECTORS(name, type)                                                                             \
    PFAT_VECTOR(name##1, type, sizeof(type), (x), (type x))                                                  \
    PFAT_VECTOR(name##2, type, 2 * sizeof(type), (x, y), (type x, type y))                                   \
    PFAT_VECTOR(name##3, type, sizeof(type), (x, y, z), (type x, type y, type z))                            \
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
#undef PFAT_LIST
#undef PFAT_VECTOR
#undef PFAT_VECTOR4
#undef PFAT_VECTORS
#undef PFAT_WIDE_VECTORS

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const {
        return {x, y, z};
    }
#endif
} dim3;

#endif
