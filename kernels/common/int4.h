/* Weights of 4 bits. A weight is low + step * nibble - 128, where a group's scale has `step` in its low byte
 * and `low` in its high one. Packing keeps low + step * nibble within a byte, so one multiplication unpacks
 * four. */
#ifndef PF_GEMM_INT4_H
#define PF_GEMM_INT4_H

#include "args.h"
#include "memory.h"

/* Where one of a row's four chunks lies in its block. The same chunk of eight rows then covers every bank of
 * shared memory. */
__device__ __forceinline__ int pf_gemm_int4_offset(int row, int chunk) {
    return row * (PF_GEMM_INT4_GROUP / 2) + (chunk ^ (row / 2 % 4)) * PF_GEMM_CHUNK_BYTES;
}

/* Half 0 takes a word's low nibbles, and half 1 its high ones. */
__device__ __forceinline__ int pf_gemm_unpack_int4(int nibbles, uint32_t scale, int half) {
    const uint32_t step = scale & 0xff, lows = (scale >> 8) * 0x01010101;
    return int(((uint32_t(nibbles) >> (4 * half) & 0x0f0f0f0f) * step + lows) ^ 0x80808080);
}

/* A chunk holds 32 weights: the first 16 in its low nibbles (half 0), and the rest in its high ones. */
__device__ __forceinline__ pf_gemm_chunk pf_gemm_unpack_int4(pf_gemm_chunk nibbles, uint32_t scale,
                                                             int half) {
    const auto unpack = [=](int word) { return pf_gemm_unpack_int4(word, scale, half); };
    return pf_gemm_chunk{unpack(nibbles.x), unpack(nibbles.y), unpack(nibbles.z), unpack(nibbles.w)};
}

#endif
