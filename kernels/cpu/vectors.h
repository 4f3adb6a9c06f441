/* Each processor's way to multiply bytes exactly and add the products into 32 bits.
 *
 * A vector is made of 32-bit words, and a word holds WORD_VALUES neighbouring values of K: four bytes where
 * the processor has a dot product, and else two 16-bit numbers. x86's vpmaddubsw is not used, since it
 * saturates. */
#ifndef PF_GEMM_CPU_VECTORS_H
#define PF_GEMM_CPU_VECTORS_H

#include <polyfat/kernel.h>

constexpr int LANES = PFAT_CPU_AVX512 ? 16 : PFAT_CPU_AVX2 ? 8 : 4;
constexpr int REGISTERS = PFAT_CPU_AVX512 || PFAT_CPU_AARCH64 ? 32 : 16;
constexpr int WORD_VALUES = PFAT_CPU_VNNI || PFAT_CPU_DOTPROD ? 4 : 2;
constexpr int VECTOR_VALUES = LANES * WORD_VALUES;

/* VNNI takes one operand as unsigned. So B gains 128, and each sum gains 128 times the sum of its row of A.
 */
constexpr uint32_t B_OFFSET = PFAT_CPU_VNNI ? 0x80808080 : 0;

template <typename Element, int Count> using vector_of = Element __attribute__((ext_vector_type(Count)));
using words = vector_of<uint32_t, LANES>;
using shorts = vector_of<int16_t, 2 * LANES>;
using bytes = vector_of<int8_t, 4 * LANES>;

template <typename To, typename From> PFAT_DEVICE_INLINE To as(From value) {
    return __builtin_bit_cast(To, value);
}

#if PFAT_CPU_VNNI && PFAT_CPU_AVX512
__device__ words dot_bytes(words, bytes, bytes) __asm("llvm.x86.avx512.vpdpbusd.512");
#elif PFAT_CPU_VNNI
__device__ words dot_bytes(words, bytes, bytes) __asm("llvm.x86.avx512.vpdpbusd.256");
#elif PFAT_CPU_DOTPROD
__device__ words dot_bytes(words, bytes, bytes) __asm("llvm.aarch64.neon.sdot.v4i32.v16i8");
#elif PFAT_CPU_AVX512
__device__ words dot_shorts(shorts, shorts) __asm("llvm.x86.avx512.pmaddw.d.512");
#elif PFAT_CPU_AVX2
__device__ words dot_shorts(shorts, shorts) __asm("llvm.x86.avx2.pmadd.wd");
#elif PFAT_CPU_X86_64
__device__ words dot_shorts(shorts, shorts) __asm("llvm.x86.sse2.pmadd.wd");
#else
PFAT_DEVICE_INLINE words dot_shorts(shorts a, shorts b) {
    using wide = vector_of<int32_t, 2 * LANES>;
    const wide products = __builtin_convertvector(a, wide) * __builtin_convertvector(b, wide);
    return as<words>(products.even + products.odd);
}
#endif

/* Adds to each sum the dot product of that word of `a` with that of `b`, which has B_OFFSET. */
PFAT_DEVICE_INLINE words dot(words sums, words a, words b) {
#if PFAT_CPU_VNNI || PFAT_CPU_DOTPROD
    return dot_bytes(sums, as<bytes>(b), as<bytes>(a));
#else
    return sums + dot_shorts(as<shorts>(a), as<shorts>(b));
#endif
}

/* Reads `count` bytes if that is less than a whole vector, and takes the rest as zeros. */
template <typename Vector> PFAT_DEVICE_INLINE Vector load_bytes(const int8_t *from, int count) {
    Vector whole;
    if (__builtin_expect(count >= int(sizeof whole), true)) {
        __builtin_memcpy(&whole, from, sizeof whole);
        return whole;
    }
    Vector part = 0;
    __builtin_memcpy(&part, from, size_t(max(count, 0)));
    return part;
}

/* Up to VECTOR_VALUES values of one row. */
PFAT_DEVICE_INLINE words load_values(const int8_t *from, int count = VECTOR_VALUES) {
    if constexpr (WORD_VALUES == 4)
        return as<words>(load_bytes<bytes>(from, count));
    else
        return as<words>(
            __builtin_convertvector(load_bytes<vector_of<int8_t, 2 * LANES>>(from, count), shorts));
}

PFAT_DEVICE_INLINE uint32_t total(words sums) {
    return __builtin_reduce_add(sums);
}

#endif
